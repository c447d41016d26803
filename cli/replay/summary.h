/* What a replay found, and how that is shown. */
#ifndef CLI_REPLAY_SUMMARY_H
#define CLI_REPLAY_SUMMARY_H

#include "replay/site.h"
#include "replay/timeline.h"
#include "replay/traffic.h"

struct summary {
    struct traffic traffic;
    struct site site; /* zeroes under plain rules */
    struct tally total;
    struct timeline timeline;
};

void summary_print(const struct summary *summary);
/* NULL when memory runs out. */
json_t *json_of_summary(const struct summary *summary);

/* One line of the totals, with its share of `whole` unless that is 0. */
void summary_print_count(const char *label, uint64_t count, uint64_t whole);
/* The totals that describe the logs, whatever was done with them. The second consumes `json`. */
void summary_print_reading(const struct traffic *traffic);
json_t *json_with_reading(json_t *json, const struct traffic *traffic);

#endif
