/* The [store] section's URL. */
#ifndef RATION_CONFIG_STORE_URL_H
#define RATION_CONFIG_STORE_URL_H

#include "ration.h"

/* Checks `text` as far as that is possible without opening the store. `*resolved` gets it with each
 * relative path put under `directory`, and `*masked` the same without its secrets. The caller frees
 * both, after a failure too. */
ration_status store_url_read(const char *text, const char *directory, char **resolved,
                             char **masked, ration_error *error);

#endif
