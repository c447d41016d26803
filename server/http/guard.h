/* Who may use /v1, which can unlock any key. */
#ifndef CLI_SERVE_GUARD_H
#define CLI_SERVE_GUARD_H

#include "exchange.h"

/* Returns what refuses the request, or NULL if it may go on. */
responder *guard_objection(const struct exchange *exchange);

#endif
