/* A link over the caller's own Redis client, which sees to connections, timeouts and redirects. */
#include "store/redis/link/link.h"

#include <stdlib.h>

/* Enough for the record of any one job. Only a query's reply can be longer. */
#define FIRST_REPLY_SIZE ((size_t)32 * 1024)
#define LONGEST_REPLY ((size_t)64 * 1024 * 1024)

struct borrowed {
    struct link link;
    ration_redis_send *send;
    void *connection;
};

/* Returns the room that the reply should have next time. */
static size_t send_once(const struct borrowed *borrowed, struct eval *eval, size_t size)
{
    char *text = size <= LONGEST_REPLY ? malloc(size) : NULL;
    if (text == NULL) {
        eval_fail(eval, &NO_MEMORY);
        return size;
    }
    text[0] = '\0';
    eval_seal(eval);
    ration_reply reply =
        borrowed->send(borrowed->connection, eval->argc, eval->argv, eval->argv_len, text, size);
    text[size - 1] = '\0';
    if (reply == RATION_REPLY_ERROR) {
        eval_refuse(eval, text);
    } else if (reply != RATION_REPLY_STRING) {
        eval->stage = EVAL_DONE;
        (void)fail(&eval->error, RATION_UNAVAILABLE, "%s",
                   *text != '\0' ? SHOWN(text) : "there was no reply");
    } else if (eval->is_query && strlen(text) == size - 1) {
        size *= 4; /* It may have been cut short. */
    } else {
        eval_answer(eval, text, strlen(text));
    }
    free(text);
    return size;
}

static void run(struct link *link, struct eval *evals, int64_t deadline_us)
{
    for (struct eval *eval = evals; eval != NULL; eval = eval->next) {
        size_t size = FIRST_REPLY_SIZE;
        while (eval->stage == EVAL_WAITING && (!eval->needs_pause || eval_pause(deadline_us)))
            size = send_once((struct borrowed *)link, eval, size);
        /* One has failed slowly, so the next would too. */
        if (eval->next != NULL && eval->error.status == RATION_UNAVAILABLE &&
            real_time_us() > deadline_us)
            eval_fail(eval->next, &eval->error);
    }
}

static void close_link(struct link *link)
{
    free(link);
}

ration_status borrowed_open(ration_redis_send *send, void *connection, ration_store *store,
                            struct link **link, ration_error *error)
{
    struct borrowed *borrowed = malloc(sizeof *borrowed);
    if (borrowed == NULL)
        return fail_no_memory(error);
    *borrowed = (struct borrowed){{.run = run, .close = close_link}, send, connection};
    *link = &borrowed->link;
    store->timeout_us = DEFAULT_TIMEOUT_US;
    store->is_borrowed = true;
    stpcpy(store->name, "redis (the caller's connection)");
    return RATION_OK;
}
