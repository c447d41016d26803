#include "replay/peaks.h"

#include "report.h"

#include <stdlib.h>

const int64_t peak_periods_us[PEAK_PERIODS] = {RATION_SECOND, RATION_MINUTE, RATION_HOUR,
                                               RATION_DAY};

struct client {
    uint64_t arrival;              /* the number of its first request, from 1 */
    uint32_t recent[PEAK_PERIODS]; /* its requests in the last such period */
    uint32_t peak[PEAK_PERIODS];
};

struct hit {
    int64_t time_us;
    struct client *client;
};

struct peaks peaks_create(void)
{
    return (struct peaks){.clients = {.value_size = sizeof(struct client)},
                          .hits = {.item_size = sizeof(struct hit)}};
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

int peaks_add(struct peaks *peaks, struct text key, int64_t time_us)
{
    void *value;
    STOP_UNLESS_DONE(table_find(&peaks->clients, key, &value));
    struct client *client = value;
    if (client->arrival == 0)
        client->arrival = peaks->hits.tail + 1;
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        expire(peaks, period, time_us);
        if (++client->recent[period] > client->peak[period])
            client->peak[period] = client->recent[period];
    }
    peaks->hits.head = peaks->oldest[PEAK_PERIODS - 1];
    struct hit *hit = queue_push(&peaks->hits);
    if (hit == NULL)
        return report_no_memory();
    *hit = (struct hit){time_us, client};
    return EXIT_DONE;
}

static int compare_descending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

static int sum_up_client(void *context, struct text key, const void *value)
{
    struct peaks *peaks = context;
    const struct client *client = value;
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        peaks->sorted[period][peaks->count] = client->peak[period];
        ranking_offer(&peaks->heaviest[period], key, client->peak[period], client->arrival, 0);
    }
    peaks->count++;
    return EXIT_DONE;
}

int peaks_sum_up(struct peaks *peaks)
{
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        if ((peaks->sorted[period] = calloc(peaks->clients.count + 1, sizeof(uint32_t))) == NULL)
            return report_no_memory();
    STOP_UNLESS_DONE(table_visit(&peaks->clients, sum_up_client, peaks));
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        qsort(peaks->sorted[period], peaks->count, sizeof(uint32_t), compare_descending);
    return EXIT_DONE;
}

void peaks_free(struct peaks *peaks)
{
    table_free(&peaks->clients);
    free(peaks->hits.items);
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        free(peaks->sorted[period]);
}
