/* From the command line to the session's request and action, and on to what the library makes of
 * them. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "session.h"
#include "signals.h"

/* How many of the operands are the key: 0 with --client, else 1. */
static inline size_t key_operand_count(const struct session *session)
{
    return session_option(session, OPTION_CLIENT) == NULL;
}

/* Points the request at the first operand, or at --client. The policy and the rules have been read.
 */
int request_read_key(struct session *session);

/* Reads KEY [RULE...] from the first `operand_count` operands, with the policy, and makes an action
 * of `operation` with --cost, --wait, --force and --receipt. */
int request_read(struct session *session, ration_operation operation, size_t operand_count,
                 bool rules_required);

/* For block and unblock: reads the key and its policy, which a network can do without. */
int request_read_blocked(struct session *session);

/* Reads --client and each --header. The client is 192.0.2.1 unless it is named. */
int request_read_http(struct session *session, ration_http_request *request);

/* Runs the action on the open store. What came of it is in the session's group. */
int request_run(struct session *session);

/* Opens the caller's own store, creating it only for a take that makes sense, and runs that. A held
 * signal that comes while it waits gives its turn back, and ends ration. */
int request_take(struct session *session, const struct signals *signals);

/* All of a command that follows a take by its receipt, but for the answer. */
int request_amend(struct session *session, ration_operation operation);

/* The exit status for the group's last operation. */
int request_status(const struct session *session);

#endif
