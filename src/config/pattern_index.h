/* Finds the policies that apply to a route without trying every pattern.
 *
 * A word is a run of letters and digits. A route can fit a pattern only if it has each of the
 * pattern's words that no * touches. So a pattern is filed under the rarest of those, and only the
 * patterns under a route's own words are tried, with those that have no word. */
#ifndef RATION_CONFIG_PATTERN_INDEX_H
#define RATION_CONFIG_PATTERN_INDEX_H

#include "config/pattern.h"

struct pattern_index {
    struct filed_pattern **shelves; /* lists, by the hash of a word */
    int shelf_bits;
    struct filed_pattern *wordless;
    struct filed_pattern *by_host; /* those filed under a word of their host, once more */
};

ration_status pattern_index_build(struct pattern_index *index, ration_policy *const *policies,
                                  size_t count, struct owned *owned, ration_error *error);

/* In the order of the file. */
struct policy_set {
    const ration_policy *policies[RATION_MAX_REQUESTS];
    size_t count;
    bool overflowed;
};

/* Adds each policy that has a `match` which may fit the route, and no `skip` that surely does. */
void pattern_index_find(const struct pattern_index *index, const struct route *route,
                        struct policy_set *found);

#endif
