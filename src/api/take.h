/* One attempt at a take or a peek: every member passes, or none is charged. */
#ifndef RATION_TAKE_H
#define RATION_TAKE_H

#include "api/group.h"

/* The members have their costs and patience. It leaves each with its `answer`, `cause` and
 * receipt, and goes on to the group's `then`, unless it fails. */
step take_attempt;

/* Charges each open member's `wanted` limits by themselves, whatever they say, and goes on to the
 * group's `then`. A member that this fails for is marked so. */
step take_by_force;

/* Whether the member's limits can give it a turn in the future. */
bool take_can_book(const struct member *member);

#endif
