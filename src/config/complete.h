#ifndef RATION_CONFIG_COMPLETE_H
#define RATION_CONFIG_COMPLETE_H

#include "config/config.h"

/* Reads the tiers files, and works out all that follows from the settings. This comes last, since
 * [store] and [server] may stand after the policies. */
ration_status config_complete(ration_config *config, ration_error *error);

#endif
