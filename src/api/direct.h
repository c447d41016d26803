/* The usual take of a group on a local store is one job, and needs none of the steps. */
#ifndef RATION_DIRECT_H
#define RATION_DIRECT_H

#include "api/group.h"

/* For the first step, once the members have their terms. False if the others have to run, with
 * nothing charged. If the store has failed it, they go on from those answers. */
bool direct_take(struct group *group);

/* The same without any step, if this is the first and plainest take of an HTTP request. */
bool direct_take_ready(struct group *group, const ration_action *action);

#endif
