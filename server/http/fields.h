/* The header fields that tell a client where it stands. */
#ifndef CLI_SERVE_FIELDS_H
#define CLI_SERVE_FIELDS_H

#include "exchange.h"

/* The value of RateLimit-Policy, for the caller to free; NULL without memory. */
char *fields_quotas(const ration_policy *policy);

/* Describes the result of a take or a peek. A NULL response passes through. */
struct MHD_Response *fields_add(struct MHD_Response *response, const struct exchange *exchange);

#endif
