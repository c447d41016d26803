/* Opening and closing a store, with the URL options that every store has. */
#ifndef RATION_STORE_OPEN_H
#define RATION_STORE_OPEN_H

#include "store/openers.h"

#include <sys/types.h>

/* "error", "accept", "refuse" and "local", from RATION_ON_FAILURE_ERROR on, and then NULL. */
extern const char *const failure_policy_words[];

/* Takes the URL apart, and sets its `traits`. It fails unless some store has the scheme. */
ration_status store_url_parse(const char *text, struct url *url, ration_error *error);

/* The `given` options are valid. The fallback is checked and noted, but not opened. */
ration_status store_open(const char *text, const ration_options *given, ration_store **store,
                         ration_error *error);

/* Finds whatever store_open() would reject without reaching the store or its fallback. */
ration_status store_url_check(const char *text, ration_error *error);

/* The last step of store_open(), for a store that was made some other way. On failure it closes
 * `opened`, and otherwise puts it in `*store`. */
ration_status store_adopt(ration_store *opened, const ration_options *options, ration_store **store,
                          ration_error *error);

/* Whether the URL is that of the default store: file: with no path. */
bool store_url_is_default(const char *text);

/* Whose default store the options ask for. */
uid_t options_user(const ration_options *options);

/* Closes its fallback too. NULL is ignored. */
void store_close(ration_store *store);

#endif
