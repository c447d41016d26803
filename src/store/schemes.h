/* From a URL to its store. */
#ifndef RATION_SCHEMES_H
#define RATION_SCHEMES_H

#include "store/openers.h"

/* Opens the store of the URL's scheme, which rejects every option that is still unread. */
ration_status scheme_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error);

/* Fails unless some store has the scheme. */
ration_status scheme_check(const char *scheme, ration_error *error);

/* Whether the scheme is that of a store on this machine, as a fallback has to be. */
bool scheme_is_local(const char *scheme);
/* Whether the URL's path is one in the file system. */
bool scheme_has_file_path(const char *scheme);

#endif
