/* The takes of one handle that wait for the same limit stand in line. Only the first asks the
 * store, and the others sleep until it has passed. */
#ifndef RATION_LINE_H
#define RATION_LINE_H

#include "api/group.h"

/* For a take that has yet to ask. If one of its limits has a line, this returns that member, and
 * the least that it would wait there. It joins the line unless that is more than its patience. */
struct member *line_join(struct group *group, int64_t *least_wait_us);

/* For a take that has to wait `wait_us` for the limit that binds it: puts it in that limit's line,
 * unless it stands there already. True if it is the first, or there is no memory for a line. */
bool line_stand(struct group *group, int64_t wait_us);

bool line_is_first(const struct group *group);

/* Wakes as many of those behind it as its result has room for, and at least one. */
void line_leave(struct group *group);

/* Wakes the first in the lines of the group's limits, which may have room now. */
void line_nudge(const struct group *group);

#endif
