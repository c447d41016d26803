/* The most requests that each client sent within any second, minute, hour and day. That is the
 * smallest sliding limit that would have refused it nothing. */
#ifndef CLI_REPLAY_PEAKS_H
#define CLI_REPLAY_PEAKS_H

#include "replay/queue.h"
#include "replay/ranking.h"
#include "replay/table.h"

enum { PER_SECOND, PER_MINUTE, PER_HOUR, PER_DAY, PEAK_PERIODS };
extern const int64_t peak_periods_us[PEAK_PERIODS];

/* Starts as zeroes. */
struct peaks {
    struct table clients;
    struct queue hits;             /* of the longest period */
    uint64_t oldest[PEAK_PERIODS]; /* the position of the first hit that still counts */

    /* Set by peaks_sum_up(). */
    uint32_t *sorted[PEAK_PERIODS]; /* a peak for each client, the highest first */
    size_t count;
    struct ranking heaviest[PEAK_PERIODS];
};

/* `time_us` is never less than it was before. */
void peaks_add(struct peaks *peaks, struct text key, int64_t time_us);
void peaks_sum_up(struct peaks *peaks);

#endif
