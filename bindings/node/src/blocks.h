/* Jobs that block a key, unblock it and list the blocks. */
#ifndef RATION_NODE_BLOCKS_H
#define RATION_NODE_BLOCKS_H

#include "values.h"

void blocks_export(napi_env env, napi_value exports);

#endif
