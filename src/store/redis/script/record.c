#include "store/redis/script/record.h"

#include "algorithm/window.h"
#include "base/scan.h"
#include "store/redis/script/kinds.h"

bool record_asks_again(const char *record)
{
    return strcmp(record, "again") == 0;
}

static ration_status fail_record(const char *record, ration_error *error)
{
    if (strcmp(record, "damaged counter") == 0)
        return fail(error, RATION_DAMAGED,
                    "a key's counter is damaged: it is not a count with an expiry; clear the key, "
                    "or set a prefix if other programs use this database");
    if (strcmp(record, "damaged hash") == 0)
        return fail(error, RATION_DAMAGED,
                    "a key's state is damaged: its hash is not as we wrote it; clear the key");
    if (strcmp(record, "bucket") == 0)
        return fail(error, RATION_INVALID, BUCKET_NEEDS_RULE);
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
static bool read_counter(const char **text, const struct call *call, struct answer *answer)
{
    int64_t count;
    int64_t left_ms;
    if (!scan_number(text, &count) || count > RATION_MAX_COUNT ||
        !read_up_to(text, CLOCK_END_US / RATION_MILLISECOND, &left_ms))
        return false;
    ration_rule rule = *call->limits->rule;
    rule.period_us = ration_milliseconds(rule.period_us) * RATION_MILLISECOND;
    struct window window = {.closes_at_us = left_ms * RATION_MILLISECOND, .count = count};
    struct verdict *verdict = answer->verdicts;
    *verdict = window_judge(window, &rule, call->limits->cost, 0);
    if (verdict->wait_us == 0 && !call->peek)
        *verdict = window_judge(window_charge(window, &rule, call->limits->cost, 0), &rule, 0, 0);
    answer->blocked_us = 0;
    answer->penalized = false;
    return true;
}

static bool read_verdict(const char **text, const struct call *call, const struct limit *limit,
                         struct verdict *verdict)
{
    enum { WAIT, RESET_IN, FIRST, SECOND, FIGURES };
    int64_t figures[FIGURES];
    for (size_t i = 0; i < FIGURES; i++)
        if (!read_up_to(text, CLOCK_END_US, &figures[i]))
            return false;
    verdict->reset_in_us = figures[RESET_IN];
    bool sound = redis_kind_of(call, limit)
                     ->read_figures(limit->rule, figures[FIRST], figures[SECOND], verdict);
    verdict->wait_us = figures[WAIT];
    return sound;
}

static bool read_answer(const char **text, const struct call *call, struct answer *answer)
{
    int64_t penalized;
    if (!read_up_to(text, CLOCK_END_US, &answer->blocked_us) || !scan_number(text, &penalized))
        return false;
    answer->penalized = penalized != 0;
    for (size_t i = 0; i < call->count; i++)
        if (!read_verdict(text, call, &call->limits[i], &answer->verdicts[i]))
            return false;
    return true;
}

static bool read_answers(const char **text, const struct step *step, struct answer *answers)
{
    bool accepted = !step->calls->peek;
    bool receipts = false;
    for (size_t i = 0; i < step->count; i++) {
        if (!read_answer(text, &step->calls[i], &answers[i]))
            return false;
        accepted &= answer_accepts(&step->calls[i], &answers[i]);
        receipts |= step->calls[i].receipt != NULL;
    }
    int64_t issued_at_us;
    if (!accepted || !receipts)
        return true;
    if (!read_up_to(text, CLOCK_END_US, &issued_at_us))
        return false;
    for (size_t i = 0; i < step->count; i++)
        if (step->calls[i].receipt != NULL)
            step->calls[i].receipt->issued_at_us = issued_at_us;
    return true;
}

ration_status record_read_take(const struct script *script, const char *record,
                               const struct step *step, struct answer *answers, ration_error *error)
{
    const char *rest = record;
    bool read = script == &take_counters_script ? read_counter(&rest, step->calls, answers)
                                                : read_answers(&rest, step, answers);
    return read && scan_peek(&rest) == '\0' ? RATION_OK : fail_record(record, error);
}

ration_status record_read_number(const char *record, int64_t *number, ration_error *error)
{
    return is_number_within(record, 0, CLOCK_END_US, number) ? RATION_OK
                                                             : fail_record(record, error);
}
