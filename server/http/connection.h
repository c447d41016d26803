/* A connection, and the request that it is on. Only its worker touches it, except that a pool's
 * thread may have its task. */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include "server/core/runner.h"

#include <jansson.h>
#include <microhttpd.h>
#include <string.h>

/* libmicrohttpd keeps a request's header, a record for each of its lines and the answer's header in
 * this. It clears all of it after each request, so every KiB costs time. */
#define CONNECTION_MEMORY ((size_t)56 * 1024)
#define RECORD_SIZE 64
#define MAX_HEADER_LINES (CONNECTION_MEMORY / RECORD_SIZE)

/* What one worker's connections share. */
struct loop {
    struct service *service;
    struct runner *runner;
    bool draining;
};

struct reply {
    unsigned status;
    struct MHD_Response *response; /* NULL without memory, and then the connection closes */
};

/* What the body of a request to /v1 asked for, in the form that the task points to. */
struct arguments {
    ration_request request;
    char client_key[RATION_TEXT_SIZE];
    ration_receipt receipt;
    int64_t costs[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
};

enum stage {
    STAGE_IDLE,    /* no request, or only part of its header */
    STAGE_READING, /* the body */
    STAGE_RUNNING, /* the runner has the task, and libmicrohttpd has suspended the connection */
    STAGE_ANSWERING
};

struct connection {
    struct loop *loop;
    LIST_ENTRY(connection) in_worker;
    struct MHD_Connection *mhd;
    int fd;
    bool is_unix;
    ration_address peer;
    struct loaded_config *loaded;

    enum stage stage;
    int64_t deadline_us; /* for the client to send a whole request, or to read an answer */
    int restless_sweeps; /* see is_stalled() in worker.c */

    /* The request's. What these point to is freed when it ends. */
    const char *path;
    const struct route *route;
    char *body;
    size_t body_len;
    json_t *json;   /* the body, parsed */
    json_t *blocks; /* as they are being listed */
    ration_match *match;
    struct arguments arguments;
    struct task task;
};

/* NULL without memory. */
struct connection *connection_make(struct loop *loop, struct MHD_Connection *mhd);
void connection_forget_request(struct connection *connection);
void connection_free(struct connection *connection);

static inline const char *connection_header(const struct connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection->mhd, MHD_HEADER_KIND, name);
}

static inline const char *connection_parameter(const struct connection *connection,
                                               const char *name)
{
    return MHD_lookup_connection_value(connection->mhd, MHD_GET_ARGUMENT_KIND, name);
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
