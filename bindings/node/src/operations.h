/* What a store is asked about requests: on the loop, or in a job. */
#ifndef RATION_NODE_OPERATIONS_H
#define RATION_NODE_OPERATIONS_H

#include "figures.h"

void operations_export(napi_env env, napi_value exports, struct figures *figures);

#endif
