/* Which route a request takes. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "route.h"

/* Finds the route of a whole request, checks that it may take it, and has the route read it.
 * Returns false, with a reply, if there is no task to run. */
bool routes_read(struct connection *connection, const char *method, const char *target,
                 struct reply *reply);

#endif
