/* Settings that only the text of a policy file shows. */
#ifndef CLI_REPLAY_SETTING_H
#define CLI_REPLAY_SETTING_H

#include "ration.h"

#include <stdio.h>

/* Whether any pattern has a query. */
bool setting_has_query(const ration_config *config);

/* Copies the line of a setting of [server], such as "trusted_proxies". */
void setting_copy(const ration_config *config, const char *name, FILE *out);

#endif
