/* What scripts/jobs.lua answers to a task. */
#include "algorithm/bucket.h"
#include "base/scan.h"
#include "store/redis/script/task.h"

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
    return fail_nonsense(error, record);
}

/* As scan_number(), but several times as fast, and no larger than CLOCK_END_US. */
static bool read_figure(const char **text, int64_t *number)
{
    *text += **text == ' ';
    const char *start = *text;
    for (*number = 0; is_digit(**text); ++*text)
        *number = *number < CLOCK_END_US / 10 ? *number * 10 + (**text - '0') : CLOCK_END_US;
    return *text > start;
}

static bool read_verdict(const char **text, const ration_rule *rule, struct verdict *verdict)
{
    if (!read_figure(text, &verdict->wait_us) || !read_figure(text, &verdict->reset_in_us) ||
        !read_figure(text, &verdict->used) || !read_figure(text, &verdict->more_in_us))
        return false;
    if (rule_kind(rule) == KIND_WINDOW)
        verdict->more_in_us = verdict->used > 0 ? verdict->reset_in_us : 0;
    if (rule_kind(rule) != KIND_BUCKET)
        return true;
    /* What a bucket has used may not fit a Lua number, so it gives its rate and its spare. */
    int64_t rate = verdict->used;
    int64_t spare = verdict->more_in_us;
    int64_t wait_us = verdict->wait_us;
    if (verdict->reset_in_us > 0 && (rate > RATION_MAX_COUNT || spare >= rate))
        return false;
    struct bucket bucket = {verdict->reset_in_us, (uint32_t)rate, (uint32_t)spare};
    *verdict = bucket_judge(bucket, rule, 0, 0);
    verdict->wait_us = wait_us;
    return true;
}

static bool read_answer(const char **text, const struct call *call, struct answer *answer)
{
    int64_t marks;
    if (!read_figure(text, &answer->blocked_us) || !read_figure(text, &marks))
        return false;
    answer->penalized = marks % 2 != 0;
    answer->roomless = (uint8_t)(marks / 2);
    answer->status = answer->roomless != 0 ? RATION_FULL : RATION_OK;
    for (size_t i = 0; i < call->count; i++)
        if (!read_verdict(text, call->limits[i].rule, &answer->verdicts[i]))
            return false;
    return true;
}

static bool is_at_end(const char *text)
{
    return text[*text == ' '] == '\0';
}

static bool gets_receipt(const struct call *call)
{
    return call->receipt != NULL && !call->peek;
}

static bool read_take(const char *text, const struct task *task)
{
    const struct job *job = &task->job;
    bool charged = !task->as_peek;
    bool has_receipts = false;
    for (size_t i = 0; i < job->count; i++) {
        struct answer *answer = &job->answers[i];
        if (!read_answer(&text, &job->calls[i], answer) ||
            (answer->roomless != 0 && !task->is_full))
            return false;
        charged &= answer->status == RATION_OK && answer_accepts(&job->calls[i], answer);
        has_receipts |= gets_receipt(&job->calls[i]);
    }
    int64_t issued_at_us = 0;
    if ((charged && has_receipts && !read_figure(&text, &issued_at_us)) || !is_at_end(text))
        return false;
    for (size_t i = 0; i < job->count && charged; i++)
        if (gets_receipt(&job->calls[i]))
            job->calls[i].receipt->issued_at_us = issued_at_us;
    return true;
}

static bool read_outcome(const char *text, const struct job *job)
{
    struct answer *answer = job->answers;
    int64_t number;
    if (!read_figure(&text, &number) ||
        (job->verb == VERB_INSPECT && !read_figure(&text, &answer->blocked_us)) || !is_at_end(text))
        return false;
    answer->done |= number > 0;
    if (job->verb == VERB_BLOCK)
        answer->blocked_us = most(answer->blocked_us, number);
    return true;
}

ration_status record_read(const char *record, const struct task *task, ration_error *error)
{
    bool read =
        task->job.verb == VERB_TAKE ? read_take(record, task) : read_outcome(record, &task->job);
    return read ? RATION_OK : fail_record(record, error);
}
