/* The Lua scripts, which the build joins from the files in lua/. */
#ifndef RATION_SCRIPTS_H
#define RATION_SCRIPTS_H

#include "store/redis/link/eval.h"

extern const struct script take_counters_script, take_short_script, take_script, amend_script,
    block_script, clear_script, scan_script, identify_script;

#endif
