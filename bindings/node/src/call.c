#include "call.h"

#include <string.h>

#include "terms.h"

/* What one request points to, but for its key. */
struct room {
    ration_limit limits[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    int64_t costs[RATION_MAX_LIMITS];
    ration_receipt receipt;
};

/* Reads {cost, costs, waitUs, force, receipt}. A receipt is true for a take to write one. */
static bool read_options(napi_env env, napi_value options, ration_request *request,
                         struct room *room)
{
    request->cost = read_integer(env, property(env, options, "cost"));
    request->flags = read_bool(env, property(env, options, "force")) ? RATION_FORCE : 0;
    if (ration_request_rule_count(request) > 1)
        request->each = room->each;

    napi_value wait_us = property(env, options, "waitUs");
    if (is_given(env, wait_us))
        request->wait_us = read_integer(env, wait_us);

    napi_value costs = property(env, options, "costs");
    if (is_given(env, costs)) {
        request->costs = room->costs;
        for (size_t i = 0; i < ration_request_rule_count(request); i++)
            room->costs[i] = read_integer(env, element(env, costs, i));
    }

    napi_value receipt = property(env, options, "receipt");
    if (is_given(env, receipt))
        request->receipt = &room->receipt;
    const char *text = read_bytes(env, receipt, NULL);
    ration_error error;
    return text == NULL ||
           succeeded(env, ration_receipt_parse(text, &room->receipt, &error), &error);
}

/* newCall([{terms, key, ...options}]) */
static napi_value new_call(napi_env env, napi_callback_info info)
{
    napi_value parts = arguments_of(env, info).at[0];
    size_t count = length_of(env, parts);
    char key[KEY_SIZE];
    size_t keys_len = 0;
    for (size_t i = 0; i < count; i++)
        keys_len += read_key(env, property(env, element(env, parts, i), "key"), key);

    size_t size = sizeof(struct call) + keys_len +
                  count * (sizeof(ration_request) + sizeof(ration_result) + sizeof(struct room) +
                           sizeof(ration_status));
    void *data;
    napi_value memory;
    if (napi_create_arraybuffer(env, size, &data, &memory) != napi_ok)
        return NULL;
    struct call *call = data;
    call->count = count;
    call->requests = (ration_request *)(call + 1);
    call->results = (ration_result *)(call->requests + count);
    struct room *rooms = (struct room *)(call->results + count);
    call->statuses = (ration_status *)(rooms + count);
    char *keys = (char *)(call->statuses + count);

    for (size_t i = 0; i < count; i++) {
        napi_value part = element(env, parts, i);
        const struct terms *terms = read_terms(env, property(env, part, "terms"));
        size_t len = read_key(env, property(env, part, "key"), key);
        if (terms == NULL || len > keys_len)
            return NULL;
        call->requests[i] = terms_request(terms, memcpy(keys, key, len), len, rooms[i].limits);
        keys += len;
        keys_len -= len;
        if (!read_options(env, part, &call->requests[i], &rooms[i]))
            return NULL;
    }
    set_property(env, memory, "parts", parts); /* which keeps their policies alive */
    return memory;
}

/* writeFigures(call, index): those of one request, or without an index those of the whole. Returns
 * the message of the failure behind them, if any. */
static napi_value write_figures(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct call *call = read_memory(env, arguments.at[0]);
    const ration_result *result = &call->result;
    const ration_request *request = call->count == 1 ? call->requests : NULL;
    if (is_given(env, arguments.at[1])) {
        int64_t index = read_integer(env, arguments.at[1]);
        result = &call->results[index];
        request = &call->requests[index];
    }
    figures_write(arguments.data, result, request);
    return result->cause != RATION_OK ? new_text(env, call->error.message) : NULL;
}

/* receipt(call, index) */
static napi_value receipt_text(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct call *call = read_memory(env, arguments.at[0]);
    const ration_receipt *receipt = call->requests[read_integer(env, arguments.at[1])].receipt;
    char text[RATION_TEXT_SIZE];
    return receipt != NULL ? new_text(env, ration_receipt_format(receipt, text)) : NULL;
}

struct fields {
    napi_env env;
    napi_value object;
};

static void add_field(void *context, const char *name, const char *value)
{
    struct fields *fields = context;
    set_property(fields->env, fields->object, name, new_text(fields->env, value));
}

/* headers(call, config): for the result in the first row of the figures. */
static napi_value headers(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct call *call = read_memory(env, arguments.at[0]);
    const ration_config *config = read_external(env, arguments.at[1]);
    ration_headers style =
        config != NULL ? ration_config_server(config)->headers : RATION_HEADERS_IETF_11;
    ration_result result = figures_read(arguments.data);
    struct fields fields = {env, new_object(env)};
    ration_response_headers(style, call->requests, call->count, &result, add_field, &fields);
    return fields.object;
}

void call_export(napi_env env, napi_value exports, struct figures *figures)
{
    export_function(env, exports, "newCall", new_call, NULL);
    export_function(env, exports, "writeFigures", write_figures, figures);
    export_function(env, exports, "receipt", receipt_text, NULL);
    export_function(env, exports, "headers", headers, figures);
}
