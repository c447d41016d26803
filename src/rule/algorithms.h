/* The table of algorithms: how each is written, and which kind of state it keeps. */
#ifndef RATION_ALGORITHMS_H
#define RATION_ALGORITHMS_H

#include "base/numbers.h"
#include "ration.h"

/* Rules of one kind share a key's state. The numbers are part of the store file's format. No rule
 * has the kind KIND_BLOCK: a block is state that a key has in a policy as a whole. */
enum kind { KIND_WINDOW = 1, KIND_LOG, KIND_BUCKET, KIND_LEASE, KIND_BLOCK, KIND_END };

static const struct algorithm {
    const char *written; /* after the period */
    const char *read;    /* any of these words */
    enum kind kind;
    bool books; /* a waiter can be given a turn in the future */
} algorithms[] = {
    [RATION_FIXED] = {"", "fixed", KIND_WINDOW, false},
    [RATION_RENEW] = {"renew", "renew renewable", KIND_WINDOW, false},
    [RATION_SLIDING] = {"sliding", "sliding", KIND_LOG, true},
    [RATION_BUCKET] = {"bucket", "bucket", KIND_BUCKET, true},
    [RATION_CALENDAR] = {"calendar", "calendar", KIND_WINDOW, false},
    [RATION_CONCURRENT] = {"concurrent", "concurrent", KIND_LEASE, false},
};
#define ALGORITHM_ROWS (sizeof algorithms / sizeof *algorithms)

/* The rule has passed rule_check(), as it has for all the functions below. */
HOT enum kind rule_kind(const ration_rule *rule)
{
    return algorithms[rule->algorithm].kind;
}

/* The most that can pass at once. */
HOT int64_t rule_capacity(const ration_rule *rule)
{
    return UNLIKELY(rule->burst != 0) ? rule->burst : rule->limit;
}

HOT bool rule_has_unit(const ration_rule *rule)
{
    return rule->unit[0] != '\0';
}

HOT bool rule_is_counter(const ration_rule *rule)
{
    return rule->algorithm <= RATION_RENEW && (rule->flags & RATION_COUNTER) != 0;
}

/* Whether the rule has a unit, a calendar or a lease. */
HOT bool rule_is_extended(const ration_rule *rule)
{
    return rule_has_unit(rule) || rule->algorithm > RATION_BUCKET;
}

/* The largest limit and cost, and where a forced count stops rising. */
HOT int64_t rule_max_count(const ration_rule *rule)
{
    bool quota = rule_kind(rule) == KIND_WINDOW && rule_is_extended(rule);
    return quota ? RATION_MAX_QUOTA : RATION_MAX_COUNT;
}

#endif
