/* Mapping a store file, with room for it to grow. */
#ifndef RATION_MAP_H
#define RATION_MAP_H

#include "store/local/table/table.h"

/* Checks the file that the table's owner has open, and gives the table its first view. */
ration_status file_map(struct table *table, const struct stat *file, ration_error *error);

/* Also after a failure of file_map(), or without it. */
void file_unmap(struct table *table);

/* The bytes of the file that are in use. The rest are holes, where it had slots before it grew. */
uint64_t file_size_in_use(const struct view *view);

#endif
