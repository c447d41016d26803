/* A request and what is being done about it: all that a route sees of a connection. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "request.h"
#include "server/core/loaded_config.h"
#include "server/core/service.h"

#include <jansson.h>

struct reply {
    llhttp_status_t status;
    const char *content_type; /* NULL if there is no body */
    const char *body;
    bool owns_body;
    bool has_limit_fields; /* those of the exchange's group */
    const char *field;     /* one more line of the header, with its end; or NULL */
};

struct exchange {
    struct service *service;
    bool is_unix;
    ration_address peer;
    struct loaded_config *loaded;
    struct request request;

    /* What these own is freed when the answer has been sent. */
    const struct route *route;
    const char *path; /* in the request, and followed by its query */
    size_t path_len;
    json_t *json; /* the body */
    ration_group *group;
    ration_action action;
    struct bytes costs; /* the action's, and whom each is for */
    struct bytes cost_members;
};

enum method { METHOD_ANY, METHOD_GET, METHOD_POST };

/* A route has two halves. `read` runs on the loop. If it leaves a group, the library runs the
 * action, and `answer` follows on the loop. Otherwise `answer` runs on a thread, and may wait. */
struct route {
    const char *path;
    enum method method;
    ration_operation operation;
    /* Returns false if it has made the reply itself. May be NULL. */
    bool (*read)(struct exchange *exchange, struct reply *reply);
    struct reply (*answer)(struct exchange *exchange);
    const char *members; /* of a POST's body or a GET's query, as "a, b"; NULL to ignore them */
    bool is_report;      /* its thread waits for no store */
};

#endif
