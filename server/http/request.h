/* One request, as llhttp reads it from a connection's bytes. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include "bytes.h"
#include "ration.h"

#include <llhttp.h>

#define SPARE_HEADERS 3

enum progress {
    REQUEST_PARTIAL,
    REQUEST_AWAITS_CONTINUE, /* partial, and its client waits for a 100 before it sends the body */
    REQUEST_WHOLE,
    REQUEST_BAD
};

struct request {
    llhttp_t parser;
    enum progress progress;
    struct bytes head; /* the target, and each header's name and value, each with a NUL */
    /* NULL until the head is whole. They point into it, and have room for SPARE_HEADERS more. */
    ration_header *headers;
    size_t header_count;
    struct bytes body;
    size_t received; /* bytes, with all that is not kept */
    bool keeps_alive;
    /* Of a bad one. */
    int fault_status;
    char fault[160];
};

/* Frees what the last one held, and begins the next. The first time, it is all zeroes. */
void request_reset(struct request *request);
/* Reads up to the request's end, sets its `progress`, and returns how much it has read. */
size_t request_parse(struct request *request, const char *data, size_t len);
/* The first of that name, or NULL. */
const char *request_header(const struct request *request, const char *name);

#endif
