/* Sees each entry as the server would have seen the request: whose it is, behind any proxies, and
 * which policies it meets. The library decides both. */
#ifndef CLI_REPLAY_GATEWAY_H
#define CLI_REPLAY_GATEWAY_H

#include "replay/visit.h"

#define POLICY_IPV6_PREFIX 64 /* a policy's default */

extern struct gateway {
    const ration_config *trust; /* says whose forwarded addresses count; may be NULL */
    const char *address_header; /* NULL for X-Forwarded-For */
    int ipv6_prefix;
    bool keeps_requests; /* set for policies, which add what they need */
    long long unmatched; /* entries that --match left out */
} gateway;

/* Reads the options, and the session's policy file and policy. `ipv6_prefix` holds unless they say
 * otherwise. */
void gateway_open(int ipv6_prefix);

/* Fills in the visit's client and details. False if --match leaves the entry out. */
bool gateway_see(const struct entry *entry, struct visit *visit);

/* ration_group_match(). NULL for a request that the server would reject, such as a port scanner's.
 */
ration_group *gateway_match(ration_store *store, const ration_config *config,
                            const ration_policy *policy, const ration_http_request *request);

/* Finds out whether patterns fit a request only because its host or method is not known. That is
 * slow, and so is left out for most requests of a policy that has had many `so_far`. */
void gateway_check_assumptions(const ration_config *config, const ration_http_request *request,
                               long long so_far);

/* Once the clients are summed up: says what makes the figures doubtful, or refuses them. */
void gateway_review(void);

#endif
