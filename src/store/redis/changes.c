/* Behind a sharding proxy a key's counter and its hash may lie on different servers. So what
 * concerns both is two evals, each of which names its own first, in one round trip. */
#include "store/redis/changes.h"

#include "store/redis/placement.h"
#include "store/redis/refusals.h"
#include "store/redis/script/record.h"

#include <stdlib.h>

/* Runs and frees evals for the call's key. `*number` rises to the highest that they answer. */
static ration_status change(struct redis_store *store, const struct call *call,
                            struct eval *const *evals, size_t count, int64_t deadline_us,
                            int64_t *number, ration_error *error)
{
    ration_status status =
        redis_run(store, evals, count, placement_slot(store, call), deadline_us, error);
    for (size_t i = 0; i < count; i++) {
        int64_t own = 0;
        if (status == RATION_OK)
            status = record_read_number(evals[i]->reply, &own, error);
        *number = most(*number, own);
        free(evals[i]);
    }
    if (store->refusals != NULL)
        refusals_forget(store->refusals, call);
    return status;
}

static ration_status give_back_without_rule(struct redis_store *store, const struct call *call,
                                            int64_t *lowered, ration_error *error)
{
    /* The script knows these by their limit of 0. */
    static const ration_rule rules[] = {
        {.algorithm = RATION_FIXED}, {.algorithm = RATION_SLIDING}, {.algorithm = RATION_BUCKET}};
    struct limit limits[] = {*call->limits, *call->limits, *call->limits};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        limits[i].rule = &rules[i];
    struct call counter = {.scope = call->scope, .limits = limits, .count = 1};
    struct call hash = {.scope = call->scope, .limits = limits + 1, .count = 2};
    struct eval *evals[] = {request_amend(store->prefix, &counter, AMEND_GIVE_BACK),
                            request_amend(store->prefix, &hash, AMEND_GIVE_BACK)};
    ration_status status = change(store, call, evals, 2, redis_deadline_us(store), lowered, error);
    /* A bucket needs its rule only if nothing else was lowered. */
    return status == RATION_INVALID && *lowered > 0 ? RATION_OK : status;
}

static ration_status amend_with_rules(struct redis_store *store, const struct call *call,
                                      enum amendment amendment, int64_t *done, ration_error *error)
{
    int64_t deadline_us = redis_deadline_us(store);
    TRY(placement_check(store, &(struct step){call, 1}, deadline_us, error));
    struct eval *eval = request_amend(store->prefix, call, amendment);
    return change(store, call, &eval, 1, deadline_us, done, error);
}

ration_status redis_amend(ration_store *base, const struct call *call, enum amendment amendment,
                          bool *done, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    int64_t number = 0;
    ration_status status = call->count > 0 && call->limits->rule == NULL
                               ? give_back_without_rule(store, call, &number, error)
                               : amend_with_rules(store, call, amendment, &number, error);
    *done = number > 0;
    return status;
}

ration_status redis_clear(ration_store *base, const struct call *call, bool *found,
                          ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    int64_t deadline_us = redis_deadline_us(store);
    int64_t number = 0;
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++) {
        if (limit > call->limits && key_equal(key_of(limit), key_of(limit - 1)))
            continue;
        struct eval *evals[2];
        size_t count = 0;
        if (call->scope->name == NULL)
            evals[count++] = request_clear(store->prefix, call->scope, key_of(limit), true);
        if (count == 0 || store->link->topology == TOPOLOGY_SINGLE)
            evals[count++] = request_clear(store->prefix, call->scope, key_of(limit), false);
        struct call one = {.scope = call->scope, .limits = limit, .count = 1};
        TRY(change(store, &one, evals, count, deadline_us, &number, error));
    }
    *found = number > 0;
    return RATION_OK;
}

ration_status redis_block(ration_store *base, const struct call *call, int64_t duration_us,
                          int64_t *ends_in_us, ration_error *error)
{
    struct redis_store *store = (struct redis_store *)base;
    struct eval *eval = request_block(store->prefix, call, duration_us);
    return change(store, call, &eval, 1, redis_deadline_us(store), ends_in_us, error);
}

ration_status redis_unblock(ration_store *base, const struct call *call, bool *was_blocked,
                            ration_error *error)
{
    int64_t left_us = 0;
    ration_status status = redis_block(base, call, 0, &left_us, error);
    *was_blocked = left_us > 0;
    return status;
}
