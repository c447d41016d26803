#include "members.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_listed(const char *name, const char *list)
{
    for (size_t len; (len = strcspn(list, ",")) > 0; list += len + strspn(list + len, ", "))
        if (strlen(name) == len && memcmp(name, list, len) == 0)
            return true;
    return false;
}

/* A misspelt parameter would otherwise give a wider answer than was asked for, unseen. Nothing is
 * decoded. */
static void read_query(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    exchange->members = json_object();
    for (char *value; !has_reply(exchange) && (value = strsep(&exchange->query, "&")) != NULL;) {
        const char *name = strsep(&value, "=");
        if (*name != '\0' && !is_listed(name, route->members))
            reply_error(exchange, 400, "%s has no parameter \"%s\"; it has %s", route->path,
                        PRINTABLE(name), *route->members != '\0' ? route->members : "none");
        json_object_set_new(exchange->members, name, json_string_nocheck(or_empty(value)));
    }
}

/* A misspelt "cost" or "receipt" would otherwise charge or refund the wrong amount, unseen. A null
 * "receipt" is let through, for clients that write the same members for every route. */
void members_check(struct exchange *exchange, json_t *object, const char *where, const char *names)
{
    if (!json_is_object(object))
        reply_error(exchange, 400, "%s needs an object, with some of: %s", where, names);
    for (void *each = json_object_iter(object); each != NULL && !has_reply(exchange);
         each = json_object_iter_next(object, each)) {
        const char *name = json_object_iter_key(each);
        bool harmless = strcmp(name, "receipt") == 0 && member(object, name) == NULL;
        if (!harmless && !is_listed(name, names))
            reply_error(exchange, 400, "%s has no field \"%s\"; it has %s", where, PRINTABLE(name),
                        names);
    }
}

void members_read(struct exchange *exchange)
{
    if (exchange->route->method == METHOD_GET) {
        read_query(exchange);
        return;
    }
    const char *text = or_empty(exchange->request.body.at);
    size_t len = exchange->request.body.len;
    size_t mark_len = strlen(BYTE_ORDER_MARK);
    size_t skip = len >= mark_len && memcmp(text, BYTE_ORDER_MARK, mark_len) == 0 ? mark_len : 0;
    json_error_t error;
    exchange->members = json_loadb(
        text + skip, len - skip, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (exchange->members == NULL)
        reply_error(exchange, 400, "the body is not JSON: %s", PRINTABLE(error.text));
    members_check(exchange, exchange->members, exchange->route->path, exchange->route->members);
}

/* ---- Values ---------------------------------------------------------------------------------- */

const char *whole_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text != NULL && strlen(text) == json_string_length(value) ? text : NULL;
}

/* Some languages write every number as 2.0. A double holds each of these exactly. */
int64_t whole_number(const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (number < 0 || number > (double)RATION_MAX_QUOTA || number != (double)(int64_t)number)
        return -1;
    return (int64_t)number;
}

json_t *member(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

const char *member_text(struct exchange *exchange, const json_t *object, const char *name)
{
    const json_t *value = member(object, name);
    const char *text = whole_text(value);
    if (value != NULL && text == NULL)
        reply_error(exchange, 400, "\"%s\" must be a string, without a NUL", name);
    return text;
}

int64_t member_count(struct exchange *exchange, const json_t *object, const char *name,
                     int64_t least)
{
    const json_t *value = member(object, name);
    int64_t count = whole_number(value);
    if (value != NULL && count < least)
        reply_error(exchange, 400,
                    "\"%s\" must be a whole number from %" PRId64 " to 10^15, unquoted", name,
                    least);
    return count;
}

const ration_policy *member_policy(struct exchange *exchange, const json_t *object)
{
    const char *name = member_text(exchange, object, "policy");
    const ration_policy *policy = NULL;
    if (name != NULL && ration_config_policy(exchange->loaded->config, name, &policy,
                                             &exchange->error) != RATION_OK)
        reply_error(exchange, 404, "%s", exchange->error.message);
    return policy;
}

bool member_client(struct exchange *exchange, const json_t *object, ration_address *address)
{
    const char *text = member_text(exchange, object, "client");
    return text != NULL &&
           succeeds(exchange, ration_address_parse(text, strlen(text), address, &exchange->error));
}

int64_t member_duration(struct exchange *exchange)
{
    const json_t *value = member(exchange->members, "duration");
    int64_t seconds = whole_number(value);
    int64_t duration_us = 0;
    if (whole_text(value) != NULL)
        succeeds(exchange,
                 ration_duration_parse(whole_text(value), &duration_us, &exchange->error));
    else if (seconds >= 1 && seconds <= RATION_MAX_DURATION / RATION_SECOND)
        duration_us = seconds * RATION_SECOND;
    else
        reply_error(exchange, 400,
                    "\"duration\" must be text such as \"10m\", or whole seconds from 1 to "
                    "2147483647");
    return duration_us;
}

ration_request member_request(struct exchange *exchange, const json_t *object,
                              ration_address *client)
{
    const ration_policy *policy = member_policy(exchange, object);
    bool has_client = member_client(exchange, object, client);
    const json_t *key = member(object, "key");
    size_t key_len = json_string_length(key);
    if (policy == NULL)
        reply_error(exchange, 400, "\"policy\" must be the name of a policy, as a string");
    else if (has_client && key != NULL)
        reply_error(exchange, 400, "send \"key\" or \"client\", not both");
    else if (!has_client && (key_len == 0 || key_len > RATION_MAX_KEY_LEN))
        reply_error(exchange, 400, "\"key\" must be a string of 1 to %d bytes", RATION_MAX_KEY_LEN);
    if (has_reply(exchange))
        return (ration_request){0};
    ration_request request = ration_policy_request(policy, json_string_value(key), key_len);
    request.client = has_client ? client : NULL;
    return request;
}
