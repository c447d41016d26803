#ifndef RATION_CONVERT_H
#define RATION_CONVERT_H

#include "store/local/table/table.h"

/* Converts a file of format 1 or 2, unless another process does so first. The table's owner has
 * started on it, and the table is not mapped.
 *
 * The new parts are built behind the old ones, which are only read, and one write of the header
 * then makes them the store. So a kill leaves the file in one format or the other, and it keeps its
 * name, owner and mode. Its states are marked ID_FORMER, for former.h. */
ration_status file_convert(struct table *table, ration_error *error);

#endif
