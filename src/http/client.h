/* From the peer of a connection to the client behind it. */
#ifndef RATION_HTTP_CLIENT_H
#define RATION_HTTP_CLIENT_H

#include "config/config.h"

/* `config` may be NULL, which trusts loopback. */
bool address_is_trusted(const ration_config *config, const ration_address *hop);

/* Moves `*client` back along a list of hops, from its end, for as long as it is a trusted proxy.
 * Returns whether it came to the list's start. */
bool address_follow(const ration_config *config, struct span hops, ration_address *client);

#endif
