/* The most requests that each client sent within any second, minute, hour and day. That is the
 * smallest sliding limit that would have refused it nothing. */
#ifndef CLI_REPLAY_PEAKS_H
#define CLI_REPLAY_PEAKS_H

#include "replay/clients.h"
#include "replay/queue.h"

extern const int64_t peak_periods_us[PEAK_PERIODS]; /* the shortest first */

struct peaks {
    struct queue hits;             /* of the longest period */
    uint64_t oldest[PEAK_PERIODS]; /* the position of the first hit that still counts */
};

/* Limits that refuse nothing for 99%, 99.9% and all of the clients. */
struct percentiles {
    uint32_t p99;
    uint32_t p999;
    uint32_t max;
};

struct peaks peaks_create(void);

/* `time_us` is never less than it was before. These two return false when memory runs out. */
bool peaks_add(struct peaks *peaks, struct client *client, int64_t time_us);
/* There is at least one client. */
bool peaks_percentiles(const struct clients *clients, struct percentiles limits[PEAK_PERIODS]);

void peaks_free(struct peaks *peaks);

#endif
