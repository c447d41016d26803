/* From an HTTP request to its client and its policies. */
#include "classes.h"
#include "errors.h"
#include "headers.h"
#include "hold.h"
#include "limits_object.h"
#include "policies.h"

#define IPV6_BITS 128

static bool parse_address(const zend_string *text, ration_address *address)
{
    ration_error error;
    return succeeded(ration_address_parse(ZSTR_VAL(text), ZSTR_LEN(text), address, &error), &error);
}

ZEND_METHOD(Ration_Limiter, clientKey)
{
    zend_string *address;
    char *forwarded_for = NULL;
    size_t forwarded_for_len = 0;
    zend_long ipv6_prefix = 64;
    ration_address peer;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|s!l", &address, &forwarded_for,
                              &forwarded_for_len, &ipv6_prefix) != SUCCESS ||
        !check_range("ipv6Prefix", ipv6_prefix, IPV6_BITS) || !parse_address(address, &peer))
        RETURN_THROWS();

    ration_address client =
        ration_address_client(handle_config(THIS_HANDLE), &peer, forwarded_for, forwarded_for_len);
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(&client, (int)ipv6_prefix, key);
    RETURN_STRINGL(key, len);
}

ZEND_METHOD(Ration_Limiter, namePolicy)
{
    zend_string *rules;
    zend_string *place = NULL;
    char name[RATION_TEXT_SIZE];
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|S!", &rules, &place) == SUCCESS &&
        check_no_nul("rules", rules) && check_no_nul("place", place))
        RETURN_STRING(ration_name_policy(ZSTR_VAL(rules), text_or_null(place), name));
}

/* What match() and admit() are told of a request. */
struct arrival {
    zend_string *method;
    zend_string *target;
    zend_string *address;
    HashTable *headers;
    zend_string *host;
    zend_string *policy_name;
    zend_string *key;
    zend_string *tier;
    zend_string *mount;

    const ration_policy *policy;
    ration_http_request request;
    struct header_list list;
};

#define ARRIVAL_TYPES "SSS|hS!S!S!S!S!"
#define ARRIVAL_ARGUMENTS(arrival)                                                                 \
    &(arrival).method, &(arrival).target, &(arrival).address, &(arrival).headers, &(arrival).host, \
        &(arrival).policy_name, &(arrival).key, &(arrival).tier, &(arrival).mount

/* Otherwise a forgotten `match` would let everything through in silence. */
static bool check_has_match(const struct handle *handle)
{
    const ration_config *config = required_config(handle);
    if (config != NULL && !ration_config_describe(config)->has_match)
        throw_invalid("no policy has a match, so nothing would be limited; "
                      "add one, such as match = /*, or name a policy");
    return EG(exception) == NULL;
}

/* Free its list whether or not this succeeds. */
static bool read_arrival(struct arrival *given, const struct handle *handle)
{
    ration_http_request *request = &given->request;
    ration_error error;
    if (!check_no_nul("method", given->method) || !check_no_nul("target", given->target) ||
        !check_no_nul("host", given->host) || !check_no_nul("tier", given->tier) ||
        !check_no_nul("mount", given->mount) || !parse_address(given->address, &request->peer) ||
        !find_policy(handle, given->policy_name, &given->policy) ||
        (given->policy == NULL && !check_has_match(handle)) ||
        !succeeded(ration_config_check_needs(handle_config(handle), given->policy,
                                             ~RATION_NEEDS_VARIABLES, &error),
                   &error) ||
        !header_list_read(&given->list, given->headers))
        return false;
    request->method = ZSTR_VAL(given->method);
    request->target = ZSTR_VAL(given->target);
    request->host = text_or_null(given->host);
    request->headers = given->list.headers;
    request->header_count = given->list.count;
    request->key = text_or_null(given->key);
    request->key_len = given->key != NULL ? ZSTR_LEN(given->key) : 0;
    request->tier = text_or_null(given->tier);
    request->mount = text_or_null(given->mount);
    return true;
}

/* Consumes `value`. */
static void set_property(zval *object, const char *name, zval *value)
{
    zend_update_property(Z_OBJCE_P(object), Z_OBJ_P(object), name, strlen(name), value);
    zval_ptr_dtor(value);
}

/* A tier from the tiers file is left to be found again, so that an override can replace it. */
static void add_member(zval *list, struct handle *limiter, const ration_member *member,
                       const ration_address *client)
{
    const ration_policy *policy = member->policy;
    const ration_policy_info *info = ration_policy_describe(policy);
    if (member->tier_source == RATION_TIER_FILE && !info->denies)
        policy = ration_config_describe(handle_config(limiter))->policies[info->index];
    zval object;
    struct limits *limits = limits_new(&object, limiter);
    zend_string *key = zend_string_init(member->key, member->key_len, false);
    limits_set_policy(limits, policy, key);
    zend_string_release(key);
    limits->client = *client;
    limits->request.client = &limits->client;
    limits->request.on_failure = info->shadow ? RATION_ON_FAILURE_ACCEPT : RATION_ON_FAILURE_UNSET;
    add_next_index_zval(list, &object);
    if (info->count != NULL)
        throw_invalid("policy %s counts responses, which match() cannot see; use admit()",
                      info->name);
}

static void return_match(zval *return_value, struct handle *limiter, const ration_group *group)
{
    object_init_ex(return_value, classes.request_match);
    zval value;
    char client[RATION_TEXT_SIZE];
    size_t client_len = ration_address_key(group->client, IPV6_BITS, client);
    ZVAL_STRINGL(&value, client, client_len);
    set_property(return_value, "client", &value);

    array_init(&value);
    for (size_t i = 0; i < group->exempt_count; i++)
        add_next_index_string(&value, ration_policy_describe(group->exempt[i])->name);
    set_property(return_value, "exempt", &value);

    array_init(&value);
    for (size_t i = 0; i < group->count && EG(exception) == NULL; i++)
        add_member(&value, limiter, group->members[i], group->client);
    set_property(return_value, "limits", &value);
}

/* Throws and returns NULL if the request cannot be read, which is the client's fault unless the
 * application named a tier. */
static ration_group *match_arrival(struct arrival *given, const struct handle *handle)
{
    ration_group *group = NULL;
    if (read_arrival(given, handle)) {
        ration_error error;
        ration_status status = ration_group_match(handle->store, handle_config(handle),
                                                  given->policy, &given->request, &group, &error);
        if (status == RATION_INVALID && given->tier == NULL)
            zend_throw_exception(spl_ce_InvalidArgumentException, error.message, HTTP_BAD_REQUEST);
        else
            succeeded(status, &error);
    }
    header_list_free(&given->list);
    return group;
}

ZEND_METHOD(Ration_Limiter, match)
{
    struct arrival given = {0};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), ARRIVAL_TYPES, ARRIVAL_ARGUMENTS(given)) != SUCCESS)
        RETURN_THROWS();
    ration_group *group = match_arrival(&given, THIS_HANDLE);
    if (group != NULL)
        return_match(return_value, THIS_HANDLE, group);
    ration_group_free(group);
}

ZEND_METHOD(Ration_Limiter, admit)
{
    struct arrival given = {0};
    struct terms terms = DEFAULT_TERMS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), ARRIVAL_TYPES "lh", ARRIVAL_ARGUMENTS(given),
                              &terms.cost, &terms.costs) != SUCCESS)
        RETURN_THROWS();
    ration_group *group = match_arrival(&given, THIS_HANDLE);
    if (group != NULL)
        return_request_hold(return_value, THIS_HANDLE, group, &terms);
}
