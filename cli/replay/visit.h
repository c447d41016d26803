/* What is kept of one request until its turn comes: only what the policies need to know. */
#ifndef CLI_REPLAY_VISIT_H
#define CLI_REPLAY_VISIT_H

#include "logs/http_request.h"

/* A set of needs has a bit for each thing that policies read, and a log may lack. */
#define NEED_STATUS UINT64_C(1)
#define NEED_QUERY UINT64_C(2)

/* Of the lines so far. */
extern uint64_t needs_ever_lacked;
extern uint64_t needs_ever_held;

/* Returns the part's bit; 0 if every request has it. */
uint64_t needs_add(ration_key_part part);

/* Of the first in the set, as in "the log has no X-Key header". It is good until the next call. */
const char *needs_describe(uint64_t set);

struct details {
    uint64_t lacking; /* a set of needs */
    uint32_t text_size;
    uint16_t status;
    uint16_t header_count;
    /* Strings: the client's name, the method, host and target, and each header's name and value. */
    char text[];
};

struct visit {
    int64_t time_us;
    long long order;         /* decides between equal times */
    ration_address client;   /* behind any proxies; made up if the log has a name instead */
    struct details *details; /* its own; NULL if the address is all that matters */
};

/* Keeps the client's name, if the log has one, and of `http` what is needed, unless it is NULL. */
struct details *details_create(const struct entry *entry, const struct http_request *http);

/* NULL if the log has the client's address. */
static inline const char *visit_name(const struct visit *visit)
{
    return visit->details != NULL && *visit->details->text != '\0' ? visit->details->text : NULL;
}

/* Its headers are good until the next call. */
ration_http_request visit_request(const struct visit *visit);

#endif
