#include "api/keys.h"

#include "api/engine.h"
#include "api/line.h"
#include "api/orders.h"
#include "api/routes.h"
#include "api/secrets.h"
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
    for_each_member (member, group) {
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

static step next_round;

/* What format 2 stored is listed by its key's digest, but lies under the key itself until a take
 * brings that. Looking for it walks a Redis, which a program's clear of a plain key must not. */
static void look_for_secrets(struct group *group)
{
    for_each_member (member, group) {
        const ration_policy *policy = member->view.policy;
        const struct call *call = &member->call;
        if (policy == NULL || !policy->has_secret_key ||
            (group->operation == RATION_CLEAR && call->former_key != NULL) ||
            network_read(call->key, call->key_len, &(struct network){0}))
            continue;
        if (!engine_may_wait(group))
            return;
        if (secrets_digest_key(group->store, policy, call->key, call->key_len)) {
            group->has_looked = true;
            group->round = 0;
            group->next = next_round;
        }
    }
}

static void next_round(struct group *group)
{
    for (; group->round < RATION_MAX_LIMITS; group->round++) {
        for_each_member (member, group) {
            member->route = ROUTE_OWN;
            member->is_open = has_key_in_round(group, member);
            group->next = member->is_open ? ask_members : group->next;
        }
        if (group->next != NULL)
            return;
    }
    for_each_member (member, group)
        if (engine_fails(group, member->cause))
            return;
    line_nudge(group);
    if (verb_of(group) != VERB_BLOCK && !group->view.done && !group->has_looked)
        group->next = look_for_secrets;
}

/* The fallback has to let the key go too, but only the store's failure counts. */
static void hear_members(struct group *group)
{
    bool blocks = verb_of(group) == VERB_BLOCK;
    for_each_member (member, group) {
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
    for_each_member (member, group) {
        const ration_policy *policy = member->view.policy;
        struct network network;
        member->cause = RATION_OK;
        /* A program clears and pauses keys that its users chose, which may look like anything. */
        if (policy == NULL ||
            (group->operation != RATION_BLOCK && group->operation != RATION_UNBLOCK) ||
            !orders_network_of(policy, member->call.key, member->call.key_len, &network))
            continue;
        int64_t ends_in_us;
        if (!engine_may_wait(group) ||
            engine_fails(group, orders_block(group->store, policy, &network, duration_us,
                                             &ends_in_us, &group->view.error)))
            return;
        group->view.done |= ends_in_us != 0;
    }
    group->has_looked = false;
    group->round = 0;
    group->next = next_round;
}
