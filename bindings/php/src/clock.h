#ifndef PHP_RATION_IN_MEMORY_H
#define PHP_RATION_IN_MEMORY_H

#include "handle.h"

/* Sets now_us from the handle's clock, or throws and returns false. It comes before each call to
 * the library, which reads the time under a lock, where no PHP code may run. */
bool in_memory_read_clock(struct handle *handle);

#endif
