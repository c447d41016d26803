#ifndef RATION_ATTACH_H
#define RATION_ATTACH_H

#include "store/local/table/table.h"

#include <sys/stat.h>

/* The last step in opening a file: sets the table's clock, and first takes the file into use if it
 * is new, was copied, or was last opened before a reboot. */
ration_status file_attach(struct table *table, const struct stat *file, ration_error *error);

#endif
