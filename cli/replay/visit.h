/* What is kept of one request until its turn comes. */
#ifndef CLI_REPLAY_VISIT_H
#define CLI_REPLAY_VISIT_H

#include "replay/needs.h"

#include <stdio.h>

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

/* Keeps the name, which may be empty, and of `request` what is needed. NULL without memory. */
struct details *details_create(struct text name, const ration_http_request *request,
                               const struct needs *needs);

/* The name that the log has for the client, or else the key of its address. */
struct text visit_client_key(const struct visit *visit, int ipv6_prefix,
                             char room[RATION_TEXT_SIZE]);

ration_http_request visit_request(const struct visit *visit,
                                  ration_header headers[ENTRY_MAX_HEADERS + 1]);

/* For a visit that has details. False if that fails, or at the end of the file. */
bool visit_write(const struct visit *visit, FILE *file);
bool visit_read(struct visit *visit, FILE *file);

#endif
