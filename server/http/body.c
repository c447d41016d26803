#include "body.h"

#include "reply.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* ---- The query ------------------------------------------------------------------------------- */

void copy_parameter(const char *text, size_t len, char copy[PARAMETER_SIZE])
{
    *(char *)mempcpy(copy, text, len < PARAMETER_SIZE ? len : PARAMETER_SIZE - 1) = '\0';
}

/* `at` is on the "?" or "&" before a parameter. Returns the next such place, or the end. */
static const char *read_parameter(const char *at, char name[PARAMETER_SIZE],
                                  char value[PARAMETER_SIZE])
{
    size_t len = strcspn(++at, "=&");
    copy_parameter(at, len, name);
    at += len + (at[len] == '=');
    len = strcspn(at, "&");
    copy_parameter(at, len, value);
    return at + len;
}

bool query_parameter(const struct exchange *exchange, const char *name, char value[PARAMETER_SIZE])
{
    for (const char *at = exchange->path + exchange->path_len; *at != '\0';) {
        char found[PARAMETER_SIZE];
        at = read_parameter(at, found, value);
        if (strcmp(found, name) == 0)
            return true;
    }
    return false;
}

static bool is_listed(const char *name, const char *list)
{
    for (size_t len; (len = strcspn(list, ",")) > 0; list += len + strspn(list + len, ", "))
        if (strlen(name) == len && memcmp(name, list, len) == 0)
            return true;
    return false;
}

/* A misspelt parameter would otherwise give a wider answer than was asked for, unseen. */
static bool read_query(struct exchange *exchange, struct reply *reply)
{
    const struct route *route = exchange->route;
    exchange->json = json_object();
    for (const char *at = exchange->path + exchange->path_len; *at != '\0';) {
        char name[PARAMETER_SIZE];
        char value[PARAMETER_SIZE];
        at = read_parameter(at, name, value);
        if (*name != '\0' && !is_listed(name, route->members))
            return reply_reject(reply, "%s has no parameter \"%s\"; it has %s", route->path,
                                PRINTABLE(name), *route->members != '\0' ? route->members : "none");
        json_object_set_new(exchange->json, name, json_string_nocheck(value));
    }
    return true;
}

/* ---- The body -------------------------------------------------------------------------------- */

/* A misspelt "cost" or "receipt" would otherwise charge or refund the wrong amount, unseen. A null
 * "receipt" is let through, for clients that write the same members for every route. */
bool body_check_names(json_t *object, const char *where, const char *members, struct reply *reply)
{
    if (!json_is_object(object))
        return reply_reject(reply, "%s needs an object, with some of: %s", where, members);
    for (void *member = json_object_iter(object); member != NULL;
         member = json_object_iter_next(object, member)) {
        const char *name = json_object_iter_key(member);
        bool harmless = strcmp(name, "receipt") == 0 && body_member(object, name) == NULL;
        if (!harmless && !is_listed(name, members))
            return reply_reject(reply, "%s has no field \"%s\"; it has %s", where, PRINTABLE(name),
                                members);
    }
    return true;
}

bool body_read(struct exchange *exchange, struct reply *reply)
{
    if (exchange->route->method == METHOD_GET)
        return read_query(exchange, reply);
    const struct request *request = &exchange->request;
    const char *text = request->text.at + request->body_start;
    size_t len = request->text.len - request->body_start;
    size_t mark_len = strlen(BYTE_ORDER_MARK);
    size_t skip = len >= mark_len && memcmp(text, BYTE_ORDER_MARK, mark_len) == 0 ? mark_len : 0;
    json_error_t error;
    exchange->json = json_loadb(text + skip, len - skip,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (exchange->json == NULL)
        return reply_reject(reply, "the body is not JSON: %s", PRINTABLE(error.text));
    return body_check_names(exchange->json, exchange->route->path, exchange->route->members, reply);
}

/* ---- Members --------------------------------------------------------------------------------- */

json_t *body_member(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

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

bool body_text(const json_t *object, const char *name, const char **text, struct reply *reply)
{
    const json_t *value = body_member(object, name);
    if (value == NULL)
        return true;
    *text = whole_text(value);
    return *text != NULL || reply_reject(reply, "\"%s\" must be a string, without a NUL", name);
}

bool body_flag(const json_t *object, const char *name, bool *flag, struct reply *reply)
{
    const json_t *value = body_member(object, name);
    if (value == NULL)
        return true;
    *flag = json_is_true(value);
    return json_is_boolean(value) || reply_reject(reply, "\"%s\" must be true or false", name);
}

bool body_count(const json_t *object, const char *name, int64_t least, int64_t *count,
                struct reply *reply)
{
    const json_t *value = body_member(object, name);
    if (value == NULL)
        return true;
    *count = whole_number(value);
    return *count >= least ||
           reply_reject(reply, "\"%s\" must be a whole number from %" PRId64 " to 10^15, unquoted",
                        name, least);
}

bool body_policy(const struct exchange *exchange, const json_t *object,
                 const ration_policy **policy, struct reply *reply)
{
    const char *name = NULL;
    if (!body_text(object, "policy", &name, reply))
        return false;
    ration_error error;
    if (name == NULL ||
        ration_config_policy(exchange->loaded->config, name, policy, &error) == RATION_OK)
        return true;
    *reply = reply_error(HTTP_STATUS_NOT_FOUND, "not_found", "%s", error.message);
    return false;
}

bool body_client(const json_t *object, ration_address *address, struct reply *reply)
{
    const char *text = NULL;
    ration_error error;
    return body_text(object, "client", &text, reply) &&
           (text == NULL ||
            reply_unless_ok(reply, ration_address_parse(text, strlen(text), address, &error),
                            &error));
}

bool body_duration(const json_t *object, int64_t *duration_us, struct reply *reply)
{
    const json_t *duration = body_member(object, "duration");
    const char *text = whole_text(duration);
    ration_error error;
    if (text != NULL)
        return reply_unless_ok(reply, ration_duration_parse(text, duration_us, &error), &error);
    int64_t seconds = whole_number(duration);
    if (seconds < 1 || seconds > RATION_MAX_DURATION / RATION_SECOND)
        return reply_reject(reply, "\"duration\" must be text such as \"10m\", or whole seconds "
                                   "from 1 to 2147483647");
    *duration_us = seconds * RATION_SECOND;
    return true;
}

bool body_request(const struct exchange *exchange, const json_t *object, ration_request *request,
                  ration_address *client, struct reply *reply)
{
    const ration_policy *policy = NULL;
    if (!body_policy(exchange, object, &policy, reply) || !body_client(object, client, reply))
        return false;
    if (policy == NULL)
        return reply_reject(reply, "\"policy\" must be the name of a policy, as a string");
    const json_t *key = body_member(object, "key");
    *request = ration_policy_request(policy, json_string_value(key), json_string_length(key));
    if (body_member(object, "client") != NULL) {
        request->client = client;
        return key == NULL || reply_reject(reply, "send \"key\" or \"client\", not both");
    }
    return (request->key_len > 0 && request->key_len <= RATION_MAX_KEY_LEN) ||
           reply_reject(reply, "\"key\" must be a string of 1 to %d bytes", RATION_MAX_KEY_LEN);
}
