/* ration suggest --policy-file. It goes through the requests three times: to choose policies, to
 * find their limits, and to replay the very text that it prints. */
#ifndef CLI_REPLAY_PROPOSAL_H
#define CLI_REPLAY_PROPOSAL_H

#include "replay/traffic.h"

/* Reads the session's logs, and prints the file. Returns an exit status. */
int proposal_print(struct traffic *traffic, const struct session *session);

#endif
