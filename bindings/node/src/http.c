#include "http.h"

#include <stdlib.h>

#include "terms.h"

static bool read_address(napi_env env, napi_value bytes, ration_address *address)
{
    size_t len = 0;
    const char *text = read_bytes(env, bytes, &len);
    ration_error error;
    return succeeded(env, ration_address_parse(len > 0 ? text : "", len, address, &error), &error);
}

/* clientKey(config, peer, forwardedFor, ipv6Prefix) */
static napi_value client_key(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    ration_address peer;
    if (!read_address(env, arguments.at[1], &peer))
        return NULL;
    size_t len = 0;
    const char *forwarded_for = read_bytes(env, arguments.at[2], &len);
    ration_address client =
        ration_address_client(read_external(env, arguments.at[0]), &peer, forwarded_for, len);
    char key[RATION_TEXT_SIZE];
    ration_address_key(&client, (int)read_integer(env, arguments.at[3]), key);
    return new_text(env, key);
}

static void finalize(napi_env env, void *data, void *hint)
{
    ration_match_free(data);
}

/* A policy lives in the config or in the match, so the terms keep both. */
static napi_value new_parts(napi_env env, ration_match *match, napi_value config)
{
    napi_value kept = new_external(env, match, finalize);
    if (kept == NULL)
        return NULL;
    napi_value owner = new_array(env);
    append(env, owner, config);
    append(env, owner, kept);
    napi_value parts = new_array(env);
    for (size_t i = 0; i < match->count; i++) {
        const ration_request *request = &match->requests[i];
        napi_value part = new_object(env);
        set_property(env, part, "terms", new_terms(env, request, owner));
        set_property(env, part, "key", new_bytes(env, request->key, request->key_len));
        append(env, parts, part);
    }
    return parts;
}

static const char *read_field(napi_env env, napi_value fields, size_t index, size_t *len)
{
    const char *text = read_bytes(env, element(env, fields, index), len);
    return text != NULL ? text : "";
}

/* match(config, terms, {method, host, target, peer, headers: [name, value, ...]}): [{terms, key}]
 */
static napi_value match_request(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    napi_value http = arguments.at[2];
    napi_value fields = property(env, http, "headers");
    ration_http_request request = {
        .method = read_bytes(env, property(env, http, "method"), NULL),
        .host = read_bytes(env, property(env, http, "host"), NULL),
        .target = read_bytes(env, property(env, http, "target"), NULL),
        .header_count = length_of(env, fields) / 2,
    };
    if (!read_address(env, property(env, http, "peer"), &request.peer))
        return NULL;
    ration_header *headers = allocate(env, request.header_count, sizeof *headers);
    if (headers == NULL)
        return NULL;
    for (size_t i = 0; i < request.header_count; i++) {
        headers[i].name = read_field(env, fields, 2 * i, &headers[i].name_len);
        headers[i].value = read_field(env, fields, 2 * i + 1, &headers[i].value_len);
    }
    request.headers = headers;

    ration_match *match;
    ration_error error;
    ration_status status =
        ration_config_match(read_external(env, arguments.at[0]), read_policy(env, arguments.at[1]),
                            &request, &match, &error);
    free(headers);
    return succeeded(env, status, &error) ? new_parts(env, match, arguments.at[0]) : NULL;
}

void http_export(napi_env env, napi_value exports)
{
    export_function(env, exports, "clientKey", client_key, NULL);
    export_function(env, exports, "match", match_request, NULL);
}
