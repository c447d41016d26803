#include "api/keys.h"

#include "api/engine.h"
#include "api/line.h"
#include "api/orders.h"
#include "api/routes.h"
#include "http/http.h"

static enum verb verb_of(const struct group *group)
{
    return group->operation == RATION_CLEAR     ? VERB_CLEAR
           : group->operation == RATION_UNBLOCK ? VERB_UNBLOCK
                                                : VERB_BLOCK;
}

/* A clear has all of a member's keys in one call. A block has one, so it takes a round for each. */
static bool has_key_in_round(const struct group *group, const struct member *member)
{
    if (group->round == 0)
        return true;
    if (verb_of(group) == VERB_CLEAR || group->round >= member->call.count)
        return false;
    for (size_t i = 0; i < group->round; i++)
        if (same_key(&member->limits[i], &member->limits[group->round]))
            return false;
    return true;
}

static step hear_members;

static void ask_members(struct group *group)
{
    enum verb verb = verb_of(group);
    for_each_member(member, group)
    {
        if (!member->is_open)
            continue;
        struct call *call =
            engine_ask(group, member, verb, verb == VERB_CLEAR ? all_limits(member) : 0, false);
        if (verb != VERB_CLEAR && call->key == NULL) {
            call->key = member->limits[group->round].key;
            call->key_len = member->limits[group->round].key_len;
        } else if (verb == VERB_CLEAR && call->count == 0) {
            member->asked_limits[0] = (struct limit){.key = call->key, .key_len = call->key_len};
            call->limits = member->asked_limits;
            call->count = 1;
        }
    }
    group->next = hear_members;
}

struct search {
    struct group *group;
    struct member *member;
};

static bool unblock_if_meant(void *context, const ration_block_entry *entry)
{
    const struct search *search = context;
    struct call call = search->member->call;
    char stored[RATION_MAX_KEY_LEN];
    if (entry->key == NULL ||
        key_as_stored(search->member->view.policy, entry->key, entry->key_len, stored) !=
            call.key_len ||
        memcmp(stored, call.key, call.key_len) != 0)
        return true;
    call.count = 0;
    call.former_key = entry->key;
    call.former_key_len = entry->key_len;
    struct group *group = search->group;
    struct answer answer = {0};
    struct job job = {VERB_UNBLOCK, &call, 1, 0, &answer, &group->view.error};
    group->store->methods->run(group->store, &job, 1);
    group->view.done = answer.done;
    engine_fails(group, store_blame(group->store, answer.status, job.error));
    return false;
}

/* A block from format 2 is listed by its key's digest, but is kept under the key itself until a
 * take brings that. */
static void unblock_former_key(struct group *group)
{
    ration_store *store = group->store;
    for_each_member(member, group)
    {
        const ration_policy *policy = member->view.policy;
        if (policy == NULL || !policy->has_secret_key || member->call.former_key != NULL ||
            network_read(member->call.key, member->call.key_len, &(struct network){0}))
            continue;
        if (!engine_may_wait(group))
            return;
        ration_error unused; /* A store that cannot list its blocks never showed that digest. */
        (void)store->methods->list_blocks(store, member->call.scope, unblock_if_meant,
                                          &(struct search){group, member}, &unused);
    }
}

static void next_round(struct group *group)
{
    for (; group->round < RATION_MAX_LIMITS; group->round++) {
        for_each_member(member, group)
        {
            member->route = ROUTE_OWN;
            member->is_open = has_key_in_round(group, member);
            group->next = member->is_open ? ask_members : group->next;
        }
        if (group->next != NULL)
            return;
    }
    for_each_member(member, group) if (engine_fails(group, member->cause)) return;
    line_nudge(group);
    if (group->operation == RATION_UNBLOCK && !group->view.done)
        group->next = unblock_former_key;
}

/* The fallback has to let the key go too, but only the store's failure counts. */
static void hear_members(struct group *group)
{
    bool blocks = verb_of(group) == VERB_BLOCK;
    for_each_member(member, group)
    {
        if (!member->is_open)
            continue;
        group->view.done |= member->reply.done || (blocks && member->reply.status == RATION_OK);
        member->is_open = false;
        if (member->route == ROUTE_FALLBACK)
            continue;
        member->cause = member->cause != RATION_OK ? member->cause : member->reply.status;
        int64_t left_us = blocks ? most(member->reply.blocked_us, group->duration_us) : 0;
        group->view.ends_in_us = most(group->view.ends_in_us, member->reply.blocked_us);
        fallback_note_block(group, member, left_us);
        if (!blocks && member->on_failure == RATION_ON_FAILURE_LOCAL) {
            member->route = ROUTE_FALLBACK;
            member->is_open = true;
            group->next = ask_members;
        }
    }
    if (group->next == NULL) {
        group->round++;
        group->next = next_round;
    }
}

void keys_change(struct group *group)
{
    int64_t duration_us = verb_of(group) == VERB_BLOCK ? group->duration_us : 0;
    for_each_member(member, group)
    {
        const ration_policy *policy = member->view.policy;
        struct network network;
        member->cause = RATION_OK;
        if (policy == NULL ||
            !orders_network_of(policy, member->call.key, member->call.key_len, &network))
            continue;
        int64_t ends_in_us;
        if (!engine_may_wait(group) ||
            engine_fails(group, orders_block(group->store, policy, &network, duration_us,
                                             &ends_in_us, &group->view.error)))
            return;
        group->view.done |= ends_in_us != 0;
    }
    group->round = 0;
    group->next = next_round;
}
