/* A key is used as it is typed, which may not be as HTTP requests have it. */
#ifndef CLI_HINT_H
#define CLI_HINT_H

#include "session.h"

/* Says so on stderr of the session's request, if there is reason to, and then returns true. */
bool hint_at_key(void);

#endif
