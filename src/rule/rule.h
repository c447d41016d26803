/* Which rules, keys and costs are valid. Inline, because every take passes through. */
#ifndef RATION_RULE_H
#define RATION_RULE_H

#include "base/error.h"
#include "rule/algorithms.h"

#include <inttypes.h>

HOT ration_status count_check(const char *what, int64_t count, int64_t min, int64_t max,
                              ration_error *error)
{
    if (UNLIKELY(count < min || count > max))
        return fail(error, RATION_INVALID,
                    "the %s must be %" PRId64 " to %" PRId64 ", not %" PRId64, what, min, max,
                    count);
    return RATION_OK;
}

HOT ration_status key_check(const void *key, size_t key_len, ration_error *error)
{
    if (UNLIKELY(key == NULL || key_len == 0))
        return fail(error, RATION_INVALID, "the key is empty");
    if (UNLIKELY(key_len > RATION_MAX_KEY_LEN))
        return fail(error, RATION_INVALID, "the key is %zu bytes long; the most is %d", key_len,
                    RATION_MAX_KEY_LEN);
    return RATION_OK;
}

HOT ration_status burst_check(const ration_rule *rule, ration_error *error)
{
    if (rule->algorithm != RATION_BUCKET)
        return fail(error, RATION_INVALID, "only a bucket has a burst; add the word bucket");
    TRY(count_check("burst", rule->burst, 1, RATION_MAX_COUNT, error));
    if (product(rule->burst, rule->period_us) > product(rule->limit, RATION_MAX_DURATION))
        return fail(error, RATION_INVALID,
                    "the bucket would take over 2147483647 s to refill; lower the burst");
    return RATION_OK;
}

HOT uint64_t word_at(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* 0 if nothing is set. The offset and the day are read as one word. */
HOT uint64_t calendar_bits(const ration_calendar *calendar)
{
    return (uintptr_t)calendar->zone |
           word_at((const char *)calendar + offsetof(ration_calendar, utc_offset_min));
}

/* Whether the rule has nothing but a limit, a period, a burst and one of the four algorithms that
 * need no more. */
HOT bool rule_is_basic(const ration_rule *rule)
{
    return (rule->flags | word_at(rule->unit) | calendar_bits(&rule->calendar)) == 0 &&
           (unsigned)rule->algorithm <= RATION_BUCKET;
}

#define CALENDAR_PERIODS "a calendar's period is one second, minute, hour, day, week, month or year"
/* "day" for RATION_DAY; NULL if no calendar has such a period. */
const char *calendar_period_name(int64_t period_us);

/* Checks the algorithm, the flags, the unit and the calendar of a rule that is not basic. */
ration_status rule_check_extras(const ration_rule *rule, ration_error *error);

HOT ration_status basic_rule_check(const ration_rule *rule, int64_t max_count, ration_error *error)
{
    TRY(count_check("limit", rule->limit, 1, max_count, error));
    if (UNLIKELY(rule->period_us < RATION_MILLISECOND || rule->period_us > RATION_MAX_DURATION))
        return fail(error, RATION_INVALID, "the %s must be 1 ms to 2147483647 s",
                    rule->algorithm == RATION_CONCURRENT ? "lease" : "period");
    return UNLIKELY(rule->burst != 0) ? burst_check(rule, error) : RATION_OK;
}

HOT ration_status rule_check(const ration_rule *rule, ration_error *error)
{
    if (rule_is_basic(rule))
        return basic_rule_check(rule, RATION_MAX_COUNT, error);
    TRY(rule_check_extras(rule, error));
    return basic_rule_check(rule, rule_max_count(rule), error);
}

HOT ration_status fit_check(const ration_rule *rule, int64_t cost, ration_error *error)
{
    if (UNLIKELY(cost > rule_capacity(rule)))
        return fail(error, RATION_NEVER_FITS, "a cost of %" PRId64 " can never fit the rule %s",
                    cost, ration_rule_format(rule, (char[RATION_TEXT_SIZE]){0}));
    return RATION_OK;
}

#endif
