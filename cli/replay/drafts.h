/* The policies that ration suggest --policy-file proposes, and their text. */
#ifndef CLI_REPLAY_DRAFTS_H
#define CLI_REPLAY_DRAFTS_H

#include "replay/peaks.h"
#include "replay/routes.h"
#include "replay/traffic.h"

#define MAX_DRAFTS 8

struct draft {
    char name[40];
    char purpose[400];
    char settings[200]; /* whole lines, but for `limits` and `shadow` */
    char limits[RATION_TEXT_SIZE];
    uint32_t least_per_minute; /* 0 if its limits do not depend on the traffic */
    bool sees_responses;
    bool counts_networks;
    struct peaks peaks;

    /* What a replay came to. */
    struct tally tally;
    uint64_t refused_keys;
    struct ranking most_refused;
};

/* The first is for the whole site. */
struct drafts {
    struct draft all[MAX_DRAFTS];
    size_t count;
};

/* Starts from zeroes. The limits are provisional. */
void drafts_choose(struct drafts *drafts, const struct traffic *traffic,
                   const struct routes *routes);

/* Once the peaks are summed up. */
void drafts_set_limits(struct drafts *drafts, const struct traffic *traffic);

void drafts_write(const struct drafts *drafts, const struct traffic *traffic,
                  const struct session *session, FILE *out);

void drafts_free(struct drafts *drafts);

#endif
