/* Running a group's operations: on this thread, through the queue, or as a batch. */
#ifndef RATION_NODE_ACTIONS_H
#define RATION_NODE_ACTIONS_H

#include "figures.h"

void actions_export(napi_env env, napi_value exports, struct figures *figures);

#endif
