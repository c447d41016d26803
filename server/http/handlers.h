/* The table of routes, and what it is made of. */
#ifndef SERVER_HTTP_HANDLERS_H
#define SERVER_HTTP_HANDLERS_H

#include "exchange.h"

#define AUTH_PATH "/auth"
#define ENVOY_PATH "/envoy"

/* routes.c: finds a whole request's route, checks that it may use it, and runs its reader. */
void routes_read(struct exchange *exchange);

/* auth.c, for gateways: /auth, /auth/POLICY, and /envoy before the visitor's own target. */
void auth_read(struct exchange *exchange);
void auth_answer(struct exchange *exchange);
void envoy_read(struct exchange *exchange);
void envoy_answer(struct exchange *exchange);

/* guard.c: makes a reply if the request may not use /v1, which can unlock any key. */
void guard_check(struct exchange *exchange);

/* api.c: the routes of /v1 that act on keys. */
void api_read(struct exchange *exchange);
void api_answer(struct exchange *exchange);

/* admin.c: those for operators. */
void admin_blocks(struct exchange *exchange);
void admin_tier(struct exchange *exchange);
void admin_tiers(struct exchange *exchange);
void admin_status(struct exchange *exchange);
void admin_explain(struct exchange *exchange);
void admin_stats(struct exchange *exchange);
void admin_resize(struct exchange *exchange);

/* reports.c: what the server says of itself. */
void reports_alive(struct exchange *exchange);
void reports_ready(struct exchange *exchange);
void reports_metrics(struct exchange *exchange);
void reports_top(struct exchange *exchange);

#endif
