/* From an HTTP request to its client and its group, and from results to header fields. */
#include <stdlib.h>

#include "exports.h"
#include "groups.h"
#include "store.h"
#include "terms.h"

static bool read_address(napi_env env, napi_value bytes, ration_address *address)
{
    size_t len = 0;
    const char *text = read_bytes(env, bytes, &len);
    ration_error error;
    return succeeded(env, ration_address_parse(text, len, address, &error), &error);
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

/* matchGroup(store, slot, {config, only, method, host, target, peer, headers, key, tier, mount}) */
static napi_value match_group(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    napi_value http = arguments.at[2];
    ration_http_request request = {
        .method = read_bytes(env, property(env, http, "method"), NULL),
        .host = read_bytes(env, property(env, http, "host"), NULL),
        .target = read_bytes(env, property(env, http, "target"), NULL),
        .tier = read_bytes(env, property(env, http, "tier"), NULL),
        .mount = read_bytes(env, property(env, http, "mount"), NULL),
    };
    request.key = read_bytes(env, property(env, http, "key"), &request.key_len);
    if (!read_address(env, property(env, http, "peer"), &request.peer))
        return NULL;
    request.headers = read_headers(env, property(env, http, "headers"), &request.header_count);
    if (request.headers == NULL)
        return NULL;
    ration_group *group;
    ration_error error;
    ration_status status = ration_group_match(
        read_store(env, arguments.at[0]), read_external(env, property(env, http, "config")),
        read_policy(env, property(env, http, "only")), &request, &group, &error);
    free((void *)request.headers);
    if (succeeded(env, status, &error))
        keep_group(env, &arguments, group);
    return NULL;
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

static ration_headers style_of(napi_env env, napi_value given)
{
    const ration_config *config = read_external(env, given);
    return config != NULL ? ration_config_describe(config)->server.headers : RATION_HEADERS_IETF_11;
}

/* groupHeaders(config, [store, slot, ...]): one set of fields for those groups' takes. */
static napi_value group_headers(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    napi_value names = arguments.at[1];
    size_t length = length_of(env, names);
    const ration_group **groups = allocate(env, length, sizeof(ration_group *));
    size_t count = 0;
    for (size_t i = 0; groups != NULL && i < length; i += 2) {
        groups[count] = read_group(env, element(env, names, i), element(env, names, i + 1));
        count += groups[count] != NULL;
    }
    struct fields fields = {env, new_object(env)};
    ration_group_headers(groups, count, style_of(env, arguments.at[0]), add_field, &fields);
    free(groups);
    return fields.object;
}

/* plainHeaders(config, terms): the same for a result of takeAtOnce(), back in the figures. */
static napi_value plain_headers(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct terms *terms = read_terms(env, arguments.at[1]);
    const struct figures *rows = arguments.data;
    ration_limit limits[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    if (terms == NULL)
        return NULL;
    ration_request request = terms_request(terms, NULL, 0, limits);
    ration_result result = figures_read(rows);
    for (size_t i = 0; i < terms->rule_count; i++)
        each[i] = figures_read(&rows[terms->rule_count > 1 ? 1 + i : 0]);
    request.each = each;
    struct fields fields = {env, new_object(env)};
    ration_response_headers(style_of(env, arguments.at[0]), &request, 1, &result, add_field,
                            &fields);
    return fields.object;
}

void http_export(napi_env env, napi_value exports, struct figures *figures)
{
    export_function(env, exports, "clientKey", client_key, NULL);
    export_function(env, exports, "matchGroup", match_group, NULL);
    export_function(env, exports, "groupHeaders", group_headers, NULL);
    export_function(env, exports, "plainHeaders", plain_headers, figures);
}
