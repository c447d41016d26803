/* One run of a script: the command, and what came of it. A link carries it to a server. */
#ifndef RATION_EXCHANGE_H
#define RATION_EXCHANGE_H

#include "base/error.h"
#include "store/redis/script/scripts.h"
#include "store/store.h"

struct exchange {
    const struct script *script;
    size_t argc;
    const char **argv;
    size_t *argv_len;
    unsigned slot;  /* of its keys, if the link is sharded */
    bool divisible; /* it holds several calls, which could be sent one by one instead */

    ration_error error; /* with the status RATION_OK if there is a reply */
    bool divide;        /* nothing ran, because the server wants those calls one by one */
    char *reply;
    size_t reply_size;
};

/* Ends an exchange with the server's string. */
void exchange_answer(struct exchange *exchange, const char *text, size_t len);

/* What a link does about an error from the server. None but the first has changed anything. */
enum remedy {
    REMEDY_NONE,
    REMEDY_RESEND, /* the command now holds the script's source */
    REMEDY_PAUSE,  /* its keys are on their way to another node */
};

/* Explains the server's error in the exchange, where it stays if the remedy does not help. */
enum remedy exchange_refuse(struct exchange *exchange, const char *text);

/* Sleeps before an exchange is sent again; false if the deadline would not leave time for that. */
bool exchange_pause(int64_t deadline_us);

/* Whether a server's error starts with this word. */
bool error_code_is(const char *text, const char *code);
ration_status fail_as_server_says(ration_error *error, const char *text);

static inline ration_status fail_nonsense(ration_error *error, const char *text, size_t len)
{
    return fail(error, RATION_UNAVAILABLE, "the reply makes no sense (%s); is this Redis?",
                SHOWN_BYTES(text, len));
}

/* Deadlines are in real time, whatever clock the store has. */
static inline int64_t real_time_us(void)
{
    return system_time_us(CLOCK_MONOTONIC);
}

#define DEFAULT_TIMEOUT_US RATION_SECOND

/* The first member of each link's own struct. */
struct link {
    /* Settles up to STORE_BATCH exchanges in any order. None runs twice on a server. */
    void (*run)(struct link *link, struct exchange *const *exchanges, size_t count,
                int64_t deadline_us);
    void (*close)(struct link *link);
    int64_t timeout_us;
    bool sharded;       /* a command's keys must share a Cluster slot */
    bool short_replies; /* so it takes one call at a time */
};

#endif
