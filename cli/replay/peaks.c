#include "replay/peaks.h"

const int64_t peak_periods_us[PEAK_PERIODS] = {RATION_SECOND, RATION_MINUTE, RATION_HOUR,
                                               RATION_DAY};

/* A client's row has one of these for each period, in place of a count. */
struct load {
    uint32_t recent; /* its requests in the last such period */
    uint32_t peak;
};

struct hit {
    int64_t time_us;
    size_t place; /* of its client's row */
};

static struct load *loads_at(const struct peaks *peaks, size_t place)
{
    return (struct load *)table_row(&peaks->clients, place)->counts;
}

void peaks_add(struct peaks *peaks, struct text key, int64_t time_us)
{
    size_t place = table_place(&peaks->clients, key, PEAK_PERIODS);
    struct load *loads = loads_at(peaks, place);
    for (size_t period = 0; period < PEAK_PERIODS; period++) {
        /* As in a sliding rule, a hit stops counting one period after it. */
        for (uint64_t *oldest = &peaks->oldest[period]; *oldest < peaks->hits.tail; ++*oldest) {
            const struct hit *hit = queue_at(&peaks->hits, *oldest);
            if (hit->time_us > time_us - peak_periods_us[period])
                break;
            loads_at(peaks, hit->place)[period].recent--;
        }
        if (++loads[period].recent > loads[period].peak)
            loads[period].peak = loads[period].recent;
    }
    peaks->hits.head = peaks->oldest[PEAK_PERIODS - 1];
    queue_push(&peaks->hits, &(struct hit){time_us, place}, sizeof(struct hit));
}

static int compare_descending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

void peaks_sum_up(struct peaks *peaks)
{
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        peaks->sorted[period] = allocated(calloc(peaks->clients.count + 1, sizeof(uint32_t)));
    for (const struct row *row; (row = table_next(&peaks->clients)) != NULL;) {
        for (size_t period = 0; period < PEAK_PERIODS; period++) {
            uint32_t peak = ((const struct load *)row->counts)[period].peak;
            peaks->sorted[period][peaks->count] = peak;
            ranking_offer(&peaks->heaviest[period], row_key(row), peak, row->arrival, 0);
        }
        peaks->count++;
    }
    for (size_t period = 0; period < PEAK_PERIODS; period++)
        qsort(peaks->sorted[period], peaks->count, sizeof(uint32_t), compare_descending);
}
