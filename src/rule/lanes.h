/* Lanes, which tell a key's states of one kind apart. They are part of every store's format.
 *
 *     0                       a key's only rule
 *     period_us * 8 + rank    one of several rules on a key, or a policy's rule
 *     EXTENDED_LANES and up   a rule with a unit or a calendar: a digest of those, and of the above
 *
 * The rank orders rules that would otherwise share a lane, whatever order they were listed in. A
 * lease's lane is its rank alone, so that its holders still count when the lease's length or the
 * rules beside it change. */
#ifndef RATION_LANES_H
#define RATION_LANES_H

#include "rule/algorithms.h"

/* Above the lane of the longest period. No rule has one of the 2^40 lanes just below it. */
#define EXTENDED_LANES ((UINT64_C(1) << 54) - (UINT64_C(1) << 49))

/* The lane of rules[index], among the `count` rules that its key has in one request. */
uint64_t lane_of(const ration_rule *const *rules, size_t count, size_t index, bool in_policy);

void lanes_of_policy(const ration_rule *rules, size_t count, uint64_t *lanes);

#endif
