/* What a replay found, and how that is shown. */
#ifndef CLI_REPLAY_SUMMARY_H
#define CLI_REPLAY_SUMMARY_H

#include "replay/clients.h"
#include "replay/timeline.h"

#include <jansson.h>

struct summary {
    struct tally total;
    uint64_t skipped;
    uint64_t exempt; /* these count as accepted too */
    uint64_t out_of_order;
    struct clients clients;
    struct timeline timeline;
};

void summary_print(const struct summary *summary);
/* NULL when memory runs out. */
json_t *json_of_summary(const struct summary *summary);

#endif
