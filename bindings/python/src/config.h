/* A ration_config, as a capsule that frees it. ration/_config.py gives it a class. */
#pragma once

#include "support.h"

extern PyMethodDef config_functions[];

/* NULL, with an exception set, for any other object. */
const ration_config *config_of(PyObject *capsule);
