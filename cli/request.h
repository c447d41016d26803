/* Making the session's request from the command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "session.h"

/* Reads KEY [RULE...] from the first `operand_count` operands, with the policy and --wait. */
int request_read(struct session *session, size_t operand_count, bool rules_required);

/* Reads each --cost. Without a plain one, rules that count requests get `usual_cost`: 1, or
 * RATION_UNCHANGED in a settle, where a plain cost may also be 0. */
int request_read_costs(struct session *session, int64_t usual_cost);

/* Whether the policy has a lease, but the request's tier has none. A script need not know the
 * tier: its take prints a receipt all the same, and release and extend accept that. */
bool request_lease_is_waived(const struct session *session);

/* Reads --receipt TEXT, which must be there. */
int request_read_receipt(struct session *session);

/* For the commands that follow a take: reads the request and its receipt. */
int request_read_with_receipt(struct session *session);

#endif
