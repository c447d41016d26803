/* The key that a command is about: its first operand, or what --client makes. */
#ifndef CLI_KEY_H
#define CLI_KEY_H

#include "session.h"

/* How many of the operands are the key: 0 with --client, else 1. */
static inline size_t key_operand_count(const struct session *session)
{
    return session_option(session, OPTION_CLIENT) == NULL;
}

/* Points the request at the key. The policy and the rules have been read. With --client, the
 * request gets the tier that the client has, unless --tier names one. */
int key_read(struct session *session);

/* Leaves `*address` alone if --client was not given. */
int key_read_client(struct session *session, ration_address *address);

/* Whether an address alone makes a key of the policy. A request without the header or parameter
 * that a policy asks for counts under its address. */
bool key_comes_from_address(const ration_policy *policy);

/* What the server would do under the policy with a request that has at most this one header. */
ration_status key_match(const struct session *session, ration_address address,
                        const ration_header *header, ration_match **match, ration_error *error);

/* Says on stderr that the policy exempts the client. */
void key_note_exempt(const ration_policy *policy);

#endif
