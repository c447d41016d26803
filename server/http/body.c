#include "body.h"

#include "reply.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool is_listed(const char *name, const char *list)
{
    for (size_t len; (len = strcspn(list, ",")) > 0; list += len + strspn(list + len, ", "))
        if (strlen(name) == len && memcmp(name, list, len) == 0)
            return true;
    return false;
}

/* A misspelt "cost" or "receipt" would otherwise charge or refund the wrong amount, unseen. A null
 * "receipt" is let through, for clients that write the same members for every route. */
static bool check_names(const struct connection *connection, const char *members,
                        struct reply *reply)
{
    json_t *body = connection->json;
    for (void *member = json_object_iter(body); member != NULL;
         member = json_object_iter_next(body, member)) {
        const char *name = json_object_iter_key(member);
        bool harmless = strcmp(name, "receipt") == 0 && body_member(connection, name) == NULL;
        if (!harmless && !is_listed(name, members))
            return reply_reject(reply, "%s has no field \"%s\"; it has %s", connection->path,
                                PRINTABLE(name), members);
    }
    return true;
}

bool body_parse(struct connection *connection, const char *members, struct reply *reply)
{
    const char *text = connection->body != NULL ? connection->body : "";
    size_t len = connection->body_len;
    size_t mark_len = strlen(BYTE_ORDER_MARK);
    size_t skip = len >= mark_len && memcmp(text, BYTE_ORDER_MARK, mark_len) == 0 ? mark_len : 0;
    json_error_t error;
    connection->json = json_loadb(
        text + skip, len - skip, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (connection->json == NULL)
        return reply_reject(reply, "the body is not JSON: %s", PRINTABLE(error.text));
    if (!json_is_object(connection->json))
        return reply_reject(reply, "the body must be an object, with some of: %s", members);
    return check_names(connection, members, reply);
}

json_t *body_member(const struct connection *connection, const char *name)
{
    json_t *value = json_object_get(connection->json, name);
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

bool body_text(const struct connection *connection, const char *name, const char **text,
               struct reply *reply)
{
    const json_t *value = body_member(connection, name);
    if (value == NULL)
        return true;
    *text = whole_text(value);
    return *text != NULL || reply_reject(reply, "\"%s\" must be a string, without a NUL", name);
}

bool body_flag(const struct connection *connection, const char *name, bool *flag,
               struct reply *reply)
{
    const json_t *value = body_member(connection, name);
    if (value == NULL)
        return true;
    *flag = json_is_true(value);
    return json_is_boolean(value) || reply_reject(reply, "\"%s\" must be true or false", name);
}

bool body_count(const struct connection *connection, const char *name, int64_t least,
                int64_t *count, struct reply *reply)
{
    const json_t *value = body_member(connection, name);
    if (value == NULL)
        return true;
    *count = whole_number(value);
    return *count >= least ||
           reply_reject(reply, "\"%s\" must be a whole number from %" PRId64 " to 10^15, unquoted",
                        name, least);
}
