#include "api/orders.h"

#include "api/engine.h"
#include "api/make.h"
#include "api/order_list.h"
#include "api/routes.h"
#include "os/fork.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Redis is asked for the list's version this often. One thread asks, and the others go on for as
 * long again before they wait for it. */
#define REREAD_US (400 * RATION_MILLISECOND)

/* A list that is slow to read and keeps changing gets at most this share of a process's time. */
#define READING_SHARE 5

struct orders {
    pthread_mutex_t reading;
    pthread_rwlock_t lock; /* of the list */
    struct fork_watch fork_watch;
    struct order_list list;
    _Atomic uint64_t version;
    _Atomic int64_t last_end_us;
    _Atomic int64_t due_at_us;   /* before which the store is not asked again */
    _Atomic ration_status fault; /* why it cannot be read, unless that is an outage */
    int64_t confirmed_at_us;     /* when the store last answered; 0 once it has failed */
};

static void make_locks(void *owner)
{
    struct orders *orders = owner;
    pthread_mutex_init(&orders->reading, NULL);
    pthread_rwlock_init(&orders->lock, NULL);
}

void orders_free(struct orders *orders)
{
    fork_watch_stop(&orders->fork_watch);
    order_list_free(&orders->list);
    free(orders);
}

static struct orders *orders_of(ration_store *store)
{
    struct orders *orders = atomic_load(&store->orders);
    struct orders *made = orders == NULL ? calloc(1, sizeof *made) : NULL;
    if (made == NULL)
        return orders;
    make_locks(made);
    if (fork_watch_start(&made->fork_watch, make_locks, made) &&
        atomic_compare_exchange_strong(&store->orders, &orders, made))
        return made;
    orders_free(made);
    return orders;
}

/* ---- Keeping the copy up to date ------------------------------------------------------------- */

static int64_t overdue_us(const ration_store *store, const struct orders *orders)
{
    if (store->orders_version != NULL && *store->orders_version == orders->version)
        return -1;
    return system_time_us(CLOCK_BOOTTIME) - orders->due_at_us;
}

static void replace_list(struct orders *orders, struct order_list list, uint64_t version)
{
    pthread_rwlock_wrlock(&orders->lock);
    fork_lock();
    struct order_list former = orders->list;
    orders->list = list;
    orders->last_end_us = list.last_end_us;
    orders->version = version;
    fork_unlock();
    pthread_rwlock_unlock(&orders->lock);
    order_list_free(&former);
}

/* An outage shows in the take that follows. The copy holds through an outage, unless it was old
 * when that began: its blocks may have been lifted since. */
static void reread(ration_store *store, struct orders *orders)
{
    int64_t began_at_us = system_time_us(CLOCK_BOOTTIME);
    uint64_t version = orders->version;
    struct order_list list = {0};
    ration_status status = order_list_read(store, &version, &list, &(ration_error){0});
    bool answered = status == RATION_OK;
    orders->fault = status == RATION_INVALID || status == RATION_DAMAGED ? status : RATION_OK;
    int64_t now_us = system_time_us(CLOCK_BOOTTIME);
    if (!answered && orders->confirmed_at_us != 0 && now_us - orders->confirmed_at_us > LATELY_US)
        version = 0;
    if (version != orders->version)
        replace_list(orders, list, version);
    orders->confirmed_at_us = answered ? now_us : 0;
    int64_t took_us = now_us - began_at_us;
    if (!answered || !store_is_local(store))
        orders->due_at_us = now_us + REREAD_US;
    else if (list.count > 1000)
        orders->due_at_us = now_us + least(took_us * (READING_SHARE - 1), REREAD_US);
}

static bool bring_up_to_date(struct group *group, struct orders *orders)
{
    ration_store *store = group->store;
    int64_t late_us = overdue_us(store, orders);
    /* All that Redis can answer at once is a refusal from its cache. */
    if (late_us < 0 || group->given_up != RATION_OK ||
        (!store_is_local(store) && group->at_once && (group->flags & RATION_AT_ONCE) != 0))
        return true;
    if (!engine_may_wait(group))
        return false;
    if (store_is_local(store) || late_us > REREAD_US)
        pthread_mutex_lock(&orders->reading);
    else if (pthread_mutex_trylock(&orders->reading) != 0)
        return true;
    if (overdue_us(store, orders) >= 0)
        reread(store, orders);
    pthread_mutex_unlock(&orders->reading);
    return true;
}

ration_status orders_fault(ration_store *store, ration_error *error)
{
    const struct orders *orders = atomic_load(&store->orders);
    ration_status fault = orders != NULL ? orders->fault : RATION_OK;
    if (fault == RATION_OK)
        return RATION_OK;
    bool is_damaged = fault == RATION_DAMAGED;
    return store_blame(store,
                       fail(error, is_damaged ? RATION_DAMAGED : RATION_UNAVAILABLE,
                            "network blocks and tier overrides are not enforced, since %s",
                            is_damaged ? "their list is damaged" : ORDERS_ARE_FORBIDDEN),
                       error);
}

/* ---- Looking in it --------------------------------------------------------------------------- */

static const ration_policy *tier_of(const struct listed_order *order, const ration_policy *policy,
                                    int64_t now_us)
{
    return order != NULL && order->tier != NULL && order->ends_at_us > now_us
               ? policy_find_tier(policy->base, order->tier)
               : NULL;
}

