/* The requests of several logs, in the order of their times. */
#ifndef CLI_REPLAY_TRAFFIC_H
#define CLI_REPLAY_TRAFFIC_H

#include "replay/backlog.h"
#include "replay/gateway.h"
#include "replay/log.h"

#define TRAFFIC_OPTIONS (GATEWAY_OPTIONS | OPTION_BIT(OPTION_FORMAT))

/* What a command does with the requests. Both functions return an exit status. */
struct visitor {
    /* For a visit that has a match, while its line is still at hand. If this is NULL, the match is
     * dropped. */
    int (*prepare)(void *context, const struct entry *entry, const struct visit *visit);
    /* In order. The time never goes back. */
    int (*visit)(void *context, const struct visit *visit);
    void *context;
};

/* Start with zeroes, and open the gateway. */
struct traffic {
    struct gateway gateway;
    uint64_t requests;
    int64_t first_us;
    int64_t now_us; /* of the visit in hand, and afterwards of the last */
    struct line_counts lines;
    char formats[FORMAT_NAMES_SIZE];
};

/* Reads the logs at `paths`, which end in NULL; standard input if there are none. */
int traffic_read(struct traffic *traffic, const struct session *session, char *const *paths,
                 struct visitor visitor);

#endif
