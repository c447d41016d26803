/* Which rules, keys and costs are valid. Inline, because every take passes through. */
#ifndef RATION_RULE_H
#define RATION_RULE_H

#include "base/error.h"
#include "rule/algorithms.h"

#include <inttypes.h>

static inline ration_status count_check(const char *what, int64_t count, ration_error *error)
{
    if (count < 1 || count > RATION_MAX_COUNT)
        return fail(error, RATION_INVALID, "the %s must be 1 to %" PRId64 ", not %" PRId64, what,
                    RATION_MAX_COUNT, count);
    return RATION_OK;
}

static inline ration_status key_check(const void *key, size_t key_len, ration_error *error)
{
    if (key == NULL || key_len == 0)
        return fail(error, RATION_INVALID, "the key is empty");
    if (key_len > RATION_MAX_KEY_LEN)
        return fail(error, RATION_INVALID, "the key is %zu bytes long; the most is %d", key_len,
                    RATION_MAX_KEY_LEN);
    return RATION_OK;
}

static inline ration_status reserved_check(const char *type, uint64_t bits, ration_error *error)
{
    if (bits != 0)
        return fail(error, RATION_INVALID,
                    "a %s has reserved fields set; zero it, or use a newer library", type);
    return RATION_OK;
}

HOT ration_status burst_check(const ration_rule *rule, ration_error *error)
{
    if (rule->algorithm != RATION_BUCKET)
        return fail(error, RATION_INVALID, "only a bucket has a burst; add the word bucket");
    TRY(count_check("burst", rule->burst, error));
    if (product(rule->burst, rule->period_us) > product(rule->limit, RATION_MAX_DURATION))
        return fail(error, RATION_INVALID,
                    "the bucket would take over 2147483647 s to refill; lower the burst");
    return RATION_OK;
}

HOT ration_status rule_check(const ration_rule *rule, ration_error *error)
{
    if (rule == NULL)
        return fail(error, RATION_INVALID, "the rule is NULL");
    TRY(reserved_check("ration_rule", rule->flags | rule->reserved[0] | rule->reserved[1], error));
    TRY(count_check("limit", rule->limit, error));
    if (rule->period_us < RATION_MILLISECOND || rule->period_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "the period must be 1 ms to 2147483647 s");
    if ((unsigned)rule->algorithm > RATION_BUCKET)
        return fail(error, RATION_INVALID, "there is no algorithm %u", (unsigned)rule->algorithm);
    return rule->burst != 0 ? burst_check(rule, error) : RATION_OK;
}

static inline ration_status fit_check(const ration_rule *rule, int64_t cost, ration_error *error)
{
    if (cost > rule_capacity(rule))
        return fail(error, RATION_NEVER_FITS, "a cost of %" PRId64 " can never fit the rule %s",
                    cost, ration_rule_format(rule, (char[RATION_TEXT_SIZE]){0}));
    return RATION_OK;
}

#endif
