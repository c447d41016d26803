/* The routes for gateways: /auth, /auth/POLICY, and /envoy/ before the visitor's own target. */
#ifndef SERVER_HTTP_AUTH_H
#define SERVER_HTTP_AUTH_H

#include "exchange.h"

#define AUTH_PATH "/auth"
#define ENVOY_PATH "/envoy"

bool auth_read(struct exchange *exchange, struct reply *reply);
struct reply auth_answer(struct exchange *exchange);

#endif
