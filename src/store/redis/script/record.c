#include "store/redis/script/record.h"

#include "algorithm/bucket.h"
#include "algorithm/window.h"
#include "base/error.h"
#include "base/scan.h"

bool record_asks_for_side(const char *record)
{
    return strcmp(record, "side") == 0;
}

static ration_status fail_record(const char *record, ration_error *error)
{
    if (strcmp(record, "damaged counter") == 0)
        return fail(error, RATION_DAMAGED,
                    "a key's counter is damaged: it is not a count with an expiry; clear the key, "
                    "or set a prefix if other programs use this database");
    if (strcmp(record, "damaged side") == 0)
        return fail(error, RATION_DAMAGED,
                    "a key's state is damaged: its hash is not as we wrote it; clear the key");
    return fail_nonsense(error, record, strlen(record));
}

static bool read_up_to(const char **text, int64_t bound, int64_t *number)
{
    if (!scan_number(text, number))
        return false;
    *number = least(*number, bound);
    return true;
}

/* The script has decided from the same two numbers. */
static bool read_counter(const char **text, const struct call *call, struct verdict *verdict)
{
    int64_t count;
    int64_t left_ms;
    if (!scan_number(text, &count) || count > RATION_MAX_COUNT ||
        !read_up_to(text, CLOCK_END_US / RATION_MILLISECOND, &left_ms))
        return false;
    ration_rule rule = *call->limits->rule;
    rule.period_us = ration_milliseconds(rule.period_us) * RATION_MILLISECOND;
    struct window window = {.closes_at_us = left_ms * RATION_MILLISECOND, .count = count};
    *verdict = window_judge(window, &rule, call->limits->cost, 0);
    if (verdict->wait_us == 0 && !call->peek)
        *verdict = window_judge(window_charge(window, &rule, call->limits->cost, 0), &rule, 0, 0);
    return true;
}

static bool read_verdict(const char **text, const ration_rule *rule, struct verdict *verdict)
{
    int64_t spare;
    if (!read_up_to(text, CLOCK_END_US, &verdict->wait_us) ||
        !read_up_to(text, CLOCK_END_US, &verdict->reset_in_us) ||
        !read_up_to(text, CLOCK_END_US, &verdict->used) || !scan_number(text, &spare))
        return false;
    if (rule_kind(rule) != KIND_BUCKET || verdict->reset_in_us == 0)
        return true;
    int64_t rate = verdict->used;
    if (rate > RATION_MAX_COUNT || spare >= rate)
        return false;
    struct bucket bucket = {verdict->reset_in_us, (uint32_t)rate, (uint32_t)spare};
    verdict->used = debt_divide_up(bucket_debt(bucket, 0), rule->period_us);
    return true;
}

static bool read_verdicts(const char **text, const struct call *call, struct answer *answer)
{
    bool accepted = !call->peek;
    for (size_t i = 0; i < call->count; i++) {
        if (!read_verdict(text, call->limits[i].rule, &answer->verdicts[i]))
            return false;
        accepted &= answer->verdicts[i].wait_us <= call->horizon_us;
    }
    return !accepted || call->receipt == NULL ||
           read_up_to(text, CLOCK_END_US, &call->receipt->issued_at_us);
}

ration_status record_read_take(const struct script *script, const char *record,
                               const struct call *call, struct answer *answer, ration_error *error)
{
    const char *rest = record;
    bool read = script == &take_counters_script ? read_counter(&rest, call, answer->verdicts)
                                                : read_verdicts(&rest, call, answer);
    return read && scan_peek(&rest) == '\0' ? RATION_OK : fail_record(record, error);
}

ration_status record_read_change(const char *record, bool *changed, ration_error *error)
{
    if (strcmp(record, "bucket") == 0)
        return fail(error, RATION_INVALID, BUCKET_NEEDS_RULE);
    *changed = strcmp(record, "1") == 0;
    return *changed || strcmp(record, "0") == 0 ? RATION_OK : fail_record(record, error);
}
