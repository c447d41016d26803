/* Lines on stderr for an operator whose key is not the one that the server counts. They are not
 * errors, since a program may take any key under any policy. */
#ifndef CLI_HINT_H
#define CLI_HINT_H

#include "session.h"

/* Says so if no HTTP request has the key as it was typed, and names the likely one. Returns whether
 * it said anything. */
bool hint_at_key(const struct session *session);

/* The same, or else says which requests get past a block of the key. */
void hint_at_block(const struct session *session);

#endif
