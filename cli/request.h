/* From the command line to the session's request and action, and on to its group. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "session.h"

/* How many of the operands are the key: 0 with --client, else 1. */
size_t key_operand_count(void);

/* Points the request at the first operand, or at --client. The policy and the rules are read. */
void request_read_key(void);

/* Reads KEY [RULE...] from the first `operand_count` operands, with the policy, and makes an action
 * of `operation` with --cost, --wait, --force and --receipt. */
void request_read(ration_operation operation, size_t operand_count, bool rules_required);

/* Reads --client and each --header. */
ration_http_request request_read_http(void);

/* Runs the action on the open store. What came of it is in the session's group. */
void request_run(void);

/* Opens the caller's own store, creating it only for a take that makes sense, and runs that. A held
 * signal that comes while it waits gives its turn back, and ends ration. */
void request_take(void);

/* If no HTTP request would have the request's key, says so on stderr and returns true: hint.c. */
bool hint_at_key(void);

#endif
