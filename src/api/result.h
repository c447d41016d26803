/* From a store's answer to the caller's result. */
#ifndef RATION_RESULT_H
#define RATION_RESULT_H

#include "api/group.h"
#include "store/results.h"

/* From the members' answers to their results and the group's, and the receipts that are left.
 * `answers`, unless it is NULL, has one for each member in place of its own. */
void result_build(struct group *group, struct answer *answers);

/* The same for what a member's `wanted` limits said to a charge. */
void result_build_charge(struct group *group);

/* Whether `a` describes a take better than `b`, of this group or another. */
bool member_binds_tighter(const struct member *a, const struct member *b);

/* Zeroes whatever a take or a peek has written. */
void result_void(struct group *group);

#endif
