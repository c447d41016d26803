/* The policies of a file under replay: all that match, as in /auth, or the one of --policy. */
#ifndef CLI_REPLAY_SITE_H
#define CLI_REPLAY_SITE_H

#include "replay/traffic.h"

struct site_policy {
    const ration_policy_info *info;
    uint64_t needs;       /* for its key and its responses */
    uint64_t match_needs; /* for its match_header */
    bool waits;

    long long requests;
    long long refused; /* by its own verdict, whatever the others said */
    long long exempt;  /* these count as accepted too */
    long long unknown; /* requests that it matched, but of which the log lacks something */
    uint64_t lacking;  /* the needs that the last of those lacked */

    /* Set by site_sum_up(). */
    long long keys;
    long long refused_keys; /* only if the site has `most_refused` */
};

extern struct site {
    const ration_config *config;
    struct site_policy *policies;
    size_t count;
    long long exempt;   /* requests that were exempt from every policy that they matched */
    bool regroups_ipv6; /* if it is set, the gateway's prefix overrides the policies' */
    struct ranking *most_refused; /* if it is set, each policy's keys are ranked in one of these */
} site;

void site_open(const ration_config *config);
/* Returns whether the request passes. */
bool site_take(const struct visit *visit);
void site_sum_up(void);

/* Why the policy had no part in the replay, until the next call; NULL if it had. */
const char *site_left_out(const struct site_policy *policy);
/* Says what the log could not show of the policies. */
void site_review(void);

#endif
