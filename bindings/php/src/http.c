/* From an HTTP request to its client and its policies, and from a response to a pause. */
#include "action.h"
#include "result.h"

#define IPV6_BITS 128

/* It points into the caller's array. `headers` is for efree(). */
struct header_list {
    ration_header *headers;
    size_t count;
};

/* Without a `name`, the line begins with its own. */
static void add_line(struct header_list *list, const zend_string *name, const zval *value)
{
    ZVAL_DEREF(value);
    if (Z_TYPE_P(value) != IS_STRING) {
        throw_invalid("$headers must give a string or a list of strings for each name, not %s",
                      zend_zval_type_name(value));
        return;
    }
    const char *text = Z_STRVAL_P(value);
    size_t name_len = name != NULL ? ZSTR_LEN(name) : strcspn(text, ":");
    size_t skipped = name != NULL ? 0 : name_len + strspn(text + name_len, ": \t");
    list->headers = safe_erealloc(list->headers, list->count + 1, sizeof *list->headers, 0);
    list->headers[list->count++] = (ration_header){name != NULL ? ZSTR_VAL(name) : text, name_len,
                                                   text + skipped, Z_STRLEN_P(value) - skipped};
}

/* A string or a list of them for each name, or else whole lines, as $http_response_header has. A
 * client can send a header whose name is a number, which PHP turns into an index. */
static struct header_list read_headers(HashTable *headers, bool are_lines)
{
    struct header_list list = {0};
    const zend_string *name;
    const zval *values;
    const zval *value;
    ZEND_HASH_FOREACH_STR_KEY_VAL(headers, name, values)
    {
        ZVAL_DEREF(values);
        if (name != NULL && Z_TYPE_P(values) == IS_ARRAY) {
            ZEND_HASH_FOREACH_VAL(Z_ARR_P(values), value)
            {
                add_line(&list, name, value);
            }
            ZEND_HASH_FOREACH_END();
        } else if (name != NULL || are_lines) {
            add_line(&list, name, values);
        }
    }
    ZEND_HASH_FOREACH_END();
    return list;
}

ZEND_METHOD(Ration_Limits, observe)
{
    zend_long status;
    HashTable *headers;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "lh", &status, &headers) != SUCCESS)
        RETURN_THROWS();
    int checked = (int)from_one_to(MAX_HTTP_STATUS, "status", status);
    struct header_list list = read_headers(headers, zend_array_is_list(headers));
    ration_action action = {RATION_OBSERVE, .http_status = checked, .headers = list.headers,
                            .header_count = list.count};
    return_action(return_value, THIS, action, &NO_TERMS);
    efree(list.headers);
}

static ration_address address_of(const zend_string *text)
{
    ration_address address = {0};
    ration_error error;
    succeeded(ration_address_parse(ZSTR_VAL(text), ZSTR_LEN(text), &address, &error), &error);
    return address;
}

ZEND_METHOD(Ration_Limiter, clientKey)
{
    zend_string *address;
    char *forwarded_for = NULL;
    size_t len = 0;
    zend_long ipv6_prefix = 64;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|s!l", &address, &forwarded_for, &len,
                              &ipv6_prefix) != SUCCESS)
        RETURN_THROWS();
    int bits = (int)from_one_to(IPV6_BITS, "ipv6Prefix", ipv6_prefix);
    ration_address peer = address_of(address);
    ration_address client = ration_address_client(config_of(THIS), &peer, forwarded_for, len);
    char key[RATION_TEXT_SIZE];
    len = ration_address_key(&client, bits, key);
    RETURN_STRINGL(key, len);
}

ZEND_METHOD(Ration_Limiter, namePolicy)
{
    zend_string *rules;
    zend_string *place = NULL;
    char name[RATION_TEXT_SIZE];
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|S!", &rules, &place) == SUCCESS)
        RETURN_STRING(ration_name_policy(c_string("rules", rules), c_string("place", place), name));
}

/* Returns NULL if it throws. A request that cannot be read is the client's fault, unless the
 * application named a tier. */
static ration_group *match(const struct handle *limiter, const zend_string *policy_name,
                           const ration_http_request *request)
{
    const ration_config *config = required_config(limiter);
    const ration_policy *policy = find_policy(limiter, policy_name);
    /* Otherwise a forgotten `match` would let everything through in silence. */
    if (config != NULL && policy == NULL && !ration_config_describe(config)->has_match)
        throw_invalid("no policy has a match, so nothing would be limited; "
                      "add one, such as match = /*, or name a policy");
    ration_error error;
    if (EG(exception) != NULL ||
        !succeeded(ration_config_check_needs(config, policy, ~RATION_NEEDS_VARIABLES, &error),
                   &error))
        return NULL;
    ration_group *group;
    ration_status status =
        ration_group_match(store_of(limiter), config, policy, request, &group, &error);
    if (status == RATION_INVALID && request->tier == NULL)
        zend_throw_exception(spl_ce_InvalidArgumentException, error.message, HTTP_BAD_REQUEST);
    return succeeded(status, &error) ? group : NULL;
}

