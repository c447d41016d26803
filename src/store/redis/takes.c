/* All of a batch's takes on one slot go into one run of a script. That spreads the cost of starting
 * it, and keeps the takes on a key in order however often the eval is redirected or resent. */
#include "store/redis/takes.h"

#include "store/redis/placement.h"
#include "store/redis/refusals.h"
#include "store/redis/script/record.h"

#include <stdlib.h>

_Static_assert(STORE_BATCH <= LINK_BATCH, "a batch may need an eval for each of its takes");

/* A step on its way to being answered. */
struct take {
    struct step step;
    struct answer *answers;
    struct inquiry inquiry;
    unsigned slot;
    bool answered;
};

/* Whether the take is over without the server: refused by the cache, or failed. */
static bool ends_early(struct redis_store *store, struct take *take, ration_status *status,
                       ration_error *error)
{
    *status = RATION_OK;
    if (store->refusals != NULL &&
        refusals_find(store->refusals, &take->step, clock_now_us(&store->base.clock),
                      &take->inquiry, take->answers))
        return true;
    if (take->step.calls->at_once)
        *status = fail(error, RATION_BUSY, "the answer has to come from the server");
    take->slot = placement_slot(store, take->step.calls);
    return *status != RATION_OK;
}

static ration_status read_record(struct redis_store *store, const struct take *take,
                                 const struct script *script, const char *record,
                                 ration_error *error)
{
    TRY(record_read_take(script, record, &take->step, take->answers, error));
    if (store->refusals != NULL)
        refusals_note(store->refusals, &take->step, &take->inquiry, take->answers,
                      clock_now_us(&store->base.clock));
    return RATION_OK;
}

/* A server that takes no writes still knows who is over a limit. It fails such a take too if that
 * is an offence, or shares a script with one that fits. So this asks again, with a peek. */
static bool is_refused_anyway(struct redis_store *store, const struct take *take,
                              int64_t deadline_us)
{
    struct call peeks[RATION_MAX_REQUESTS];
    struct step step = {peeks, take->step.count};
    for (size_t i = 0; i < step.count; i++) {
        peeks[i] = take->step.calls[i];
        peeks[i].peek = true;
        peeks[i].penalty = NULL;
        peeks[i].receipt = NULL;
    }
    ration_error unused;
    struct eval *eval = request_takes(store->prefix, &step, 1, true);
    bool answered =
        redis_run(store, &eval, 1, take->slot, deadline_us, &unused) == RATION_OK &&
        record_read_take(eval->script, eval->reply, &step, take->answers, &unused) == RATION_OK;
    free(eval);
    for (size_t i = 0; answered && i < step.count; i++)
        if (!answer_accepts(&peeks[i], &take->answers[i]))
            return true;
    return false;
}

static ration_status take_alone(struct redis_store *store, const struct take *take,
                                int64_t deadline_us, ration_error *error)
{
    struct eval *eval = request_takes(store->prefix, &take->step, 1, false);
    ration_status status = redis_run(store, &eval, 1, take->slot, deadline_us, error);
    /* A full server has changed nothing, and a thorough take still counts keys that are live. */
    if (status == RATION_FULL || (status == RATION_OK && record_asks_again(eval->reply))) {
        free(eval);
        eval = request_takes(store->prefix, &take->step, 1, true);
        status = redis_run(store, &eval, 1, take->slot, deadline_us, error);
    }
    if (status == RATION_OK)
        status = read_record(store, take, eval->script, eval->reply, error);
    else if (eval != NULL && eval->read_only && is_refused_anyway(store, take, deadline_us))
        status = RATION_OK;
    free(eval);
    return status;
}

ration_status redis_take(ration_store *base, const struct call *calls, size_t count,
                         struct answer *answers, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    struct take take = {.step = {calls, count}, .answers = answers};
    ration_status status;
    if (ends_early(store, &take, &status, error))
        return status;
    int64_t deadline_us = redis_deadline_us(store);
    /* Several calls have passed redis_are_together(). */
    if (count == 1)
        TRY(placement_check(store, &take.step, deadline_us, error));
    return take_alone(store, &take, deadline_us, error);
}

