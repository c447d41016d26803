/* Results cross as rows of a Float64Array that C and lib/result.js both see. To build an object
 * through Node-API would cost several times what the take does. */
#ifndef RATION_NODE_FIGURES_H
#define RATION_NODE_FIGURES_H

#include "values.h"

struct figures {
    double flags, cause, binding, binding_request, limit, used, remaining;
    double retry_after_ms, reset_in_ms, more_in_ms, waited_ms, delay_ms;
};

/* Exports `figures`, with a row for a result and one for each of its rules, and returns it. */
struct figures *figures_export(napi_env env, napi_value exports);

/* `request` may be NULL. If it has results for its rules, they follow in the next rows. */
void figures_write(struct figures *rows, const ration_result *result,
                   const ration_request *request);
ration_result figures_read(const struct figures *row);

#endif
