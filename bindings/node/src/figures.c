#include "figures.h"

enum { ACCEPTED = 1, DEGRADED = 2, SHADOW_REFUSED = 4, BLOCKED = 8, PENALIZED = 16, DENIED = 32 };

struct figures *figures_export(napi_env env, napi_value exports)
{
    size_t size = (1 + RATION_MAX_REQUESTS * (1 + RATION_MAX_LIMITS)) * sizeof(struct figures);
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

struct figures *figures_write(struct figures *rows, const ration_result *result,
                              const ration_result *each, size_t rule_count)
{
    size_t count = rule_count > 1 ? rule_count : 0;
    rows[0] = row_of(result);
    rows[0].each_count = (double)count;
    for (size_t i = 0; i < count; i++)
        rows[1 + i] = row_of(&each[i]);
    return rows + 1 + count;
}

void figures_write_group(struct figures *rows, const ration_group *group)
{
    const ration_member *const *members = group->members;
    if (group->count == 1) {
        figures_write(rows, &group->result, members[0]->each, members[0]->rule_count);
        return;
    }
    *rows = row_of(&group->result);
    rows->binding = group->result.binding_request;
    rows->each_count = (double)group->count;
    rows++;
    for (size_t i = 0; i < group->count; i++)
        rows = figures_write(rows, &members[i]->result, members[i]->each, members[i]->rule_count);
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
        .limit = (int64_t)row->limit,
        .used = (int64_t)row->used,
        .remaining = (int64_t)row->remaining,
        .retry_after_us = (int64_t)(row->retry_after_ms * RATION_MILLISECOND),
        .reset_in_us = (int64_t)(row->reset_in_ms * RATION_MILLISECOND),
        .more_in_us = (int64_t)(row->more_in_ms * RATION_MILLISECOND),
    };
}
