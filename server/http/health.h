/* /healthz and /readyz. They need no token, so they say nothing about the store but how it fails.
 */
#ifndef SERVER_HTTP_HEALTH_H
#define SERVER_HTTP_HEALTH_H

#include "route.h"

route_reader health_alive;
route_answerer health_answer_ready;

#endif
