#include "replay/timeline.h"

#include <string.h>

/* Each is a multiple of the one before, so that rows merge whole. After the last they double. */
static const int64_t round_widths_s[] = {5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600};

static int64_t next_width_s(int64_t width_s)
{
    for (size_t i = 0; i < sizeof round_widths_s / sizeof *round_widths_s; i++)
        if (round_widths_s[i] > width_s)
            return round_widths_s[i];
    return 2 * width_s;
}

static int64_t row_of(const struct timeline *timeline, int64_t time_s)
{
    return (time_s - timeline->start_s) / timeline->row_s;
}

static void widen(struct timeline *timeline)
{
    struct timeline narrow = *timeline;
    timeline->row_s = next_width_s(narrow.row_s);
    timeline->start_s -= narrow.start_s % timeline->row_s;
    memset(timeline->rows, 0, sizeof timeline->rows);
    for (size_t i = 0; i < narrow.row_count; i++) {
        int64_t row = row_of(timeline, narrow.start_s + (int64_t)i * narrow.row_s);
        tally_add(&timeline->rows[row], narrow.rows[i]);
        timeline->row_count = (size_t)row + 1;
    }
}

void timeline_add(struct timeline *timeline, int64_t time_s, struct tally tally)
{
    if (timeline->row_count == 0)
        *timeline = (struct timeline){.start_s = time_s, .row_s = 1};
    while (row_of(timeline, time_s) >= TIMELINE_ROWS)
        widen(timeline);
    int64_t row = row_of(timeline, time_s);
    tally_add(&timeline->rows[row], tally);
    timeline->row_count = (size_t)row + 1;
}
