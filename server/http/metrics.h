/* /metrics, in Prometheus's text format. */
#ifndef SERVER_HTTP_METRICS_H
#define SERVER_HTTP_METRICS_H

#include "route.h"

route_answerer metrics_answer;

#endif
