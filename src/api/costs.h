/* From the costs that a caller names by unit to a cost for each limit. */
#ifndef RATION_COSTS_H
#define RATION_COSTS_H

#include "api/group.h"

/* Checks the costs, and keeps them in the group. */
ration_status costs_keep(struct group *group, const ration_cost *costs, const size_t *members,
                         size_t count, ration_error *error);

/* Gives each limit its cost for the group's operation, once the members have their tiers. */
ration_status costs_spread(struct group *group, ration_error *error);

ration_status cost_is_missing(const char *unit, ration_error *error);

/* Checks the limits' costs against their rules, however they came by them. */
ration_status costs_check(const struct group *group, ration_error *error);

#endif
