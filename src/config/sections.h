/* Which section each setting belongs to, and that none is unknown, repeated or missing. */
#ifndef RATION_CONFIG_SECTIONS_H
#define RATION_CONFIG_SECTIONS_H

#include "config/config.h"

/* Fills `config` from `text`, which it must own. After a fault, `*line` is its line, or 0 if it
 * lies in the file as a whole. */
ration_status sections_read_text(ration_config *config, char *text, int *line, ration_error *error);

/* The same from settings that are made in code. A message names the section itself. */
ration_status sections_read_settings(ration_config *config, const ration_setting *given,
                                     size_t count, ration_error *error);

#endif
