/* The policies of a file under replay: all that match, as in /auth, or the one of --policy. */
#ifndef CLI_REPLAY_SITE_H
#define CLI_REPLAY_SITE_H

#include "replay/traffic.h"

struct site_policy {
    const ration_policy_info *info;
    uint64_t needs;       /* for its key and its responses */
    uint64_t match_needs; /* for its match_header */
    bool waits;

    struct tally tally; /* its own verdicts, whatever the others said */
    uint64_t exempt;    /* these count as accepted too */
    uint64_t keys;      /* set by site_sum_up() */
    uint64_t unknown;   /* requests that it matched, but of which the log lacks something */
    uint64_t lacking;   /* the needs that the last of those lacked */
};

/* Start with only the first five set. */
struct site {
    struct traffic *traffic; /* its time is the clock */
    const ration_config *config;
    const ration_policy *only; /* if set, it alone applies */
    bool regroups_ipv6;        /* --ipv6-prefix overrides the policies' */
    struct table *refusals;    /* if set, a count for each site_key() that was refused */

    ration_store *store;
    struct site_policy *policies;
    size_t count;
    struct table keys;
    uint64_t lacking; /* of the visit in hand */
    uint64_t exempt;  /* requests that were exempt from every policy that they matched */
};

/* Each of these returns an exit status. */
int site_open(struct site *site);
int site_take(struct site *site, const struct visit *visit, bool *accepted);
int site_sum_up(struct site *site);

/* Takes the policy's index off a key of the site's tables. */
size_t site_key_policy(struct text *key);

/* Writes why the policy had no part in the replay, if that is so. */
bool site_left_out(const struct site *site, const struct site_policy *policy,
                   char cause[NEED_TEXT_SIZE]);
/* Says what the log could not show of the policies. */
void site_review(const struct site *site);

void site_close(struct site *site);

#endif
