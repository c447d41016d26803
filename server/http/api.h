/* The routes of /v1 that act on keys: each reader makes a group and its action of the body. */
#ifndef SERVER_HTTP_API_H
#define SERVER_HTTP_API_H

#include "exchange.h"

bool api_read_keys(struct exchange *exchange, struct reply *reply);
bool api_read_take(struct exchange *exchange, struct reply *reply);
bool api_read_give_back(struct exchange *exchange, struct reply *reply);
bool api_read_settle(struct exchange *exchange, struct reply *reply);
bool api_read_lease(struct exchange *exchange, struct reply *reply);
/* These two leave no group if they are to act on a whole policy, or under all of them. */
bool api_read_clear(struct exchange *exchange, struct reply *reply);
bool api_read_block(struct exchange *exchange, struct reply *reply);

struct reply api_answer(struct exchange *exchange);

#endif
