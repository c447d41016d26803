#ifndef RATION_ATTACH_H
#define RATION_ATTACH_H

#include "store/local/table/table.h"

#include <sys/stat.h>

/* Opens the table on the file that its owner has started on. It converts one of an older format,
 * and takes one into use that is new, was copied, or was last opened before a reboot. */
ration_status file_attach(struct table *table, const struct stat *file, ration_error *error);

#endif
