/* Which policies apply to a request: those with a `match` that may fit it, and no `skip` that
 * surely does, under any reading of its path. */
#ifndef RATION_HTTP_ROUTES_H
#define RATION_HTTP_ROUTES_H

#include "http/visit.h"

struct found_policy {
    const ration_policy *policy;
    unsigned alias; /* of the path by which it was found, if it is found by no other */
};

/* In the order of the file. */
struct policy_set {
    struct found_policy found[RATION_MAX_REQUESTS];
    size_t count;
    bool overflowed;
    bool names_the_host; /* a pattern that has a host fits */
};

/* With `for_denials` the host is not believed, and only policies that deny values are wanted. */
ration_status routes_find(const ration_config *config, struct visit *visit, bool for_denials,
                          struct policy_set *set, ration_error *error);

#endif
