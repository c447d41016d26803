/* Runs groups' steps, and hands the jobs that they ask for to the store, many at a time. */
#ifndef RATION_ENGINE_H
#define RATION_ENGINE_H

#include "api/group.h"

/* Asks for a job on the member's `limits`, where its route leads. A take `joins` the job before it
 * to pass together with that. The step may change the call that comes back. */
struct call *engine_ask(struct group *group, struct member *member, enum verb verb,
                        limit_set limits, bool joins);

/* For a step that is about to wait by itself. If this is false, the step returns and is repeated.
 */
bool engine_may_wait(struct group *group);

/* Ends the operation with a status, which `view.error` explains. False if that is RATION_OK. */
bool engine_fails(struct group *group, ration_status status);

/* Runs steps up to the next jobs, runs those, and goes on to the jobs after them. The groups, up to
 * STORE_BATCH of them, are of one store. */
void engine_round(struct group *const *groups, size_t count);

/* Whether it is neither over, nor asleep, nor stopped where it would have had to wait. */
static inline bool engine_is_running(const struct group *group)
{
    return group->job_count != 0 && !group->is_busy;
}

/* Rounds, until none of them is running. */
void engine_run(struct group *const *groups, size_t count);

#endif
