/* The Lua scripts, which the build joins from the files in scripts/. */
#ifndef RATION_SCRIPTS_H
#define RATION_SCRIPTS_H

#include "store/redis/link/eval.h"

extern const struct script take_counters_script, take_script, give_back_script, clear_script;

#endif
