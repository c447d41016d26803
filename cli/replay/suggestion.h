/* The limits that a log suggests, and how they are shown. */
#ifndef CLI_REPLAY_SUGGESTION_H
#define CLI_REPLAY_SUGGESTION_H

#include "replay/peaks.h"
#include "replay/traffic.h"

#define POLICY_IPV6_PREFIX 64 /* a policy's default, for which the limits are worked out */

struct suggestion {
    const struct traffic *traffic;
    const char *pattern; /* of --match, or NULL */
    struct peaks peaks;
};

void suggestion_print(const struct suggestion *suggestion);
/* NULL when memory runs out. */
json_t *json_of_suggestion(const struct suggestion *suggestion);

#endif
