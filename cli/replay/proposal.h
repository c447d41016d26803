/* ration suggest --policy-file. It goes through the requests three times: to choose policies, to
 * find their limits, and to replay the very text that it prints. */
#ifndef CLI_REPLAY_PROPOSAL_H
#define CLI_REPLAY_PROPOSAL_H

/* Reads the logs through the open gateway, and prints the file. */
void proposal_print(void);

#endif
