/* The store of a user who names none: a file on disk, else /dev/shm/ration-UID.
 *
 * Processes of one user see different disks, through a sandbox or at different times, but they do
 * share /dev/shm. So ration-UID there is either the store or a link to it, and a process that
 * cannot follow the link fails. ration-UID.lock is held while a process chooses, and each handle
 * locks the byte of it that stands for its file. */
#ifndef RATION_DEFAULT_STORE_H
#define RATION_DEFAULT_STORE_H

#include "store/openers.h"

#include <sys/types.h>

#define SHARED_MEMORY "/dev/shm"

/* Opens `url`, a file: with no path. Only root can do so for a `user` other than itself. */
ration_status default_open(struct url *url, enum opening opening, uid_t user, ration_store **store,
                           ration_error *error);

/* The same number for handles that share their counts, in any process, however a file's path is
 * written. Take it just after opening. */
uint64_t store_fingerprint(const ration_store *store);

#endif
