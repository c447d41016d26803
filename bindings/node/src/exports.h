/* The parts of the addon that only lib/ calls. */
#ifndef RATION_NODE_EXPORTS_H
#define RATION_NODE_EXPORTS_H

#include "figures.h"

void actions_export(napi_env env, napi_value exports, struct figures *figures);
void chores_export(napi_env env, napi_value exports);
void config_export(napi_env env, napi_value exports);
void http_export(napi_env env, napi_value exports, struct figures *figures);

#endif
