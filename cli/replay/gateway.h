/* Sees each entry as the server would have seen the request: whose it is, behind any proxies, and
 * which policies it meets. The library decides both. */
#ifndef CLI_REPLAY_GATEWAY_H
#define CLI_REPLAY_GATEWAY_H

#include "logs/http_request.h"
#include "replay/clients.h"
#include "session.h"

#define GATEWAY_OPTIONS                                                                            \
    (OPTION_BIT(OPTION_TRUSTED_PROXIES) | OPTION_BIT(OPTION_MATCH) | OPTION_BIT(OPTION_HOST) |     \
     OPTION_BIT(OPTION_IPV6_PREFIX) | OPTION_BIT(OPTION_CONFIG))

struct gateway {
    const ration_config *config; /* or NULL */
    const ration_policy *policy; /* if set, it alone applies */
    ration_config *proxies;      /* made of --trusted-proxies */
    ration_config *route;        /* made of --match */
    const char *host;
    int64_t ipv6_prefix;

    struct clients clients;
    uint64_t unmatched; /* left out by --match */
    uint64_t invalid;   /* could not be matched, mostly for want of a path */
    ration_error first_invalid;
    const char *assumed;      /* "host" or "method", once a pattern has fitted for want of one */
    uint64_t untrusted;       /* had a forwarded list, from a peer that is not trusted */
    struct http_request http; /* of the last entry, if a pattern or a policy needed it */
};

/* Starts from zeroes, with the session's policy file and policy. `ipv6_prefix` holds unless the
 * file or an option says otherwise. */
int gateway_open(struct gateway *gateway, const struct session *session, int ipv6_prefix);

/* `*client` is NULL if --match leaves the entry out. `*match`, which the caller frees, is NULL
 * unless a policy file could be applied. */
int gateway_see(struct gateway *gateway, const struct entry *entry, struct client **client,
                ration_match **match);

/* After the last of `entries`: says what makes the figures doubtful, or refuses them. */
int gateway_review(const struct gateway *gateway, uint64_t entries);

void gateway_close(struct gateway *gateway);

#endif
