/* A connection, and the request that it is on. Only its worker touches it, except that a pool
 * thread has the job from pool_submit() until worker_hand_back(). */
#ifndef CLI_SERVE_EXCHANGE_H
#define CLI_SERVE_EXCHANGE_H

#include "edition.h"
#include "server.h"

#include <microhttpd.h>
#include <string.h>
#include <sys/queue.h>

#define MAX_HEADER_SIZE 16384
#define MAX_BODY_SIZE 32768 /* room for the longest key with every byte as \u00XX */

struct exchange;

/* Queues a response, or starts a job that will. */
typedef enum MHD_Result responder(struct exchange *exchange);

enum operation { OP_TAKE, OP_PEEK, OP_GIVE_BACK, OP_CLEAR, OP_MEASURE };

/* What a request asks of the store, and what came of it. */
struct job {
    enum operation operation;
    const struct served_policy *served;
    ration_request request;
    ration_receipt receipt;
    bool wants_receipt;
    responder *respond;

    ration_status status;
    ration_error error;
    ration_result result;
    ration_result each[RATION_MAX_LIMITS];
    bool refunded;
    ration_stats stats;

    int64_t called_at_us; /* when the latest call to the store began */
    int64_t wait_us;      /* the policy's; the request has what is left of it */
    int64_t wait_until_us;
    int64_t slept_us;
    bool waiting;   /* it has one of the server's `waiters` seats */
    bool pooled;    /* and of its `pooled` seats */
    bool abandoned; /* its wait was cut short */
    STAILQ_ENTRY(exchange) in_queue;
};

enum stage {
    STAGE_IDLE,     /* no request, or only part of its header */
    STAGE_READING,  /* the body */
    STAGE_POOLED,   /* the pool has the job */
    STAGE_SLEEPING, /* the job waits for its turn */
    STAGE_ANSWERING
};

struct exchange {
    struct server *server;
    struct worker *worker;
    LIST_ENTRY(exchange) in_worker;
    struct MHD_Connection *connection;
    int fd;
    ration_address peer;
    struct edition *edition;

    enum stage stage;
    bool suspended;
    int64_t deadline_us; /* for the client to send a whole request, or to read an answer */
    int timer_fd;        /* while it sleeps */
    int64_t wakes_at_us;

    const char *method;
    const char *path;
    char *body;
    size_t body_len;
    struct job job;
    char key[RATION_MAX_KEY_LEN];
};

static inline const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

/* The length of a header's value without the blanks after it, which libmicrohttpd may leave on. */
static inline size_t trimmed_len(const char *value)
{
    size_t len = strlen(value);
    while (len > 0 && (value[len - 1] == ' ' || value[len - 1] == '\t'))
        len--;
    return len;
}

#endif
