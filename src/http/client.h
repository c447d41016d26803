/* From the peer of a connection to the client behind it, and to that client's key. */
#ifndef RATION_HTTP_CLIENT_H
#define RATION_HTTP_CLIENT_H

#include "config/config.h"

/* The way back from a peer, through the proxies that passed a request on. */
struct trail {
    ration_address client; /* as far as it is known */
    int64_t hops;          /* how many proxies lie behind */
    bool is_broken;        /* by `entry`, which a trusted proxy wrote and is no address */
    struct span entry;
};

/* Whether the trail's client is a proxy whose word counts. A NULL `config` trusts loopback. */
bool trail_is_trusted(const ration_config *config, const struct trail *trail);

/* Goes back along one line of the address header, from its end, for as long as the client is a
 * trusted proxy. Returns whether it came to the line's start. */
bool trail_follow(const ration_config *config, struct span line, struct trail *trail);

/* Whether the address lies in one of the `exempt` networks of the policy or its file. */
bool policy_exempts(const ration_policy *policy, const ration_address *address);

/* The bits of an address, out of 128, that make one client under the policy. */
int client_prefix(const ration_policy *policy, const ration_address *client);
size_t client_key(const ration_address *client, int prefix, char key[RATION_TEXT_SIZE]);

#endif
