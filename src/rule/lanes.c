#include "rule/lanes.h"

#include "base/siphash.h"

static bool compete_for_a_lane(const ration_rule *a, const ration_rule *b)
{
    return rule_kind(a) == rule_kind(b) && rule_is_counter(a) == rule_is_counter(b) &&
           (a->period_us == b->period_us || rule_kind(a) == KIND_LEASE || rule_is_counter(a)) &&
           (a->algorithm == RATION_CALENDAR) == (b->algorithm == RATION_CALENDAR) &&
           strncmp(a->unit, b->unit, sizeof a->unit) == 0;
}

static const char *zone_of(const ration_rule *rule)
{
    return rule->calendar.zone != NULL ? rule->calendar.zone : "";
}

/* Negative if `a` ranks first, and 0 if the rules are the same. */
static int64_t compare_ranks(const ration_rule *a, const ration_rule *b)
{
    if (a->algorithm != b->algorithm)
        return (int64_t)a->algorithm - (int64_t)b->algorithm;
    if (a->limit != b->limit)
        return a->limit - b->limit;
    if (rule_capacity(a) != rule_capacity(b))
        return rule_capacity(a) - rule_capacity(b);
    if (a->period_us != b->period_us)
        return a->period_us - b->period_us;
    if (a->calendar.from_day != b->calendar.from_day)
        return a->calendar.from_day - b->calendar.from_day;
    /* Offsets to the west rank last, as they do in the stores that exist. */
    if (a->calendar.utc_offset_min != b->calendar.utc_offset_min)
        return (uint16_t)a->calendar.utc_offset_min - (uint16_t)b->calendar.utc_offset_min;
    return strcmp(zone_of(a), zone_of(b));
}

static uint64_t with_extras(const ration_rule *rule, uint64_t lane)
{
    if (!rule_is_extended(rule))
        return lane;
    const uint64_t basis[2] = {lane, rule->algorithm == RATION_CALENDAR};
    return EXTENDED_LANES + (siphash(basis, rule->unit, sizeof rule->unit).word[0] >> 15);
}

uint64_t former_lane(const ration_rule *rule)
{
    return with_extras(rule, 0);
}

uint64_t lane_of(const ration_rule *const *rules, size_t count, size_t index)
{
    const ration_rule *own = rules[index];
    uint64_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == index || !compete_for_a_lane(rules[i], own))
            continue;
        int64_t order = compare_ranks(rules[i], own);
        rank += order < 0 || (order == 0 && i < index);
    }
    if (rule_kind(own) == KIND_LEASE)
        return EXTENDED_LANES + rank;
    return with_extras(own, (rule_is_counter(own) ? COUNTER_LANE : basic_lane(own)) + rank);
}
