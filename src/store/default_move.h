/* Moving a default store from /dev/shm to a disk, safe against a kill at any step:
 *
 * 1. It is copied to PATH.draft, which becomes PATH.incoming when it is whole.
 * 2. A link to PATH replaces the original. Until this step the original is the store.
 * 3. PATH.incoming becomes PATH.
 *
 * The caller holds the lock on the user's choice of store. */
#ifndef RATION_DEFAULT_MOVE_H
#define RATION_DEFAULT_MOVE_H

#include <stdbool.h>

/* Steps 1 and 2. False, with the original in place, if a process has it open or a step fails. */
bool move_begin(const char *original, const char *path);

/* Step 3, for when the original is gone. False if there was nothing to finish. */
bool move_finish(const char *path);

#endif
