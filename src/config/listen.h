/* The `listen` setting: HOST:PORT or unix:PATH. */
#ifndef RATION_CONFIG_LISTEN_H
#define RATION_CONFIG_LISTEN_H

#include "config/config.h"
#include "config/lines.h"

ration_status listen_read(struct value value, ration_config *config, ration_error *error);

/* Whether only this machine can connect there. A host's name is looked up, as the server will. */
ration_status listen_is_local(const char *listen, bool *local, ration_error *error);

#endif
