/* The library's own threads, which start only for a queue or a held lease. They run the groups that
 * they are given to the end of their operations: many at a time on Redis, and with a timer for each
 * that sleeps. All of these need the lobby's lock. */
#ifndef RATION_CREW_H
#define RATION_CREW_H

#include "api/lobby.h"

/* Takes over a group that is asleep, or has stopped where it would have had to wait. Its `deliver`
 * is called when the operation is over. Without memory or a thread for it, this is false. */
bool crew_take_over(struct lobby *lobby, struct group *group);

/* For a `deliver` that wants the group to run its next step after `sleep_us`. */
void crew_keep(struct lobby *lobby, struct group *group, int64_t sleep_us);
/* True if the group was asleep, and is the caller's again. */
bool crew_let_go(struct lobby *lobby, struct group *group);

/* Cuts short its present or any later sleep, unless that ends within so long from now. */
void crew_cancel(struct lobby *lobby, struct group *group, int64_t within_us);
/* The `wake` of a group that the crew may come to have. */
void crew_wake(struct group *group);

/* Ends the threads. It takes the lock itself. */
void crew_stop(struct lobby *lobby);

#endif
