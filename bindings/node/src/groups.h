/* Making groups, and reading what they came to. A group is named by its store and its slot. */
#ifndef RATION_NODE_GROUPS_H
#define RATION_NODE_GROUPS_H

#include "figures.h"

/* NULL once it is freed or the store is closed. */
ration_group *read_group(napi_env env, napi_value store, napi_value slot);
/* Puts a group in the slot that the first two arguments name, or frees it and throws. */
void keep_group(napi_env env, const struct arguments *arguments, ration_group *group);

void groups_export(napi_env env, napi_value exports, struct figures *figures);

#endif
