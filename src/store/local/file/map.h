/* Mapping a store file. A process maps far more than the file has, so growth moves nothing in its
 * memory. */
#ifndef RATION_MAP_H
#define RATION_MAP_H

#include "store/local/table/table.h"

/* Maps the file that the table's owner has open. `header` is a checked copy of its header. */
ration_status file_map(struct table *table, const struct file_header *header, ration_error *error);

/* Also after a failure of file_map(), or without it. */
void file_unmap(struct table *table);

#endif
