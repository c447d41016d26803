/* A link over the caller's own Redis client, which sees to connections, timeouts and redirects. */
#include "base/error.h"
#include "store/openers.h"
#include "store/redis/redis_store.h"

#include <stdio.h>
#include <stdlib.h>

struct borrowed {
    struct link link;
    ration_redis_send *send;
    void *connection;
};

static enum remedy send_once(const struct borrowed *borrowed, struct eval *eval)
{
    char *text = eval->reply;
    text[0] = '\0';
    ration_reply reply = borrowed->send(borrowed->connection, eval->argc, eval->argv,
                                        eval->argv_len, text, eval->reply_size);
    text[eval->reply_size - 1] = '\0';
    if (reply == RATION_REPLY_ERROR)
        return eval_refuse(eval, text);
    /* A query's reply that fills its room may have been cut short. */
    if (reply == RATION_REPLY_STRING && eval->is_query && strlen(text) == eval->reply_size - 1)
        return eval_enlarge(eval, 4 * eval->reply_size) ? REMEDY_RESEND : REMEDY_NONE;
    if (reply == RATION_REPLY_STRING)
        eval_answer(eval, text, strlen(text));
    else
        (void)fail(&eval->error, RATION_UNAVAILABLE, "%s",
                   *text != '\0' ? SHOWN(text) : "there was no reply");
    return REMEDY_NONE;
}

static void run(struct link *link, struct eval *const *evals, size_t count, int64_t deadline_us)
{
    for (size_t i = 0; i < count; i++) {
        /* One has failed slowly, so the next would too. */
        if (i > 0 && evals[i - 1]->error.status == RATION_UNAVAILABLE &&
            real_time_us() > deadline_us) {
            evals[i]->error = evals[i - 1]->error;
            continue;
        }
        enum remedy remedy;
        do
            remedy = send_once((struct borrowed *)link, evals[i]);
        while (remedy == REMEDY_RESEND || (remedy == REMEDY_PAUSE && eval_pause(deadline_us)));
    }
}

static void close_link(struct link *link)
{
    free(link);
}

ration_status redis_open_borrowed(ration_redis_send *send, void *connection, const void *prefix,
                                  size_t prefix_len, ration_store **store, ration_error *error)
{
    struct redis_store *opened;
    TRY(redis_store_create(prefix, prefix_len, &opened, error));
    struct borrowed *borrowed = malloc(sizeof *borrowed);
    if (borrowed == NULL) {
        opened->base.methods->close(&opened->base);
        return fail_no_memory(error);
    }
    *borrowed = (struct borrowed){{.run = run, .close = close_link}, send, connection};
    opened->link = &borrowed->link;
    opened->base.timeout_us = DEFAULT_TIMEOUT_US;
    opened->base.is_borrowed = true;
    snprintf(opened->base.name, sizeof opened->base.name, "redis (the caller's connection)");
    *store = &opened->base;
    return RATION_OK;
}
