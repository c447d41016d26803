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

/* The caller's client wants the words of the command apart. */
static ration_reply send_words(const struct borrowed *borrowed, const struct words *command,
                               const char **argv, size_t *argv_len, char *text, size_t size)
{
    char *at = memchr(command->bytes, '$', command->len);
    for (size_t i = 0; i < command->count; i++) {
        argv_len[i] = strtoul(at + 1, &at, 10);
        argv[i] = at + 2;
        at += 2 + argv_len[i] + 2;
    }
    text[0] = '\0';
    ration_reply reply =
        borrowed->send(borrowed->connection, command->count, argv, argv_len, text, size);
    text[size - 1] = '\0';
    return reply;
}

/* `*size` is the room that the reply had, and should have next time. */
static void read_reply(struct eval *eval, ration_reply reply, const char *text, size_t *size)
{
    if (reply == RATION_REPLY_ERROR) {
        eval_refuse(eval, text);
    } else if (reply != RATION_REPLY_STRING) {
        eval->stage = EVAL_DONE;
        (void)fail(&eval->error, RATION_UNAVAILABLE, "%s",
                   *text != '\0' ? SHOWN(text) : "there was no reply");
    } else if (eval->is_query && strlen(text) == *size - 1) {
        *size *= 4; /* It may have been cut short. */
    } else {
        eval_answer(eval, text, strlen(text));
    }
}

static void send_once(const struct borrowed *borrowed, struct eval *eval, size_t *size)
{
    struct words command = {0};
    eval_write(eval, &command);
    const char **argv = calloc(command.count, sizeof *argv);
    size_t *argv_len = calloc(command.count, sizeof *argv_len);
    char *text = *size <= LONGEST_REPLY ? malloc(*size) : NULL;
    if (command.failed || argv == NULL || argv_len == NULL || text == NULL)
        eval_fail(eval, &NO_MEMORY);
    else
        read_reply(eval, send_words(borrowed, &command, argv, argv_len, text, *size), text, size);
    free(text);
    free(argv_len);
    free(argv);
    free(command.bytes);
}

static void run(struct link *link, struct eval *evals, int64_t deadline_us)
{
    for (struct eval *eval = evals; eval != NULL; eval = eval->next) {
        size_t size = FIRST_REPLY_SIZE;
        while (eval->stage == EVAL_WAITING && (!eval->needs_pause || eval_pause(deadline_us)))
            send_once((struct borrowed *)link, eval, &size);
        /* One has failed slowly, so the next would too. */
        if (eval->next != NULL && eval->error.status == RATION_UNAVAILABLE &&
            real_time_us() > deadline_us)
            eval_fail(eval->next, &eval->error);
    }
}

ration_status borrowed_open(ration_redis_send *send, void *connection, ration_store *store,
                            struct link **link, ration_error *error)
{
    struct borrowed *borrowed = malloc(sizeof *borrowed);
    if (borrowed == NULL)
        return fail_no_memory(error);
    *borrowed = (struct borrowed){{.run = run, .close = free}, send, connection};
    *link = &borrowed->link;
    store->timeout_us = DEFAULT_TIMEOUT_US;
    store->is_borrowed = true;
    stpcpy(store->name, "redis (the caller's connection)");
    return RATION_OK;
}
