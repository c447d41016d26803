/* One reading of the policy file. A reload publishes a new one; a request keeps the one that it
 * began with, and the last holder frees it. */
#ifndef SERVER_CORE_LOADED_CONFIG_H
#define SERVER_CORE_LOADED_CONFIG_H

#include "ration.h"

struct loaded_config {
    _Atomic size_t holders;
    ration_config *config;
    const ration_server_settings *settings;
};

/* Makes `config` the current one, and takes it over unless memory runs out. NULL is for the end,
 * once nothing else runs. */
bool loaded_config_publish(ration_config *config);

/* Swaps `*held`, which may be NULL, for the current one. */
void loaded_config_refresh(struct loaded_config **held);

/* NULL is ignored. */
void loaded_config_drop(struct loaded_config *loaded);

#endif
