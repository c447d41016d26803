/* Memory for groups. Each thread keeps the last block that it gave back: a group is too large for
 * malloc()'s own cache, and finding room for one would be an eighth of a gateway's work. */
#ifndef RATION_SPARE_H
#define RATION_SPARE_H

#include <stddef.h>

/* As malloc() and free(). */
void *spare_take(size_t size);
void spare_give(void *bytes);

#endif
