/* The server's token, from `token` or from `token_file`. */
#ifndef RATION_CONFIG_TOKEN_H
#define RATION_CONFIG_TOKEN_H

#include "config/config.h"

/* Keeps `token`. */
ration_status token_set(ration_config *config, const char *token, ration_error *error);

/* Reads the config's `token_file`. Applications share the policy file with the server, and the
 * token is often kept from them on purpose. So a file that this user may not read is a fault only
 * to ration_config_check(), and meanwhile the token is one that nobody knows. */
ration_status token_load(ration_config *config, ration_error *error);

#endif
