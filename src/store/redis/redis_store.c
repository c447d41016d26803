#include "store/redis/redis_store.h"

#include "base/error.h"
#include "store/redis/refusals.h"
#include "store/redis/script/record.h"
#include "store/redis/script/request.h"

#include <stdlib.h>

static unsigned slot_of(const struct redis_store *store, const struct limit *limit)
{
    return store->link->topology == TOPOLOGY_CLUSTER ? name_slot(store->prefix, limit) : 0;
}

ration_status redis_slot(const struct redis_store *store, const struct call *call, unsigned *slot,
                         ration_error *error)
{
    const struct limit *first = call->limits;
    *slot = slot_of(store, first);
    for (const struct limit *other = first + 1; other < first + call->count; other++)
        if (slot_of(store, other) != *slot)
            return fail(error, RATION_INVALID,
                        "the keys \"%s\" and \"%s\" lie in different Cluster slots, so they cannot "
                        "pass together; give them the same hash tag, as in {shop}alice and "
                        "{shop}all",
                        SHOWN_BYTES(first->key, first->key_len),
                        SHOWN_BYTES(other->key, other->key_len));
    return RATION_OK;
}

ration_status redis_run(const struct redis_store *store, struct eval *eval, unsigned slot,
                        int64_t deadline_us, ration_error *error)
{
    if (eval == NULL)
        return fail_no_memory(error);
    eval->slot = slot;
    store->link->run(store->link, &eval, 1, deadline_us);
    if (eval->error.status != RATION_OK)
        *error = eval->error;
    return eval->error.status;
}

/* Runs and frees the eval of a give-back or a clear. */
static ration_status change(struct redis_store *store, const struct call *call, struct eval *eval,
                            unsigned slot, int64_t deadline_us, bool *changed, ration_error *error)
{
    ration_status status = redis_run(store, eval, slot, deadline_us, error);
    if (status == RATION_OK)
        status = record_read_change(eval->reply, changed, error);
    free(eval);
    if (store->refusals != NULL)
        refusals_forget(store->refusals, call);
    return status;
}

static ration_status give_back(ration_store *base, const struct call *call,
                               enum amendment amendment, bool *refunded, ration_error *error)
{
    (void)amendment;
    struct redis_store *store = (struct redis_store *)base;
    unsigned slot;
    TRY(redis_slot(store, call, &slot, error));
    return change(store, call, request_give_back(store->prefix, call), slot,
                  redis_deadline_us(store), refunded, error);
}

static ration_status clear(ration_store *base, const struct call *call, bool *found,
                           ration_error *error)
{
    (void)found;
    struct redis_store *store = (struct redis_store *)base;
    int64_t deadline_us = redis_deadline_us(store);
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++) {
        bool changed;
        if (limit == call->limits || limit->key != limit[-1].key ||
            limit->key_len != limit[-1].key_len)
            TRY(change(store, call, request_clear(store->prefix, call->scope, limit),
                       slot_of(store, limit), deadline_us, &changed, error));
    }
    return RATION_OK;
}

static void close_store(ration_store *base)
{
    struct redis_store *store = (struct redis_store *)base;
    if (store->link != NULL)
        store->link->close(store->link);
    free(store->refusals);
    free(store);
}

ration_status redis_store_create(struct prefix prefix, struct redis_store **store,
                                 ration_error *error)
{
    static const struct store_methods methods = {.take = redis_take,
                                                 .take_batch = redis_take_batch,
                                                 .amend = give_back,
                                                 .clear = clear,
                                                 .close = close_store};
    if (prefix.len > RATION_MAX_KEY_LEN)
        return fail(error, RATION_INVALID, "the prefix is %zu bytes long; the most is %d",
                    prefix.len, RATION_MAX_KEY_LEN);
    struct redis_store *made = calloc(1, sizeof *made + prefix.len);
    if (made == NULL)
        return fail_no_memory(error);
    if (prefix.len > 0)
        memcpy(made->prefix_bytes, prefix.bytes, prefix.len);
    made->prefix = (struct prefix){made->prefix_bytes, prefix.len};
    made->base.methods = &methods;
    made->base.identity = digest_of(made->prefix_bytes, prefix.len).word[0];
    *store = made;
    return RATION_OK;
}
