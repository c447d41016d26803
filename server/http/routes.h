/* The routes. Each is called once, with the whole request read. */
#ifndef CLI_SERVE_ROUTES_H
#define CLI_SERVE_ROUTES_H

#include "exchange.h"

enum MHD_Result auth_serve(struct exchange *exchange, const char *policy_name);
enum MHD_Result api_serve(struct exchange *exchange, enum operation operation);
enum MHD_Result metrics_serve(struct exchange *exchange);

#endif
