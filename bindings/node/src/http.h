/* From an HTTP request to its client and its policies. */
#ifndef RATION_NODE_HTTP_H
#define RATION_NODE_HTTP_H

#include "values.h"

void http_export(napi_env env, napi_value exports);

#endif
