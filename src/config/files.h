/* The files that a configuration is read from: the policy file, and those that it names. */
#ifndef RATION_CONFIG_FILES_H
#define RATION_CONFIG_FILES_H

#include "config/config.h"

/* Reads a whole text file of up to `max_mib` MiB into memory that the config owns, and keeps `path`
 * for ration_config_is_stale(). `what` names the file in a message. After a failure `errno` is
 * EACCES only if this user may not read the file. */
ration_status file_read(ration_config *config, const char *what, const char *path, size_t max_mib,
                        char **text, ration_error *error);

/* What file_read() asks of a file's contents. */
ration_status text_check(const char *text, size_t len, size_t max_mib, ration_error *error);

/* Makes `*path` absolute, if it is not. */
ration_status path_anchor(ration_config *config, const char **path, ration_error *error);

#endif
