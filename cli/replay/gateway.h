/* Sees each entry as the server would have seen the request: whose it is, behind any proxies, and
 * which policies it meets. The library decides both. */
#ifndef CLI_REPLAY_GATEWAY_H
#define CLI_REPLAY_GATEWAY_H

#include "replay/clients.h"
#include "replay/visit.h"
#include "session.h"

#define GATEWAY_OPTIONS                                                                            \
    (OPTION_BIT(OPTION_TRUSTED_PROXIES) | OPTION_BIT(OPTION_MATCH) | OPTION_BIT(OPTION_HOST) |     \
     OPTION_BIT(OPTION_IPV6_PREFIX) | OPTION_BIT(OPTION_CONFIG))

struct gateway {
    const ration_config *trust; /* says whose forwarded addresses count; may be NULL */
    const char *address_header; /* NULL for X-Forwarded-For */
    ration_config *proxies;     /* made of --trusted-proxies */
    ration_config *route;       /* made of --match */
    const char *host;
    int ipv6_prefix;
    bool keeps_requests; /* for policies, which add what they need */
    struct needs needs;

    uint64_t on_route;
    uint64_t unmatched; /* left out by --match */
    uint64_t invalid;   /* could not be matched, mostly for want of a path */
    ration_error first_invalid;
    const char *assumed;      /* "host" or "method", once a pattern has fitted for want of one */
    uint64_t untrusted;       /* had a forwarded address, from a peer that is not trusted */
    uint64_t unreadable;      /* had one that cannot be read, from a peer that is */
    uint64_t without_header;  /* lines that do not show `address_header` */
    struct http_request http; /* of the last entry, if a pattern or a policy needed it */
};

/* Starts from zeroes, with the session's policy file and policy. `ipv6_prefix` holds unless the
 * file or an option says otherwise. */
int gateway_open(struct gateway *gateway, const struct session *session, int ipv6_prefix);

/* Fills in the visit's client and details, unless --match leaves the entry out. */
int gateway_see(struct gateway *gateway, const struct entry *entry, struct visit *visit,
                bool *on_route);

/* ration_group_match(), with `*group` NULL for a request that the server would reject, such as a
 * port scanner's. */
int gateway_match(struct gateway *gateway, ration_store *store, const ration_config *config,
                  const ration_policy *policy, const ration_http_request *request,
                  ration_group **group);

/* Finds out whether patterns fit a request only because its host or method is not known. That is
 * slow, and so is left out for most requests of a policy that has had many `so_far`. */
void gateway_check_assumptions(struct gateway *gateway, const ration_config *config,
                               ration_http_request request, uint64_t so_far);

/* After the last entry: says what makes the figures doubtful, or refuses them. */
int gateway_review(const struct gateway *gateway, const struct clients *clients);

void gateway_close(struct gateway *gateway);

#endif
