#ifndef RATION_RANDOM_H
#define RATION_RANDOM_H

#include "ration.h"

/* Fills `words` with numbers that no other thread or process can guess or will draw. Only the first
 * call in a process asks the kernel. Not to be called between fork_lock() and fork_unlock(). */
ration_status random_draw(uint64_t words[2], ration_error *error);

#endif
