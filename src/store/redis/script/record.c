#include "store/redis/script/record.h"

#include "algorithm/bucket.h"
#include "base/scan.h"

static ration_status fail_record(const char *record, ration_error *error)
{
    if (strcmp(record, "damaged counter") == 0)
        return fail(error, RATION_DAMAGED,
                    "a key's counter is damaged: it is not a count with an expiry; clear the key "
                    "under its rule, or set a prefix if other programs use this database");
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

static bool read_verdict(const char **text, const ration_rule *rule, struct verdict *verdict)
{
    enum { WAIT, RESET_IN, FIRST, SECOND, FIGURES };
    int64_t figures[FIGURES];
    for (size_t i = 0; i < FIGURES; i++)
        if (!read_up_to(text, CLOCK_END_US, &figures[i]))
            return false;
    *verdict = (struct verdict){figures[WAIT], figures[FIRST], figures[RESET_IN], figures[SECOND]};
    if (rule_kind(rule) == KIND_WINDOW)
        verdict->more_in_us = verdict->used > 0 ? verdict->reset_in_us : 0;
    if (rule_kind(rule) != KIND_BUCKET)
        return true;
    /* What a bucket has used may not fit a Lua number, so the figures are its rate and its spare.
     */
    if (figures[RESET_IN] > 0 &&
        (figures[FIRST] > RATION_MAX_COUNT || figures[SECOND] >= figures[FIRST]))
        return false;
    struct bucket bucket = {figures[RESET_IN], (uint32_t)figures[FIRST], (uint32_t)figures[SECOND]};
    *verdict = bucket_judge(bucket, rule, 0, 0);
    verdict->wait_us = figures[WAIT];
    return true;
}

static bool read_answer(const char **text, const struct call *call, struct answer *answer)
{
    int64_t marks;
    if (!read_up_to(text, CLOCK_END_US, &answer->blocked_us) || !scan_number(text, &marks))
        return false;
    answer->penalized = marks % 2 != 0;
    answer->roomless = (uint8_t)(marks / 2);
    answer->status = answer->roomless != 0 ? RATION_FULL : RATION_OK;
    for (size_t i = 0; i < call->count; i++)
        if (!read_verdict(text, call->limits[i].rule, &answer->verdicts[i]))
            return false;
    return true;
}

static bool gets_receipt(const struct call *call)
{
    return call->receipt != NULL && !call->peek;
}

static bool read_take(const char **text, const struct step *step, struct answer *answers)
{
    bool charged = !step->as_peek;
    bool receipts = false;
    for (size_t i = 0; i < step->count; i++) {
        if (!read_answer(text, &step->calls[i], &answers[i]) ||
            (answers[i].roomless != 0 && !step->is_full))
            return false;
        charged &= answers[i].status == RATION_OK && answer_accepts(&step->calls[i], &answers[i]);
        receipts |= gets_receipt(&step->calls[i]);
    }
    int64_t issued_at_us;
    if (!charged || !receipts)
        return true;
    if (!read_up_to(text, CLOCK_END_US, &issued_at_us))
        return false;
    for (size_t i = 0; i < step->count; i++)
        if (gets_receipt(&step->calls[i]))
            step->calls[i].receipt->issued_at_us = issued_at_us;
    return true;
}

static bool read_outcome(const char **text, enum verb verb, struct answer *answer)
{
    int64_t number;
    if (!read_up_to(text, CLOCK_END_US, &number))
        return false;
    answer->done |= number > 0;
    if (verb == VERB_BLOCK)
        answer->blocked_us = most(answer->blocked_us, number);
    return verb != VERB_INSPECT || read_up_to(text, CLOCK_END_US, &answer->blocked_us);
}

ration_status record_read(const char *record, const struct step *step, struct answer *answers,
                          ration_error *error)
{
    const char *rest = record;
    bool read = step->verb == VERB_TAKE ? read_take(&rest, step, answers)
                                        : read_outcome(&rest, step->verb, answers);
    return read && scan_peek(&rest) == '\0' ? RATION_OK : fail_record(record, error);
}
