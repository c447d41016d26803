/* Policy files, and the policies in them. */
#ifndef RATION_NODE_CONFIG_H
#define RATION_NODE_CONFIG_H

#include "values.h"

void config_export(napi_env env, napi_value exports);

#endif
