/* The command that `ration run` is given, called the program here. `words` end in NULL. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "session.h"
#include "signals.h"

/* Replaces ration by the program. It returns only if that fails, with the status of a shell. */
int program_become(char **words);

/* Runs the program as a child, keeps the lease of the session's receipt for as long as it runs, and
 * releases it. The held signals are passed on. Returns the program's exit status, or dies of the
 * signal that it died of. */
int program_run_under_lease(struct session *session, struct signals *signals, char **words);

#endif
