/* The [store] section's URL. */
#ifndef RATION_CONFIG_STORE_URL_H
#define RATION_CONFIG_STORE_URL_H

#include "config/config.h"

/* Sets the config's URL, with each relative path made absolute, and the same without its secrets.
 * The store's own options are left to ration_config_check(): a program that opens another store
 * can use the policies whatever those say. */
ration_status store_url_read(const char *text, ration_config *config, ration_error *error);

#endif