/* The same for a method's arguments. admit() has two more than match(), which go to `terms`. */
#define MATCH_TYPES "SSS|hS!S!s!S!S!"
static ration_group *match_arguments(zend_execute_data *execute_data, const char *types,
                                     struct terms *terms)
{
    zend_string *method, *target, *address;
    zend_string *host = NULL, *policy = NULL, *tier = NULL, *mount = NULL;
    HashTable *headers = NULL;
    ration_http_request request = {0};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), types, &method, &target, &address, &headers, &host,
                              &policy, &request.key, &request.key_len, &tier, &mount, &terms->cost,
                              &terms->costs) != SUCCESS)
        return NULL;
    request.method = c_string("method", method);
    request.target = c_string("target", target);
    request.host = c_string("host", host);
    request.tier = c_string("tier", tier);
    request.mount = c_string("mount", mount);
    request.peer = address_of(address);
    struct header_list list =
        headers != NULL ? read_headers(headers, false) : (struct header_list){0};
    request.headers = list.headers;
    request.header_count = list.count;
    ration_group *group = match(THIS, policy, &request);
    efree(list.headers);
    return group;
}

/* A receipt needs room in the store, so a request that is only counted gets none. */
ZEND_METHOD(Ration_Limiter, admit)
{
    struct terms terms = DEFAULT_TERMS;
    ration_group *group = match_arguments(execute_data, MATCH_TYPES "lh", &terms);
    if (group == NULL)
        RETURN_THROWS();
    uint32_t needs = 0;
    for (size_t i = 0; i < group->count; i++)
        needs |= ration_policy_describe(group->members[i]->policy)->needs;
    struct handle *hold = handle_derive(return_value, classes.hold, THIS);
    hold->is_joined = true;
    hold_take(hold, group, &terms, needs != 0 ? RATION_HOLD : 0);
}

/* A tier from the tiers file is left to be found again, so that an override can replace it. */
static void add_limits(zval *list, const struct handle *limiter, const ration_member *member,
                       const ration_address *client)
{
    const ration_policy *policy = member->policy;
    const ration_policy_info *info = ration_policy_describe(policy);
    if (member->tier_source == RATION_TIER_FILE && !info->denies)
        policy = ration_config_describe(config_of(limiter))->policies[info->index];
    zval object;
    struct part *part = handle_add_part(handle_derive(&object, classes.limits, limiter));
    zend_string *key = zend_string_init(member->key, member->key_len, false);
    part_set_policy(part, policy, key);
    zend_string_release(key);
    part->client = *client;
    part->request.client = &part->client;
    part->request.on_failure = info->shadow ? RATION_ON_FAILURE_ACCEPT : RATION_ON_FAILURE_UNSET;
    add_next_index_zval(list, &object);
    if (info->count != NULL)
        throw_invalid("policy %s counts responses, which match() cannot see; use admit()",
                      info->name);
}

ZEND_METHOD(Ration_Limiter, match)
{
    /* The properties of a RequestMatch, in the order of the stub. */
    enum { CLIENT, LIMITS, EXEMPT };
    ration_group *group = match_arguments(execute_data, MATCH_TYPES, &NO_TERMS);
    if (group == NULL)
        RETURN_THROWS();
    RETVAL_OBJ(zend_objects_new(classes.request_match));
    zend_object *object = Z_OBJ_P(return_value);
    char client[RATION_TEXT_SIZE];
    size_t len = ration_address_key(group->client, IPV6_BITS, client);
    ZVAL_STRINGL(fresh_property(object, CLIENT), client, len);
    array_init(fresh_property(object, LIMITS));
    array_init(fresh_property(object, EXEMPT));
    for (size_t i = 0; i < group->count; i++)
        add_limits(OBJ_PROP_NUM(object, LIMITS), THIS, group->members[i], group->client);
    for (size_t i = 0; i < group->exempt_count; i++)
        add_next_index_string(OBJ_PROP_NUM(object, EXEMPT),
                              ration_policy_describe(group->exempt[i])->name);
    ration_group_free(group);
}
