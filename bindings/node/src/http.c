/* From an HTTP request to its client and its group, and from results to header fields. */
#include "addon.h"

static bool read_address(napi_env env, napi_value bytes, ration_address *address,
                         ration_error *error)
{
    size_t len = 0;
    const char *text = read_bytes(env, bytes, &len);
    return ration_address_parse(text, len, address, error) == RATION_OK;
}

ration_header *read_headers(napi_env env, napi_value fields, size_t *count)
{
    *count = length_of(env, fields) / 2;
    ration_header *headers = calloc(*count + 1, sizeof *headers);
    for (size_t i = 0; headers != NULL && i < *count; i++) {
        headers[i].name = read_bytes(env, element(env, fields, 2 * i), &headers[i].name_len);
        headers[i].value = read_bytes(env, element(env, fields, 2 * i + 1), &headers[i].value_len);
    }
    return headers;
}

/* clientKey(config, peer, forwardedFor, ipv6Prefix) */
static napi_value client_key(napi_env env, const napi_value *args, ration_error *error)
{
    ration_address peer;
    if (!read_address(env, args[1], &peer, error))
        return NULL;
    size_t len = 0;
    const char *hops = read_bytes(env, args[2], &len);
    ration_address client = ration_address_client(read_external(env, args[0]), &peer, hops, len);
    char key[RATION_TEXT_SIZE];
    ration_address_key(&client, (int)read_integer(env, args[3]), key);
    return new_text(env, key);
}

/* matchGroup(store, {config, only, method, host, target, peer, headers, key, tier, mount}) */
static napi_value match_group(napi_env env, const napi_value *args, ration_error *error)
{
    struct store *store = read_external(env, args[0]);
    napi_value given = args[1];
    ration_http_request request = {
        .method = read_bytes(env, property(env, given, "method"), NULL),
        .host = read_bytes(env, property(env, given, "host"), NULL),
        .target = read_bytes(env, property(env, given, "target"), NULL),
        .tier = read_bytes(env, property(env, given, "tier"), NULL),
        .mount = read_bytes(env, property(env, given, "mount"), NULL),
    };
    request.key = read_bytes(env, property(env, given, "key"), &request.key_len);
    if (!read_address(env, property(env, given, "peer"), &request.peer, error))
        return NULL;
    request.headers = read_headers(env, property(env, given, "headers"), &request.header_count);
    if (request.headers == NULL)
        return NULL;
    const ration_config *config = read_external(env, property(env, given, "config"));
    const ration_policy *only = read_policy(env, property(env, given, "only"));
    ration_group *group;
    ration_status status = ration_group_match(store->handle, config, only, &request, &group, error);
    free((void *)request.headers);
    return status == RATION_OK ? new_group(env, store, group) : NULL;
}

static void add_field(void *context, const char *name, const char *value)
{
    struct collector *fields = context;
    napi_set_named_property(fields->env, fields->value, name, new_text(fields->env, value));
}

static ration_headers style_of(const ration_config *config)
{
    return config != NULL ? ration_config_describe(config)->server.headers : RATION_HEADERS_IETF_11;
}

/* groupHeaders(config, groups): one set of fields for their takes. */
static napi_value group_headers(napi_env env, const napi_value *args, ration_error *error)
{
    size_t count = length_of(env, args[1]);
    const ration_group **groups = calloc(count + 1, sizeof(ration_group *));
    if (groups == NULL)
        return NULL;
    size_t found = 0;
    for (struct group *one; found < count && (one = read_group(env, element(env, args[1], found)));)
        groups[found++] = one->handle;
    struct collector fields = {env, new_object(env)};
    ration_group_headers(groups, found, style_of(read_external(env, args[0])), add_field, &fields);
    free(groups);
    return fields.value;
}

/* plainHeaders(config, terms): the same for a result of takeAtOnce(), which is back in the rows. */
static napi_value plain_headers(napi_env env, const napi_value *args, ration_error *error)
{
    const struct terms *terms = read_memory(env, args[1]);
    struct request_room room;
    ration_request request = read_request(env, terms, NULL, &room);
    ration_result result = read_result(env, 0), each[RATION_MAX_LIMITS];
    for (size_t i = 0; i < terms->rule_count; i++)
        each[i] = terms->rule_count > 1 ? read_result(env, 1 + i) : result;
    request.each = each;
    struct collector fields = {env, new_object(env)};
    ration_headers style = style_of(read_external(env, args[0]));
    ration_response_headers(style, &request, 1, &result, add_field, &fields);
    return fields.value;
}

const struct function http_functions[] = {
    {"clientKey", client_key},
    {"matchGroup", match_group},
    {"groupHeaders", group_headers},
    {"plainHeaders", plain_headers},
    {0},
};
