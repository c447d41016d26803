#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "exchange.h"

/* Finds a whole request's route, checks that it may use it, and runs the route's reader. Returns
 * false, with a reply, if there is nothing more to do. */
bool routes_read(struct exchange *exchange, struct reply *reply);

#endif
