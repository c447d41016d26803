/* An open store, with the groups that lib/ has made on it. */
#ifndef RATION_NODE_STORE_H
#define RATION_NODE_STORE_H

#include "values.h"

struct store {
    ration_store *handle;
    /* The last reading of an injected clock. A job's thread cannot call JavaScript for one. */
    _Atomic int64_t now_us;
    ration_group **groups; /* by the slots that lib/ gives them; NULL in a free one */
    size_t slot_count;
    struct queue *queue; /* NULL until it is first needed */
};

ration_store *read_store(napi_env env, napi_value value);
void store_export(napi_env env, napi_value exports);

#endif
