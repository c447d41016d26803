#include "api/failure.h"

#include "base/error.h"
#include "base/siphash.h"

#include <stdlib.h>
#include <strings.h>

static ration_status fallback_open(ration_store *store, ration_store **fallback,
                                   ration_error *error)
{
    *fallback = atomic_load(&store->fallback);
    if (*fallback != NULL)
        return RATION_OK;
    ration_options options = {.now_us = store->clock.now_us,
                              .context = store->clock.context,
                              .on_failure = RATION_ON_FAILURE_ERROR};
    ration_store *opened;
    const char *usual = options.now_us != NULL ? "memory:" : "file:";
    TRY(ration_open(store->fallback_url != NULL ? store->fallback_url : usual, &options, &opened,
                    error));
    if (atomic_compare_exchange_strong(&store->fallback, fallback, opened))
        *fallback = opened;
    else
        ration_close(opened);
    return RATION_OK;
}

ration_status fallback_check(const char *text, ration_error *error)
{
    if (text != NULL && strncasecmp(text, "redis", strlen("redis")) == 0 &&
        strchr(text, ':') != NULL)
        return fail(error, RATION_INVALID, "the fallback must be memory: or file:PATH");
    return RATION_OK;
}

ration_status failure_prepare(ration_store *store, const ration_options *options,
                              ration_error *error)
{
    if (options->fallback_url != NULL) {
        store->fallback_url = strdup(options->fallback_url);
        if (store->fallback_url == NULL)
            return fail_no_memory(error);
    }
    bool wanted = store->fallback_url != NULL || store->on_failure == RATION_ON_FAILURE_LOCAL;
    if (!wanted || (options->flags & RATION_OPEN_EXISTING) != 0)
        return RATION_OK;
    ration_store *fallback;
    ration_status status = fallback_open(store, &fallback, error);
    if (status != RATION_OK)
        error_prepend(error, "fallback: ");
    return status;
}

/* A call moved to the fallback. That may serve other stores too, so each has its own scopes. */
struct detour {
    ration_store *store;
    struct scope scope;
    struct call call;
};

static ration_status detour_start(ration_store *store, const struct call *call,
                                  struct detour *detour, ration_error *error)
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

static ration_status answer_locally(ration_store *store, ration_status status,
                                    const struct call *call, struct answer *answer,
                                    ration_error *error)
{
    struct detour detour;
    ration_error second;
    if (detour_start(store, call, &detour, &second) == RATION_OK &&
        detour.store->methods->take(detour.store, &detour.call, 1, answer, &second) == RATION_OK)
        return RATION_OK;
    ration_error first = *error;
    return fail(error, status, "%s; the fallback failed too: %s", first.message, second.message);
}

ration_status failure_answer(ration_store *store, ration_on_failure policy, ration_status status,
                             const struct call *call, struct answer *answer, ration_error *error)
{
    if (!is_store_failure(status) || policy <= RATION_ON_FAILURE_ERROR)
        return status;
    if (policy == RATION_ON_FAILURE_LOCAL)
        return answer_locally(store, status, call, answer, error);
    for (size_t i = 0; i < call->count; i++) {
        struct verdict refusal = {.wait_us = RATION_SECOND,
                                  .used = rule_capacity(call->limits[i].rule),
                                  .reset_in_us = RATION_SECOND};
        answer->verdicts[i] = policy == RATION_ON_FAILURE_REFUSE ? refusal : (struct verdict){0};
    }
    return RATION_OK;
}

ration_status failure_give_back(ration_store *store, ration_status status, const struct call *call,
                                bool *refunded)
{
    /* A receipt is good in one store at most, so one from an outage can be tried after it too. */
    bool stray_receipt = call->receipt != NULL && status == RATION_OK && !*refunded;
    if (!is_store_failure(status) && !stray_receipt)
        return status;
    struct detour detour;
    ration_error unused;
    bool done = detour_start(store, call, &detour, &unused) == RATION_OK &&
                detour.store->methods->amend(detour.store, &detour.call, AMEND_GIVE_BACK, refunded,
                                             &unused) == RATION_OK;
    return done && *refunded ? RATION_OK : status;
}

void failure_clear(ration_store *store, const struct call *call)
{
    struct detour detour;
    ration_error unused;
    if (detour_start(store, call, &detour, &unused) == RATION_OK)
        (void)detour.store->methods->clear(detour.store, &detour.call, &(bool){0}, &unused);
}
