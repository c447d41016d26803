/* States from formats 1 and 2. A hash does not tell a slot's period, its policy in format 1, or the
 * digest that its key has become. So a conversion only marks each with ID_FORMER, and it gets its
 * name of today when a call meets it. */
#ifndef RATION_FORMER_H
#define RATION_FORMER_H

#include "store/local/held_job.h"

HOT bool may_have_formers(const struct locked_shard *locked)
{
    return UNLIKELY(locked->shard->former_until_us > locked->now_us);
}

bool key_has_formers(struct locked_shard locked, uint64_t hash);

/* Comes before the verb. A peek leaves a state without a period to the rule that will take from it.
 */
ration_status formers_adopt(const struct held_call *held, ration_error *error);

/* Adds those states to a peek's verdicts. */
ration_status formers_peek(const struct held_call *held, ration_error *error);

/* Whether this is a former state that a give-back without a rule was for. */
bool is_former_lone_state(const struct slot *slot, struct key_hash hash);

/* Has the slots from format 1 that turn out to be this scope's expire. It needs no lock. */
ration_status formers_note_cleared(struct table *table, uint32_t tag, ration_error *error);

#endif
