/* Starting an operation on a group, and seeing it through on the caller's thread. */
#ifndef RATION_ACTION_H
#define RATION_ACTION_H

#include "api/group.h"

/* Checks the action, keeps what it says, and gives the group its first step or its failure. */
void action_begin(struct group *group, const ration_action *action);

/* The same for a caller that has given the members their own terms:
 * `call.force`, `wants_receipt` and `wait_us`, any receipts, and the limits' costs. */
void action_begin_with_terms(struct group *group, ration_operation operation, uint32_t flags);

/* Runs it to its end or, with RATION_IN_STEPS, to its next sleep. Returns its status. */
ration_status action_run(struct group *group, const ration_action *action);

#endif
