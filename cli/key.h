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

/* If the request's key looks like something that its policy would make another key of, such as an
 * IPv6 address, says so on stderr. */
void key_hint(const struct session *session);

#endif
