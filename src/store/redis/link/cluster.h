/* Learning which node of a Cluster serves which slot. */
#ifndef RATION_CLUSTER_H
#define RATION_CLUSTER_H

#include "store/redis/link/channel.h"

/* Sets channel->owners, or renews them if they are in doubt. It may free nodes. */
ration_status cluster_locate(struct channel *channel, int64_t deadline_us, ration_error *error);

/* Writes one slot of each primary, from a fresh map. */
ration_status cluster_list_primaries(struct channel *channel, uint16_t slots[CLUSTER_SLOTS],
                                     size_t *count, int64_t deadline_us, ration_error *error);

/* Reads where "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT", from the node `from`, points. */
bool cluster_read_redirect(const char *text, const struct endpoint *from, struct endpoint *to);

#endif
