/* Requests with all that they point to, and their results: what a take keeps between its steps. */
#ifndef RATION_NODE_CALL_H
#define RATION_NODE_CALL_H

#include "figures.h"

/* It lives in an ArrayBuffer, followed by its arrays and keys, so it needs no finalizer. */
struct call {
    size_t count;
    ration_request *requests;
    ration_result *results;
    ration_status *statuses; /* of a batch */
    ration_turn turn;
    ration_result result;
    ration_error error;
};

void call_export(napi_env env, napi_value exports, struct figures *figures);

#endif
