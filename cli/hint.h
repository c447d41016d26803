/* A key is used as it is typed, which may not be as HTTP requests have it. These say so on stderr.
 */
#ifndef CLI_HINT_H
#define CLI_HINT_H

#include "session.h"

/* True if it had anything to say about the session's request. */
bool hint_at_key(const struct session *session);

/* The same, and why a block of that key may let requests through. */
void hint_at_block(const struct session *session);

/* Names a policy that still refuses the key after an unblock, and the way out. */
void hint_at_refusal(const struct session *session);

#endif
