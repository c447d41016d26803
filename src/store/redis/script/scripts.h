/* The Lua scripts, which the build joins from the files in scripts/. */
#ifndef RATION_SCRIPTS_H
#define RATION_SCRIPTS_H

#include <stddef.h>

struct script {
    const char *sha1;
    const char *source;
    size_t source_len;
};

extern const struct script take_counters_script, take_script, give_back_script, clear_script;

#endif
