/* A parsed policy file, which Python holds as a capsule. */
#pragma once

#include "support.h"

extern PyMethodDef config_functions[];

/* These raise an exception when they return 0, false or NULL. `config` may be NULL. */
int read_config(PyObject *capsule_or_none, void *config);
bool has_policies(const ration_config *config);
const ration_policy *policy_named(const ration_config *config, const char *name);

ration_headers header_style(const ration_config *config);
