/* Lanes, which tell a key's states of one kind apart. They are part of every store's format.
 *
 *     0                       in formats 1 and 2, a key's only rule, whatever its period
 *     COUNTER_LANE + rank     a window with the word `counter`
 *     period_us * 8 + rank    any other rule, alone or with others
 *     EXTENDED_LANES and up   a rule with a unit or a calendar: a digest of those, and of the above
 *
 * The rank orders rules that would otherwise share a lane, whatever order they were listed in. A
 * lease's lane is its rank alone, so that its holders still count when the lease's length or the
 * rules beside it change. */
#ifndef RATION_LANES_H
#define RATION_LANES_H

#include "rule/algorithms.h"

#define COUNTER_LANE 8

/* Above the lane of the longest period. No rule has one of the 2^40 lanes just below it. */
#define EXTENDED_LANES ((UINT64_C(1) << 54) - (UINT64_C(1) << 49))

/* The lane of rules[index], among the `count` rules that its key has in one take. A policy's counts
 * are its own, so there the word `counter` only drops the period. */
uint64_t lane_of(const ration_rule *const *rules, size_t count, size_t index);

/* The same for a rule by itself that has no unit, calendar or lease, and is no counter. */
HOT uint64_t basic_lane(const ration_rule *rule)
{
    return (uint64_t)rule->period_us * 8;
}

/* Where formats 1 and 2 kept the state of this rule when it was a key's only one, outside policies.
 * That state has no period. It goes to the first rule of its kind that meets it, and whose period
 * is at least the time that it has left; a counter takes it whatever is left. Not for a lease. */
uint64_t former_lane(const ration_rule *rule);

#endif
