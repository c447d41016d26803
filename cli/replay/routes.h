/* Finds in a log's paths what deserves a policy of its own: logins, probes and heavy routes. */
#ifndef CLI_REPLAY_ROUTES_H
#define CLI_REPLAY_ROUTES_H

#include "replay/ranking.h"

/* Which responses of a login mean that it succeeded. */
enum success { SUCCESS_UNKNOWN, SUCCESS_IS_REDIRECT, SUCCESS_IS_NO_ERROR };

extern struct routes {
    bool has_paths;
    long long not_found;

    /* Set by routes_sum_up(), by requests. The keys of the first two are safe as patterns. */
    struct ranking logins; /* the figure is an enum success */
    struct ranking heavy;
    struct ranking missing; /* paths that were not found */
} routes;

/* `method` may be NULL, and `status` 0. */
void routes_add(const char *method, const char *target, int status);
void routes_sum_up(void);

#endif
