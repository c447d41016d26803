#include "replay/peaks.h"

#include <stdlib.h>

const int64_t peak_periods_us[PEAK_PERIODS] = {RATION_SECOND, RATION_MINUTE, RATION_HOUR,
                                               RATION_DAY};

struct hit {
    int64_t time_us;
    struct client *client;
};

struct peaks peaks_create(void)
{
    return (struct peaks){.hits = {.item_size = sizeof(struct hit)}};
}

/* As in a sliding rule, a hit stops counting one period after it. */
static void expire(struct peaks *peaks, size_t period, int64_t now_us)
{
    for (uint64_t *oldest = &peaks->oldest[period]; *oldest < peaks->hits.tail; ++*oldest) {
        const struct hit *hit = queue_at(&peaks->hits, *oldest);
        if (hit->time_us > now_us - peak_periods_us[period])
            break;
        hit->client->recent[period]--;
    }
}

bool peaks_add(struct peaks *peaks, struct client *client, int64_t time_us)
{
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        expire(peaks, period, time_us);
        if (++client->recent[period] > client->peak[period])
            client->peak[period] = client->recent[period];
    }
    peaks->hits.head = peaks->oldest[PEAK_PERIODS - 1];
    struct hit *hit = queue_push(&peaks->hits);
    if (hit != NULL)
        *hit = (struct hit){time_us, client};
    return hit != NULL;
}

static int compare_descending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

bool peaks_percentiles(const struct clients *clients, struct percentiles limits[PEAK_PERIODS])
{
    uint32_t *sorted = calloc(clients->count, sizeof *sorted);
    if (sorted == NULL)
        return false;
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        for (size_t i = 0, cursor = 0; i < clients->count; i++)
            sorted[i] = clients_next(clients, &cursor)->peak[period];
        qsort(sorted, clients->count, sizeof *sorted, compare_descending);
        limits[period] = (struct percentiles){sorted[clients->count / 100],
                                              sorted[clients->count / 1000], sorted[0]};
    }
    free(sorted);
    return true;
}

void peaks_free(struct peaks *peaks)
{
    free(peaks->hits.items);
}
