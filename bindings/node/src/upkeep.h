/* Jobs that look after a whole store. */
#ifndef RATION_NODE_UPKEEP_H
#define RATION_NODE_UPKEEP_H

#include "values.h"

void upkeep_export(napi_env env, napi_value exports);

#endif
