/* The arguments of a request to /v1: the members of a POST's body, or a GET's parameters. A member
 * that is null is as if missing. One that is bad makes the exchange's reply, and what is returned
 * for it is then of no use. */
#ifndef SERVER_HTTP_MEMBERS_H
#define SERVER_HTTP_MEMBERS_H

#include "exchange.h"

/* Sets the exchange's `members`, and checks that the route has them all. */
void members_read(struct exchange *exchange);
/* `where` names the object in the message, and `names` is "a, b". */
void members_check(struct exchange *exchange, json_t *object, const char *where, const char *names);

/* NULL unless it is a string without a NUL. */
const char *whole_text(const json_t *value);
/* -1 unless it is a whole number from 0 to 10^15. */
int64_t whole_number(const json_t *value);

/* For one that is missing, these are NULL, false or -1. */
json_t *member(const json_t *object, const char *name);
const char *member_text(struct exchange *exchange, const json_t *object, const char *name);
int64_t member_count(struct exchange *exchange, const json_t *object, const char *name,
                     int64_t least);
const ration_policy *member_policy(struct exchange *exchange, const json_t *object);
bool member_client(struct exchange *exchange, const json_t *object, ration_address *address);

/* These have to be there: "duration", and a "policy" with a "key" or a "client". */
int64_t member_duration(struct exchange *exchange);
ration_request member_request(struct exchange *exchange, const json_t *object,
                              ration_address *client);

#endif
