/* One reading of the policy file, with a meter for each policy. A reload publishes a new one; a
 * request keeps the one that it began with, and the last holder frees it. */
#ifndef SERVER_CORE_LOADED_CONFIG_H
#define SERVER_CORE_LOADED_CONFIG_H

#include "meter.h"

struct loaded_config {
    _Atomic size_t holders;
    ration_config *config;
    const ration_server_settings *settings;
    size_t policy_count;
    const ration_policy **policies; /* in the order of the file, as are the meters */
    struct meter **meters;
};

/* Takes over `config`, even when it fails for lack of memory, and continues the meters of the
 * current one. The caller holds the result. For the thread that publishes. */
struct loaded_config *loaded_config_make(ration_config *config, size_t worker_count);

/* Makes it the current one; NULL once nothing else runs. */
void loaded_config_publish(struct loaded_config *loaded);

/* Swaps `*held`, which may be NULL, for the current one. */
void loaded_config_refresh(struct loaded_config **held);

/* NULL is ignored. */
void loaded_config_drop(struct loaded_config *loaded);

#endif
