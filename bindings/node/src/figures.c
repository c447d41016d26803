#include "figures.h"

enum { ACCEPTED = 1, DEGRADED = 2, SHADOW_REFUSED = 4, BLOCKED = 8, PENALIZED = 16, DENIED = 32 };

struct figures *figures_export(napi_env env, napi_value exports)
{
    size_t size = (1 + RATION_MAX_LIMITS) * sizeof(struct figures);
    void *rows;
    napi_value memory;
    napi_value array;
    if (napi_create_arraybuffer(env, size, &rows, &memory) != napi_ok ||
        napi_create_typedarray(env, napi_float64_array, size / sizeof(double), memory, 0, &array) !=
            napi_ok)
        return NULL;
    set_property(env, exports, "figures", array);
    return rows;
}

static struct figures row_of(const ration_result *result)
{
    return (struct figures){
        .flags = result->accepted * ACCEPTED + result->degraded * DEGRADED +
                 result->shadow_refused * SHADOW_REFUSED + result->blocked * BLOCKED +
                 result->penalized * PENALIZED + result->denied * DENIED,
        .cause = result->cause,
        .binding = result->binding,
        .binding_request = result->binding_request,
        .limit = (double)result->limit,
        .used = (double)result->used,
        .remaining = (double)result->remaining,
        .retry_after_ms = (double)ration_milliseconds(result->retry_after_us),
        .reset_in_ms = (double)ration_milliseconds(result->reset_in_us),
        .more_in_ms = (double)ration_milliseconds(result->more_in_us),
        .waited_ms = (double)ration_milliseconds(result->waited_us),
        .delay_ms = (double)ration_milliseconds(result->delay_us),
    };
}

void figures_write(struct figures *rows, const ration_result *result, const ration_request *request)
{
    rows[0] = row_of(result);
    if (request != NULL && request->each != NULL)
        for (size_t i = 0; i < ration_request_rule_count(request); i++)
            rows[1 + i] = row_of(&request->each[i]);
}

ration_result figures_read(const struct figures *row)
{
    unsigned flags = (unsigned)row->flags;
    return (ration_result){
        .accepted = flags & ACCEPTED,
        .degraded = flags & DEGRADED,
        .shadow_refused = flags & SHADOW_REFUSED,
        .blocked = flags & BLOCKED,
        .denied = flags & DENIED,
        .cause = (ration_status)row->cause,
        .binding = (uint8_t)row->binding,
        .binding_request = (uint8_t)row->binding_request,
        .limit = (int64_t)row->limit,
        .used = (int64_t)row->used,
        .remaining = (int64_t)row->remaining,
        .retry_after_us = (int64_t)(row->retry_after_ms * RATION_MILLISECOND),
        .reset_in_us = (int64_t)(row->reset_in_ms * RATION_MILLISECOND),
        .more_in_us = (int64_t)(row->more_in_ms * RATION_MILLISECOND),
    };
}
