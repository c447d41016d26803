/* An open store. lib/store.js closes it only when no job is using it. */
#ifndef RATION_NODE_STORE_H
#define RATION_NODE_STORE_H

#include "values.h"

ration_store *read_store(napi_env env, napi_value value);
void store_export(napi_env env, napi_value exports);

#endif
