/* Where a member goes when the store cannot count it under its own key: to its network's key, or to
 * the fallback store, which also remembers the blocks that this machine has seen. */
#ifndef RATION_ROUTES_H
#define RATION_ROUTES_H

#include "api/group.h"

static inline ration_status failure_policy_check(ration_on_failure policy, ration_error *error)
{
    if ((unsigned)policy > RATION_ON_FAILURE_LOCAL)
        return fail(error, RATION_INVALID, "there is no failure policy %u", (unsigned)policy);
    return RATION_OK;
}

ration_status fallback_open(ration_store *store, ration_store **fallback, ration_error *error);
/* A fallback may serve several stores, so each has scopes of its own there. */
struct scope fallback_scope(const ration_store *store, const struct scope *scope);

/* Moves the member on to its next wider network. False if it has none, or the store keeps no room
 * for networks. */
bool route_to_network(const ration_store *store, struct member *member);
/* The same for a take. It passes over a network that another open member is counted under, since no
 * two calls of a job may name one state. */
bool route_to_spare_network(const struct group *group, struct member *member);

/* Points a call whose limits are the member's `asked_limits` to where its route leads. */
void route_call(const ration_store *store, struct member *member, struct call *call);

/* These two do nothing unless the member falls back from Redis. The first notes that its key is
 * blocked for so long, or not at all. The second gives what is left of a block noted lately. */
void fallback_note_block(const struct group *group, const struct member *member, int64_t left_us);
int64_t fallback_recall_block(const struct group *group, const struct member *member);

/* How long what was seen of a store's blocks is still trusted when an outage begins. */
#define LATELY_US (10 * RATION_MINUTE)

#endif
