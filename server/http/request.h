/* One request, as llhttp reads it from a connection's bytes. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "bytes.h"
#include "ration.h"

#include <llhttp.h>

#define MAX_HEADER_LINES 800
#define NEAR_FAULT_LEN 6 /* too little to give a credential away */

enum progress {
    REQUEST_PARTIAL,
    REQUEST_AWAITS_CONTINUE, /* partial, and its client waits for a 100 before it sends the body */
    REQUEST_WHOLE,
    REQUEST_BAD
};

struct request {
    llhttp_t parser;
    /* The target, and each header's name and value, each with a NUL; and then the body. */
    struct bytes text;
    size_t header_count;
    size_t body_start; /* 0 until the header is whole */
    size_t received;   /* bytes, with all that is not kept */
    bool keeps_alive;
    bool expects_continue;
    /* Of a bad one. */
    llhttp_status_t fault_status;
    const char *fault;
    char near_fault[4 * NEAR_FAULT_LEN + 4]; /* escaped; may be empty */
};

/* Before each request. The first time, it is all zeroes. */
void request_begin(struct request *request);

/* Reads up to the request's end, and moves `*data` past what it has read. */
enum progress request_parse(struct request *request, const char **data, const char *end);

/* The rest is for a whole request. */

static inline char *request_target(const struct request *request)
{
    return request->text.at;
}

static inline const char *request_method(const struct request *request)
{
    return llhttp_method_name((llhttp_method_t)request->parser.method);
}

/* The first of that name, or NULL. */
const char *request_header(const struct request *request, const char *name);
/* Writes all `header_count` of them. Their names and values end in a NUL. */
void request_list_headers(const struct request *request, ration_header *headers);

#endif
