#ifndef RATION_CONFIG_SECTIONS_H
#define RATION_CONFIG_SECTIONS_H

#include "config/config.h"

/* Fills `config` from its text. `directory` is the file's, or NULL if it has none. After a fault,
 * `*line` is its line, or 0 if it lies in the file as a whole. */
ration_status sections_read(ration_config *config, const char *directory, int *line,
                            ration_error *error);

#endif
