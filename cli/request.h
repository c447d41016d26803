/* Making the session's request from the command line. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "session.h"

/* Reads KEY [RULE...] from the first `operand_count` operands, with the policy and --wait. */
int request_read(struct session *session, size_t operand_count, bool rules_required);

/* What a missing --cost stands for. */
enum cost_purpose {
    TO_COUNT, /* 1 request; each unit needs a cost */
    TO_PEEK,  /* 1 request, and 1 of a unit */
    TO_SETTLE /* requests stay as they are, and a plain cost may be 0; each unit needs a cost */
};

/* Reads each --cost, and refuses one that no rule would count. */
int request_read_costs(struct session *session, enum cost_purpose purpose);

/* Whether the request or its policy has a lease. A script need not know the tier: its take prints a
 * receipt all the same, and release and extend accept that. */
bool request_needs_receipt(const struct session *session);

/* Reads --receipt TEXT, which must be there. */
int request_read_receipt(struct session *session);

/* For the commands that follow a take: reads the request and its receipt. */
int request_read_with_receipt(struct session *session);

#endif
