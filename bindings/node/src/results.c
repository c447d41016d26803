/* Results cross as rows of doubles, in memory that lib/result.js sees too. To build an object
 * through Node-API would cost several times what the take does. */
#include "addon.h"

#define ROW_LENGTH 16
#define MAX_ROWS (1 + RATION_MAX_REQUESTS * (1 + RATION_MAX_LIMITS))

napi_value new_figures(napi_env env)
{
    void *rows = NULL;
    napi_value memory = NULL;
    napi_create_arraybuffer(env, sizeof(double[MAX_ROWS][ROW_LENGTH]), &rows, &memory);
    napi_set_instance_data(env, rows, NULL, NULL);
    return memory;
}

double *first_row(napi_env env)
{
    void *rows = NULL;
    napi_get_instance_data(env, &rows);
    return rows;
}

/* `each_count` results follow this one, each with its own. Returns the next row. */
static double *write_row(double *row, const ration_result *result, uint8_t binding,
                         size_t each_count)
{
    *row++ = (double)each_count;
    *row++ = result->accepted;
    *row++ = (double)result->limit;
    *row++ = (double)result->used;
    *row++ = (double)result->remaining;
    *row++ = (double)result->retry_after_us;
    *row++ = (double)result->reset_in_us;
    *row++ = (double)result->more_in_us;
    *row++ = (double)result->waited_us;
    *row++ = (double)result->delay_us;
    *row++ = result->blocked;
    *row++ = result->penalized;
    *row++ = result->denied;
    *row++ = result->shadow_refused;
    *row++ = result->degraded;
    *row++ = binding;
    return row;
}

/* One key's result and, if it has several rules, theirs. */
double *write_result(double *row, const ration_result *result, const ration_result *each,
                     size_t rule_count)
{
    size_t each_count = rule_count > 1 ? rule_count : 0;
    row = write_row(row, result, result->binding, each_count);
    for (size_t i = 0; i < each_count; i++)
        row = write_row(row, &each[i], each[i].binding, 0);
    return row;
}

void write_group_result(napi_env env, const ration_group *group)
{
    const ration_member *const *members = group->members;
    const ration_result *result = &group->result;
    if (group->count == 1) {
        write_result(first_row(env), result, members[0]->each, members[0]->rule_count);
        return;
    }
    double *row = write_row(first_row(env), result, result->binding_request, group->count);
    for (size_t i = 0; i < group->count; i++)
        row = write_result(row, &members[i]->result, members[i]->each, members[i]->rule_count);
}

/* As much of a result as its header fields are made from, in the order of writeResult(). */
ration_result read_result(napi_env env, size_t index)
{
    const double *row = first_row(env) + index * ROW_LENGTH;
    return (ration_result){
        .accepted = row[0] != 0,
        .degraded = row[1] != 0,
        .binding = (uint8_t)row[2],
        .limit = (int64_t)row[3],
        .remaining = (int64_t)row[4],
        .retry_after_us = (int64_t)(row[5] * RATION_MILLISECOND),
        .reset_in_us = (int64_t)(row[6] * RATION_MILLISECOND),
        .more_in_us = (int64_t)(row[7] * RATION_MILLISECOND),
    };
}

napi_value new_error(napi_env env, const ration_error *error)
{
    static const ration_error no_memory = {RATION_NO_MEMORY, "out of memory"};
    error = error->status != RATION_OK ? error : &no_memory;
    napi_value result = NULL;
    napi_create_error(env, new_text(env, ration_status_name(error->status)),
                      new_text(env, error->message), &result);
    return result;
}
