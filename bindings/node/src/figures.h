/* Results cross as rows of a Float64Array that C and lib/result.js both see. To build an object
 * through Node-API would cost several times what the take does. */
#ifndef RATION_NODE_FIGURES_H
#define RATION_NODE_FIGURES_H

#include "values.h"

struct figures {
    double flags, cause, binding, limit, used, remaining;
    double retry_after_ms, reset_in_ms, more_in_ms, waited_ms, delay_ms;
    double each_count; /* so many results follow it, each with its own */
};

/* Exports `figures`, with room for any group's results, and returns it. */
struct figures *figures_export(napi_env env, napi_value exports);

/* Writes a result and, if it has several rules, theirs. Returns the next row. */
struct figures *figures_write(struct figures *rows, const ration_result *result,
                              const ration_result *each, size_t rule_count);
void figures_write_group(struct figures *rows, const ration_group *group);
ration_result figures_read(const struct figures *row);

#endif
