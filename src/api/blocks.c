/* The public functions of blocks and of tiers' overrides. */
#include "api/action.h"
#include "api/make.h"
#include "api/order_list.h"
#include "api/orders.h"

/* Blocks the key for `duration_us`, or unblocks it. */
static ration_status change(ration_store *store, const ration_policy *policy, const void *key,
                            size_t key_len, ration_action action, int64_t *ends_in_us, bool *done,
                            ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    if (policy == NULL) {
        struct network network;
        if (!network_read(key, key_len, &network))
            return fail(error, RATION_INVALID,
                        "a block of a key belongs to a policy; name one, or block an address or "
                        "a network, such as 203.0.113.0/24");
        if (action.operation == RATION_BLOCK)
            TRY(order_duration_check(store, "a block", action.duration_us, error));
        TRY(orders_block(store, NULL, &network, action.duration_us, ends_in_us, error));
        *done = *ends_in_us != 0;
        *ends_in_us = most(*ends_in_us, action.duration_us);
        return RATION_OK;
    }
    struct group_room room;
    struct group *group;
    ration_request request = ration_policy_request(policy, key, key_len);
    TRY(group_make(store, &request, 1, &room, &group, error));
    action_begin(group, &action);
    ration_status status = action_run(group, &action);
    if (status != RATION_OK)
        *error = group->view.error;
    *ends_in_us = group->view.ends_in_us;
    *done = group->view.done;
    group_release(group);
    return status;
}

ration_status ration_block(ration_store *store, const ration_policy *policy, const void *key,
                           size_t key_len, int64_t duration_us, int64_t *ends_in_us,
                           ration_error *error)
{
    int64_t left_us = 0;
    ration_status status = change(store, policy, key, key_len,
                                  (ration_action){RATION_BLOCK, .duration_us = duration_us},
                                  &left_us, &(bool){false}, error);
    if (ends_in_us != NULL)
        *ends_in_us = status == RATION_OK ? left_us : 0;
    return status;
}

ration_status ration_unblock(ration_store *store, const ration_policy *policy, const void *key,
                             size_t key_len, bool *was_blocked, ration_error *error)
{
    bool done = false;
    ration_status status =
        change(store, policy, key, key_len, (ration_action){.operation = RATION_UNBLOCK},
               &(int64_t){0}, &done, error);
    if (was_blocked != NULL)
        *was_blocked = done;
    return status;
}

ration_status ration_override_tier(ration_store *store, const ration_policy *policy,
                                   const void *key, size_t key_len, const char *name,
                                   int64_t duration_us, bool *existed, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (existed != NULL)
        *existed = false;
    TRY(store_check(store, error));
    TRY(key_check(key, key_len, error));
    if (policy == NULL)
        return fail(error, RATION_INVALID, "a tier belongs to a policy; name one");
    const ration_policy *tier = policy;
    if (name != NULL) {
        TRY(ration_policy_tier(policy->base, name, &tier, error));
        TRY(order_duration_check(store, "an override", duration_us, error));
    }
    int64_t left_us;
    TRY(orders_override(store, tier, key, key_len, name != NULL ? duration_us : 0, &left_us,
                        error));
    if (existed != NULL)
        *existed = left_us != 0;
    return RATION_OK;
}

struct listing {
    ration_store *store;
    const ration_policy *policy;
    ration_block_visitor *visit;
    void *context;
    struct order_list orders;
};

static bool is_an_order(const struct order_list *list, const ration_block_entry *entry)
{
    struct network network;
    if (!network_read(entry->key, entry->key_len, &network))
        return false;
    for (const struct listed_order *order = order_list_network(list, &network.first); order != NULL;
         order = order->around)
        if (order->tier == NULL && order->network.prefix == network.prefix &&
            strcmp(order->policy, entry->policy) == 0)
            return true;
    return false;
}

/* A network's block under a policy is also one of that text as a key, and is listed once. Format 2
 * kept secrets as they came. */
static bool show(void *context, const ration_block_entry *stored)
{
    const struct listing *listing = context;
    ration_block_entry entry = *stored;
    char key[RATION_MAX_KEY_LEN];
    if (entry.key == NULL)
        return listing->visit(listing->context, &entry);
    if (entry.policy == NULL)
        entry.policy = "";
    if (is_an_order(&listing->orders, &entry))
        return true;
    /* A policy that does not set its key may be only a name. */
    const ration_policy *policy =
        listing->policy != NULL && listing->policy->sets_key ? listing->policy : NULL;
    size_t len = *entry.policy != '\0' ? key_as_stored(policy, entry.key, entry.key_len, key) : 0;
    if (len != 0) {
        entry.key = key;
        entry.key_len = len;
    }
    return listing->visit(listing->context, &entry);
}

static ration_status list(struct listing listing, bool overrides, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    ration_store *store = listing.store;
    TRY(store_check(store, error));
    if (listing.visit == NULL)
        return fail(error, RATION_INVALID, "the function to call for each entry is NULL");
    bool goes_on = true;
    TRY(order_list_read(store, &(uint64_t){0}, &listing.orders, error));
    int64_t now_us = clock_now_us(&store->clock);
    for (size_t i = 0; i < listing.orders.count && goes_on; i++) {
        const struct listed_order *order = &listing.orders.orders[i];
        if ((order->tier != NULL) == overrides && order->ends_at_us > now_us &&
            (listing.policy == NULL || order_holds_under(order, listing.policy->scope.name)))
            goes_on = listing.visit(listing.context,
                                    &(ration_block_entry){order->policy, order->key, order->key_len,
                                                          order->ends_at_us - now_us, order->tier});
    }
    ration_status status = RATION_OK;
    if (goes_on && !overrides)
        status = store->methods->list_blocks(
            store, listing.policy != NULL ? &listing.policy->scope : NULL, show, &listing, error);
    order_list_free(&listing.orders);
    return store_blame(store, status, error);
}

ration_status ration_list_blocks(ration_store *store, const ration_policy *policy,
                                 ration_block_visitor *visit, void *context, ration_error *error)
{
    return list((struct listing){store, policy, visit, context, {0}}, false, error);
}

ration_status ration_list_overrides(ration_store *store, const ration_policy *policy,
                                    ration_block_visitor *visit, void *context, ration_error *error)
{
    return list((struct listing){store, policy, visit, context, {0}}, true, error);
}
