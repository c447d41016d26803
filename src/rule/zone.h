/* Time zones by name. Each is read once from the system's zone data, and then never changes or goes
 * away, so any thread may use it without a lock. */
#ifndef RATION_ZONE_H
#define RATION_ZONE_H

#include "ration.h"

#define MAX_ZONE_NAME_LEN 48

/* Reads the zone unless it is known. `*lasting_name` gets a copy of the name that is never freed,
 * and is the same for every caller. */
ration_status zone_load(const char *name, const char **lasting_name, ration_error *error);

/* A stretch of Unix time in which a clock keeps one offset from UTC. */
struct zone_span {
    int64_t from_s, until_s;
    int64_t offset_s;
};

/* The span that holds `unix_s` in a calendar's zone, which has been loaded, or at its offset. */
struct zone_span zone_span_at(const ration_calendar *calendar, int64_t unix_s);

#endif