bool redis_are_together(ration_store *base, const struct call *calls, size_t count)
{
    struct redis_store *store = (struct redis_store *)base;
    /* Finding out may need the server. Such a take goes no further than the refusal cache. */
    if (calls->at_once && store->link->topology == TOPOLOGY_SINGLE)
        return true;
    ration_error unused; /* Taken in turn, each call meets the failure for itself. */
    return placement_check(store, &(struct step){calls, count}, redis_deadline_us(store),
                           &unused) == RATION_OK;
}

struct batch {
    struct redis_store *store;
    struct take takes[STORE_BATCH];
    struct take *end;
    size_t unanswered;
    int64_t deadline_us;
    const struct take *first_failed;
    ration_error *error;
};

static void conclude(struct batch *batch, struct take *take, ration_status status,
                     const ration_error *error)
{
    take->answered = true;
    take->answers->status = status;
    batch->unanswered--;
    if (status != RATION_OK && (batch->first_failed == NULL || take < batch->first_failed)) {
        batch->first_failed = take;
        *batch->error = *error;
    }
}

static bool is_waiting_for(const struct take *take, unsigned slot)
{
    return !take->answered && take->slot == slot;
}

static struct eval *request_slot(const struct batch *batch, unsigned slot, bool thorough)
{
    struct step steps[STORE_BATCH];
    size_t count = 0;
    for (const struct take *take = batch->takes; take < batch->end; take++)
        if (is_waiting_for(take, slot))
            steps[count++] = take->step;
    struct eval *eval = request_takes(batch->store->prefix, steps, count, thorough);
    if (eval != NULL)
        eval->slot = slot;
    return eval;
}

/* Leaves unanswered the takes that the server has not run. */
static void read_slot(struct batch *batch, const struct eval *eval, bool thorough)
{
    if (eval->divide || (eval->error.status == RATION_FULL && !thorough))
        return;
    char *records = eval->reply;
    for (struct take *take = batch->takes; take < batch->end; take++) {
        if (!is_waiting_for(take, eval->slot))
            continue;
        if (eval->error.status != RATION_OK) {
            bool refused =
                eval->read_only && is_refused_anyway(batch->store, take, batch->deadline_us);
            conclude(batch, take, refused ? RATION_OK : eval->error.status, &eval->error);
            continue;
        }
        const char *record = records != NULL ? strsep(&records, ";") : "";
        if (record_asks_again(record))
            return;
        ration_error error;
        conclude(batch, take, read_record(batch->store, take, eval->script, record, &error),
                 &error);
    }
}

static void take_by_slot(struct batch *batch, bool thorough)
{
    struct eval *evals[STORE_BATCH];
    size_t count = 0;
    for (const struct take *take = batch->takes; take < batch->end; take++) {
        bool needed = !take->answered;
        for (size_t i = 0; i < count; i++)
            needed &= evals[i]->slot != take->slot;
        if (needed && (evals[count] = request_slot(batch, take->slot, thorough)) != NULL)
            count++;
    }
    if (count > 0)
        batch->store->link->run(batch->store->link, evals, count, batch->deadline_us);
    for (size_t i = 0; i < count; i++) {
        read_slot(batch, evals[i], thorough);
        free(evals[i]);
    }
}

void redis_take_batch(ration_store *base, const struct call *calls, size_t count,
                      struct answer *answers, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    struct batch batch = {.store = store,
                          .end = batch.takes + count,
                          .unanswered = count,
                          .deadline_us = redis_deadline_us(store),
                          .error = error};
    ration_error cause;
    ration_status status;
    for (size_t i = 0; i < count; i++) {
        struct take *take = &batch.takes[i];
        *take = (struct take){.step = {&calls[i], 1}, .answers = &answers[i]};
        if (ends_early(store, take, &status, &cause) ||
            (status = placement_check(store, &take->step, batch.deadline_us, &cause)) != RATION_OK)
            conclude(&batch, take, status, &cause);
    }

    enum servers servers = SERVERS_UNKNOWN;
    status = batch.unanswered > 1 && store->link->pipelines
                 ? placement_survey(store, batch.deadline_us, &servers, &cause)
                 : RATION_OK;
    if (servers == SERVERS_ONE) {
        take_by_slot(&batch, false);
        take_by_slot(&batch, true);
    }
    for (struct take *take = batch.takes; take < batch.end; take++)
        if (!take->answered)
            conclude(&batch, take,
                     status != RATION_OK ? status
                                         : take_alone(store, take, batch.deadline_us, &cause),
                     &cause);
}
