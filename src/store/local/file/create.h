#ifndef RATION_CREATE_H
#define RATION_CREATE_H

#include "ration.h"
#include "store/local/table/layout.h"

#include <sys/types.h>

/* Makes sure that there is a file at `path`. It appears whole or not at all, with all its space
 * allocated, and never replaces one that another process put there first. */
ration_status file_create(const char *path, const struct file_header *header, mode_t mode,
                          int64_t timeout_us, ration_error *error);

#endif
