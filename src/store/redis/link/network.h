/* The link over connections of our own, to one server, through Sentinels, or to a Cluster. */
#ifndef RATION_REDIS_NETWORK_H
#define RATION_REDIS_NETWORK_H

#include "store/redis/link/settings.h"

/* If this succeeds, the link owns the settings. */
ration_status network_open(struct settings *settings, struct clock_source *clock,
                           struct link **link, ration_error *error);

#endif
