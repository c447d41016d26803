/* Finding the primary through Sentinels. */
#ifndef RATION_SENTINEL_H
#define RATION_SENTINEL_H

#include "store/redis/link/channel.h"

/* Sets channel->primary, which has confirmed its role. Each new connection means asking again. */
ration_status sentinel_locate(struct channel *channel, int64_t deadline_us, ration_error *error);

#endif
