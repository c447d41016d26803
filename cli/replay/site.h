/* The policies of a file under replay: all that match, as in /auth, or the one of --policy. */
#ifndef CLI_REPLAY_SITE_H
#define CLI_REPLAY_SITE_H

#include "replay/backlog.h"
#include "replay/gateway.h"

#define SITE_CAUSE_SIZE 160

struct site_policy {
    const ration_policy *policy;
    struct tally tally; /* its own verdicts, whatever the others said */
    uint64_t exempt;    /* these count as accepted too */
    struct clients keys;
    uint64_t without_key; /* requests that it matched, but whose key the log does not hold */
    struct text missing;  /* the part of `key` that they lack */
};

struct site {
    const struct gateway *gateway;
    bool regroup_ipv6; /* --ipv6-prefix overrides the policies' */
    struct site_policy *policies;
    size_t count;
    uint64_t exempt; /* requests that were exempt from every policy that they matched */
};

/* Each of these returns an exit status. */
int site_open(struct site *site, const struct session *session, const struct gateway *gateway);
/* Leaves in the visit's match the requests that can be replayed. */
int site_prepare(struct site *site, const struct entry *entry, const struct visit *visit);
int site_take(struct site *site, struct session *session, const struct visit *visit,
              bool *accepted);

/* Writes why the policy had no part in the replay, if that is so. */
bool site_left_out(const struct site_policy *policy, char cause[SITE_CAUSE_SIZE]);
/* Says what the log could not show of the policies. */
void site_review(const struct site *site);

void site_close(struct site *site);

#endif
