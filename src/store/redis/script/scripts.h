/* The Lua scripts, which the build joins from the files in lua/. */
#ifndef RATION_SCRIPTS_H
#define RATION_SCRIPTS_H

#include "store/redis/link/eval.h"

extern const struct script jobs_script, move_script, orders_script, scan_script, identify_script;

#endif
