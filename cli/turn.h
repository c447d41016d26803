#ifndef CLI_TURN_H
#define CLI_TURN_H

#include "session.h"
#include "signals.h"

/* Takes the session's request, and waits for as long as it allows. One of the held signals ends the
 * wait, and ends ration once the place in the queue has been given back. */
int turn_take(struct session *session, const struct signals *signals, ration_result *result);

#endif
