/* From an HTTP request to its client and its group, and from results to header fields. */
#ifndef RATION_NODE_HTTP_H
#define RATION_NODE_HTTP_H

#include "figures.h"

void http_export(napi_env env, napi_value exports, struct figures *figures);

#endif
