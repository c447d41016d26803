#include "api/failure.h"

#include "base/siphash.h"
#include "store/open.h"

static ration_status fallback_open(ration_store *store, ration_store **fallback,
                                   ration_error *error)
{
    *fallback = atomic_load(&store->fallback);
    if (*fallback != NULL)
        return RATION_OK;
    ration_options options = {.now_us = store->clock.now_us,
                              .context = store->clock.context,
                              .on_failure = RATION_ON_FAILURE_ERROR,
                              .flags = store->open_flags,
                              .user_id = store->user_id};
    ration_store *opened;
    const char *usual = options.now_us != NULL ? "memory:" : "file:";
    TRY(store_open(store->fallback_url != NULL ? store->fallback_url : usual, &options, &opened,
                   error));
    if (atomic_compare_exchange_strong(&store->fallback, fallback, opened))
        *fallback = opened;
    else
        store_close(opened);
    return RATION_OK;
}

ration_status failure_prepare(ration_store *store, ration_error *error)
{
    bool wanted = store->fallback_url != NULL || store->on_failure == RATION_ON_FAILURE_LOCAL;
    if (!wanted || store->open_flags != 0)
        return RATION_OK;
    ration_store *fallback;
    ration_status status = fallback_open(store, &fallback, error);
    if (status != RATION_OK)
        error_prepend(error, "fallback: ");
    return status;
}

ration_status detour_start(ration_store *store, const struct call *call, struct detour *detour,
                           ration_error *error)
{
    struct digest salt =
        siphash((const uint64_t[2]){store->identity}, store->name, strlen(store->name));
    detour->scope = *call->scope;
    detour->scope.salt[0] ^= salt.word[0];
    detour->scope.salt[1] ^= salt.word[1];
    detour->call = *call;
    detour->call.scope = &detour->scope;
    return fallback_open(store, &detour->store, error);
}

static void refuse(struct call *call, struct answer *answer)
{
    *answer = (struct answer){0};
    call->horizon_us = 0;
    for (size_t i = 0; i < call->count; i++)
        answer->verdicts[i] = verdict_of_refusal(call->limits[i].rule);
}

static ration_status answer_locally(ration_store *store, ration_status status, struct call *call,
                                    struct answer *answer, ration_error *error)
{
    struct detour detour;
    ration_error second;
    ration_status own = detour_start(store, call, &detour, &second);
    if (own == RATION_OK)
        own = detour.store->methods->take(detour.store, &detour.call, 1, answer, &second);
    if (must_refuse(own))
        refuse(call, answer);
    if (own == RATION_OK || must_refuse(own))
        return RATION_OK;
    if (own == RATION_BUSY)
        return fail(error, own, "%s", second.message);
    ration_error first = *error;
    return fail(error, status, "%s; the fallback failed too: %s", first.message, second.message);
}

static double rate_of(const struct limit *limit)
{
    return (double)limit->rule->limit / (double)limit->rule->period_us;
}

/* A take that is let through because one of its keys has no room still counts against the others.
 * Otherwise a flood of new users would turn off the limit that they all share. That is the
 * one with the highest rate, and it has to find room again each time that it has lapsed. */
static void charge_where_there_is_room(ration_store *store, const struct call *call,
                                       struct answer *answer)
{
    size_t shared = 0;
    for (size_t i = 1; i < call->count; i++)
        shared = rate_of(&call->limits[i]) > rate_of(&call->limits[shared]) ? i : shared;
    for (size_t i = 0; i < call->count; i++) {
        struct call part = {.scope = call->scope,
                            .limits = &call->limits[i],
                            .count = 1,
                            .force = call->force,
                            .at_once = call->at_once,
                            .sharing = i == shared};
        struct answer own;
        ration_error unused;
        if (rule_kind(call->limits[i].rule) != KIND_LEASE &&
            store->methods->take(store, &part, 1, &own, &unused) == RATION_OK)
            answer->verdicts[i] = own.verdicts[0];
    }
}

ration_status failure_answer(ration_store *store, ration_on_failure policy, ration_status status,
                             struct call *call, struct answer *answer, ration_error *error)
{
    if (!is_store_failure(status) || policy <= RATION_ON_FAILURE_ERROR)
        return status;
    if (policy == RATION_ON_FAILURE_LOCAL)
        return answer_locally(store, status, call, answer, error);

    *answer = (struct answer){0};
    if (policy == RATION_ON_FAILURE_REFUSE && !call->force)
        refuse(call, answer);
    else if (status == RATION_FULL && call->key == NULL && call->count > 1 && !call->peek)
        charge_where_there_is_room(store, call, answer);
    return RATION_OK;
}
