/* The token bucket, kept as the time at which it is full again (GCRA).
 *
 * What is missing from the bucket is its debt. One token is `period_us` units of debt, and `limit`
 * units are repaid each microsecond, so every quantity is a whole number and nothing drifts.
 * The state names the rate that it was written at: under a changed limit the debt stays the same
 * number of tokens, and is repaid at the old rate until the next accepted take. */
#ifndef RATION_BUCKET_H
#define RATION_BUCKET_H

#include "algorithm/verdict.h"

struct bucket {
    int64_t full_at_us; /* rounded up */
    uint32_t rate;      /* the limit of the last accepted take; at least 1 until full_at_us */
    uint32_t spare;     /* the units that rounding up added; below `rate` */
};

typedef wide debt;

/* Nearly every debt fits a machine word, where division is several times as fast. */
HOT int64_t debt_divide_up(debt amount, int64_t divisor)
{
    if (divisor < 1)
        __builtin_unreachable(); /* a checked period, or the rate of a bucket that owes something */
    if (!UNLIKELY(amount > INT64_MAX))
        return (int64_t)(((uint64_t)amount + (uint64_t)divisor - 1) / (uint64_t)divisor);
    debt quotient = (amount - 1) / (uint64_t)divisor + 1;
    return quotient > INT64_MAX ? INT64_MAX : (int64_t)quotient;
}

HOT debt bucket_debt(struct bucket bucket, int64_t at_us)
{
    if (bucket.full_at_us <= at_us)
        return 0;
    return product(bucket.full_at_us - at_us, bucket.rate) - bucket.spare;
}

HOT struct bucket bucket_owing(debt amount, int64_t rate, int64_t at_us)
{
    int64_t refill_us = debt_divide_up(amount, rate);
    return (struct bucket){
        .full_at_us = at_us + refill_us,
        .rate = (uint32_t)rate,
        .spare = (uint32_t)refill_us * (uint32_t)rate - (uint32_t)amount,
    };
}

HOT int64_t bucket_wait_us(struct bucket bucket, const ration_rule *rule, int64_t cost,
                           int64_t now_us)
{
    if (LIKELY(bucket.full_at_us <= now_us))
        return 0;
    debt owed = bucket_debt(bucket, now_us);
    debt bearable = product(rule_capacity(rule) - cost, rule->period_us);
    return owed > bearable ? debt_divide_up(owed - bearable, bucket.rate) : 0;
}

/* Writes the figures at `at_us`, when the bucket owes `owed`, and leaves the wait. */
HOT void bucket_report(struct bucket bucket, debt owed, const ration_rule *rule, int64_t at_us,
                       struct verdict *verdict)
{
    verdict->used = owed != 0;
    verdict->more_in_us = verdict->reset_in_us = owed != 0 ? bucket.full_at_us - at_us : 0;
    uint64_t token = (uint64_t)rule->period_us;
    if (owed <= token)
        return;
    /* The token that is being refilled is the first to come back. */
    verdict->used = debt_divide_up(owed, rule->period_us);
    uint64_t refilling = UNLIKELY(owed > INT64_MAX)
                             ? (uint64_t)((owed - 1) % token) + 1
                             : (uint64_t)owed - (uint64_t)(verdict->used - 1) * token;
    verdict->more_in_us = debt_divide_up(refilling, bucket.rate);
}

HOT struct verdict bucket_judge(struct bucket bucket, const ration_rule *rule, int64_t cost,
                                int64_t now_us)
{
    struct verdict verdict = {.wait_us = bucket_wait_us(bucket, rule, cost, now_us)};
    bucket_report(bucket, bucket_debt(bucket, now_us), rule, now_us, &verdict);
    return verdict;
}

/* `at_us` is now, or the moment that a waiter books. `after` gets the figures as of then. A forced
 * cost need not fit, so the debt stops at what takes the longest duration to repay. */
HOT struct bucket bucket_charge(struct bucket bucket, const ration_rule *rule, int64_t cost,
                                bool forced, int64_t at_us, struct verdict *after)
{
    debt owed = bucket_debt(bucket, at_us);
    debt paid = product(cost, rule->period_us);
    debt ceiling = product(rule->limit, RATION_MAX_DURATION);
    if (cost != 0 && !(forced && owed > ceiling)) {
        owed = forced && owed + paid > ceiling ? ceiling : owed + paid;
        bucket = bucket_owing(owed, rule->limit, at_us);
    }
    bucket_report(bucket, owed, rule, at_us, after);
    return bucket;
}

/* The same for one token from a full bucket, which is the usual take and needs no wide number. */
HOT struct bucket bucket_charge_first(const ration_rule *rule, int64_t at_us, struct verdict *after)
{
    struct bucket bucket = bucket_owing((uint64_t)rule->period_us & INT64_MAX, rule->limit, at_us);
    after->used = 1;
    after->more_in_us = after->reset_in_us = bucket.full_at_us - at_us;
    return bucket;
}

#endif