static void apply(const struct order_list *list, struct member *member, bool sets_tier,
                  int64_t now_us)
{
    sets_tier &= member->may_be_overridden;
    const ration_policy *policy = member->view.policy;
    const struct call *call = &member->call;
    const ration_policy *tier =
        sets_tier ? tier_of(order_list_key(list, policy->scope.name, call->key, call->key_len),
                            policy, now_us)
                  : NULL;
    struct network client = {member->client, 128};
    bool has_client = list->network_count != 0 &&
                      (member->has_client || network_read(call->key, call->key_len, &client));
    client.first = address_untranslated(&client.first);
    for (const struct listed_order *order = has_client ? order_list_network(list, &client.first)
                                                       : NULL;
         order != NULL; order = order->around) {
        if (order->network.prefix > client.prefix || !order_holds_under(order, policy->scope.name))
            continue;
        if (order->tier == NULL && !call->force)
            member->held_off_us = most(member->held_off_us, order->ends_at_us - now_us);
        else if (tier == NULL && sets_tier)
            tier = tier_of(order, policy, now_us);
    }
    if (tier != NULL) {
        member->own_policy = policy;
        member->own_source = member->view.tier_source;
        member_set_policy(member, tier);
        member->view.tier_source = RATION_TIER_OVERRIDE;
    }
}

static void apply_to_all(struct group *group, struct orders *orders, bool sets_tiers)
{
    ration_store *store = group->store;
    uint64_t version = orders->version;
    int64_t now_us = orders->last_end_us != 0 ? clock_now_us(&store->clock) : 0;
    if (now_us >= orders->last_end_us) {
        store->orders_empty_version = version;
        return;
    }
    pthread_rwlock_rdlock(&orders->lock);
    for_each_member (member, group)
        if (member->view.policy != NULL)
            apply(&orders->list, member, sets_tiers, now_us);
    pthread_rwlock_unlock(&orders->lock);
    group_note_leases(group);
}

/* What follows a take has that take's tiers. */
bool orders_consult(struct group *group, bool begins)
{
    bool sets_tiers = begins && (group->operation <= RATION_BOOK ||
                                 (group->operation == RATION_PEEK
                                      ? !group->view.needs_finish
                                      : group->operation < RATION_CLEAR && !group->has_taken));
    bool has_use = false;
    for_each_member (member, group) {
        member->held_off_us = 0;
        has_use |= member->view.policy != NULL &&
                   (group->operation <= RATION_PEEK || (sets_tiers && member->may_be_overridden));
        if (sets_tiers && member->own_policy != NULL) {
            member_set_policy(member, member->own_policy);
            member->view.tier_source = member->own_source;
            member->own_policy = NULL;
            group_note_leases(group);
        }
    }
    if (!has_use || orders_are_none(group->store))
        return true;
    struct orders *orders = orders_of(group->store);
    if (orders == NULL)
        return !engine_fails(group, fail_no_memory(&group->view.error));
    if (!bring_up_to_date(group, orders))
        return false;
    apply_to_all(group, orders, sets_tiers);
    return true;
}

/* ---- Giving orders --------------------------------------------------------------------------- */

bool orders_network_of(const ration_policy *policy, const void *key, size_t key_len,
                       struct network *network)
{
    char own[RATION_TEXT_SIZE];
    size_t len;
    return network_read(key, key_len, network) &&
           !(policy->counts_by_address &&
             key_of_client(policy, &network->first, own, &len, NULL) == RATION_OK &&
             len == key_len && memcmp(own, key, len) == 0);
}

static ration_status write_order(ration_store *store, const char *kind, const char *policy,
                                 const void *key, size_t key_len, const char *tier,
                                 int64_t duration_us, int64_t *left_us, ration_error *error)
{
    char name[ORDER_MAX_NAME];
    size_t len = (size_t)snprintf(name, sizeof name, "%s %s ", kind, policy);
    if (key_len > sizeof name - len)
        return fail(error, RATION_INVALID, "a key of more than %zu bytes cannot be given a tier",
                    sizeof name - len);
    memcpy(name + len, key, key_len);
    struct order order = {name, len + key_len, tier, strlen(tier), duration_us};
    *left_us = 0;
    ration_status status = store->methods->write_order(
        store, &order, *tier == '\0' && duration_us != 0, left_us, error);
    struct orders *orders = atomic_load(&store->orders);
    if (orders != NULL) {
        pthread_mutex_lock(&orders->reading);
        orders->due_at_us = 0;
        pthread_mutex_unlock(&orders->reading);
    }
    return store_blame(store, status, error);
}

ration_status orders_block(ration_store *store, const ration_policy *policy,
                           const struct network *network, int64_t duration_us, int64_t *left_us,
                           ration_error *error)
{
    char key[RATION_TEXT_SIZE];
    return write_order(store, "block", policy != NULL ? policy->scope.name : "*", key,
                       network_format(network, key), "", duration_us, left_us, error);
}

ration_status orders_override(ration_store *store, const ration_policy *tier, const void *key,
                              size_t key_len, int64_t duration_us, int64_t *left_us,
                              ration_error *error)
{
    char stored[RATION_MAX_KEY_LEN];
    struct network network;
    size_t len = network_read(key, key_len, &network)    ? network_format(&network, stored)
                 : key_may_be_secret(tier, key, key_len) ? key_as_stored(tier, key, key_len, stored)
                                                         : 0;
    return write_order(store, "tier", tier->scope.name, len != 0 ? stored : key,
                       len != 0 ? len : key_len, duration_us != 0 ? tier->tier_name : "",
                       duration_us, left_us, error);
}
