/* /auth and /auth/POLICY, for gateways. They pass a refusal on to the public, so no answer here may
 * name the store, the file or a policy that does not apply. */
#ifndef SERVER_HTTP_AUTH_H
#define SERVER_HTTP_AUTH_H

#include "route.h"

#define AUTH_POLICY_PREFIX "/auth/"

route_reader auth_read;
route_answerer auth_answer;

#endif
