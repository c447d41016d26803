/* Requests over time, in a few rows that widen as the log goes on. */
#ifndef CLI_REPLAY_TIMELINE_H
#define CLI_REPLAY_TIMELINE_H

#include "ration.h"

#define TIMELINE_ROWS 25 /* a day's log has a row for each hour, wherever it starts */

struct tally {
    long long accepted;
    long long refused;
};

/* Starts as zeroes. */
struct timeline {
    int64_t start_s; /* a multiple of row_s */
    int64_t row_s;
    size_t row_count;
    struct tally rows[TIMELINE_ROWS];
};

/* `time_s` is never less than it was before. */
void timeline_add(struct timeline *timeline, int64_t time_s, bool accepted);

#endif
