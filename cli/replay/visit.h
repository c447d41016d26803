/* What is kept of one request until its turn comes. */
#ifndef CLI_REPLAY_VISIT_H
#define CLI_REPLAY_VISIT_H

#include "replay/needs.h"

struct details {
    uint64_t lacking; /* a set of needs */
    uint32_t size;    /* of all this */
    uint16_t status;
    uint16_t header_count;
    /* Strings: the client's name, the method, host and target, and each header's name and value. */
    char text[];
};

struct visit {
    int64_t time_us;
    uint64_t order;          /* decides between equal times */
    ration_address client;   /* behind any proxies; made up if the log has a name instead */
    struct details *details; /* its own; NULL if the address is all that matters */
};

/* Keeps the name, which may be empty, and of `request` what is needed. */
struct details *details_create(struct text name, const ration_http_request *request);

/* NULL if the log has the client's address. */
static inline const char *visit_name(const struct visit *visit)
{
    return visit->details != NULL && *visit->details->text != '\0' ? visit->details->text : NULL;
}

/* Its headers are good until the next call. */
ration_http_request visit_request(const struct visit *visit);

#endif
