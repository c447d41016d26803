/* Who enforces a policy file, and on which store, so that an operator's command can act there.
 *
 * While its handle is open, a program marks a byte of the file's directory, which stands for the
 * file's name, the user and the store. One on its default store also leaves an empty note in
 * /dev/shm, which outlasts a restart, and the time between one PHP worker and the next. */
#ifndef RATION_POLICY_USERS_H
#define RATION_POLICY_USERS_H

#include "store/store.h"

/* store_open(), for a program that enforces the policy file at the real path `file`. */
ration_status store_open_to_enforce(const char *file, const char *text,
                                    const ration_options *options, ration_store **store,
                                    ration_error *error);

/* store_open(), for an operator's command that was not told which store. It opens the one on which
 * the file is enforced, or fails. */
ration_status store_open_to_operate(const char *file, const char *text,
                                    const ration_options *options, ration_store **store,
                                    ration_error *error);

#endif
