/* Extending a group's leases in the background. The crew does it to a copy, so the group stays its
 * caller's. */
#ifndef RATION_HOLD_H
#define RATION_HOLD_H

#include "api/group.h"

/* Does nothing if the group has no lease, or the crew may not use its store. */
ration_status hold_start(struct group *group, ration_error *error);
/* Never waits for the store. A lease that was lost meanwhile is noted in the group. */
void hold_stop(struct group *group);
bool hold_is_lost(const struct hold *hold);

#endif
