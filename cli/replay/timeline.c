#include "replay/timeline.h"

/* Each is a multiple of the one before, so that rows merge whole. After the last they double. */
static const int64_t round_widths_s[] = {5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600};

static int64_t next_width_s(int64_t width_s)
{
    for (size_t i = 0; i < sizeof round_widths_s / sizeof *round_widths_s; i++)
        if (round_widths_s[i] > width_s)
            return round_widths_s[i];
    return 2 * width_s;
}

static void add_to_row(struct timeline *timeline, int64_t time_s, struct tally more)
{
    int64_t row = (time_s - timeline->start_s) / timeline->row_s;
    timeline->rows[row].accepted += more.accepted;
    timeline->rows[row].refused += more.refused;
    timeline->row_count = (size_t)row + 1;
}

void timeline_add(struct timeline *timeline, int64_t time_s, bool accepted)
{
    if (timeline->row_count == 0)
        *timeline = (struct timeline){.start_s = time_s, .row_s = 1};
    while (time_s >= timeline->start_s + TIMELINE_ROWS * timeline->row_s) {
        struct timeline narrow = *timeline;
        int64_t row_s = next_width_s(narrow.row_s);
        *timeline = (struct timeline){.start_s = narrow.start_s / row_s * row_s, .row_s = row_s};
        for (size_t i = 0; i < narrow.row_count; i++)
            add_to_row(timeline, narrow.start_s + (int64_t)i * narrow.row_s, narrow.rows[i]);
    }
    add_to_row(timeline, time_s, (struct tally){accepted, !accepted});
}
