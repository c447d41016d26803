/* A request, what is being done about it, and its reply: all that a route sees of a connection. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "request.h"
#include "server/core/service.h"

#include <jansson.h>

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

struct peer {
    ration_address address;
    bool is_unix;
};

struct reply {
    int status;               /* 0 until it is made */
    const char *content_type; /* NULL if there is no body */
    struct bytes body;
    bool has_limit_fields; /* those of the exchange's group */
    const char *field;     /* one more line of the header, with its end; or NULL */
};

struct exchange {
    struct peer peer;
    struct loaded_config *loaded;

    struct request request;
    const struct route *route;
    char *path;      /* in the request. Only Envoy's is still followed by its query */
    char *query;     /* or NULL */
    json_t *members; /* of a request to /v1: its body, or its parameters */
    int refusal;     /* the status with which a gateway is told of one */
    ration_group *group;
    ration_action action;
    struct bytes costs; /* the action's, and whom each is for */
    struct bytes cost_members;
    ration_error error;
    struct reply reply;
};

/* A route has two halves. `read` runs on the loop, and may make the reply. If it leaves a group,
 * the library runs the action, and `answer` follows on the loop. If it leaves neither, or is NULL,
 * `answer` runs on a thread, and may wait. */
struct route {
    const char *path;
    enum { METHOD_ANY, METHOD_GET, METHOD_POST } method;
    const char *members; /* that a route of /v1 has, as "a, b"; NULL for any other */
    void (*answer)(struct exchange *exchange);
    void (*read)(struct exchange *exchange);
    ration_operation operation;
    bool is_report; /* its thread waits for no store */
};

/* Frees what the last request left, and makes ready for the next. */
void exchange_reset(struct exchange *exchange);

/* The first reply stands, so a route can read all its arguments and then ask once whether any was
 * bad. Memory that runs out, and so a NULL text or value, makes a 503. */
static inline bool has_reply(const struct exchange *exchange)
{
    return exchange->reply.status != 0;
}

void reply_text(struct exchange *exchange, int status, const char *content_type, const char *text);
/* Consumes the value. */
void reply_json(struct exchange *exchange, int status, json_t *value);
/* {"cause", "error"}, with the cause that goes with the status. */
__attribute__((format(printf, 3, 4))) void reply_error(struct exchange *exchange, int status,
                                                       const char *format, ...);
/* The same for a status of the library: 400 for the client's mistake, and 503 for the store's. */
void reply_failure(struct exchange *exchange, ration_status cause, const char *message);
/* For a call that was given the exchange's `error`, which becomes the reply if the call failed. */
bool succeeds(struct exchange *exchange, ration_status status);

void reply_write(const struct exchange *exchange, bool closes, struct bytes *out);

#endif
