#ifndef RATION_STATE_H
#define RATION_STATE_H

#include "store/local/table/slots.h"

/* One limit's state in a shard that is locked. */
struct state {
    struct locked_shard *locked;
    struct state_id id;
    struct slot *slot; /* live, expired or NULL. Find it again whenever slots may have moved */
    const ration_rule *rule;
};

HOT struct state state_find(struct locked_shard *locked, struct key_hash hash,
                            const struct limit *limit)
{
    struct state_id id = id_of(hash, limit->lane, rule_kind(limit->rule));
    return (struct state){locked, id, slot_find(locked, id), limit->rule};
}

HOT bool state_is_live(const struct state *state)
{
    return slot_is_live(state->locked, state->slot);
}

#endif
