/* Who may use /v1, which can unlock any key. */
#ifndef SERVER_HTTP_GUARD_H
#define SERVER_HTTP_GUARD_H

#include "exchange.h"

/* Returns false, with a reply, if the request may not go on to its route. */
bool guard_admits(const struct exchange *exchange, struct reply *reply);

#endif
