/* What the server says of itself. Only the first runs on a loop. */
#ifndef SERVER_HTTP_REPORTS_H
#define SERVER_HTTP_REPORTS_H

#include "exchange.h"

bool reports_alive(struct exchange *exchange, struct reply *reply);
struct reply reports_ready(struct exchange *exchange);
struct reply reports_metrics(struct exchange *exchange);
struct reply reports_top(struct exchange *exchange);

#endif
