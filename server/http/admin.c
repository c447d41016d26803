#include "admin.h"

#include "api.h"
#include "body.h"
#include "reply.h"
#include "server/core/clock.h"
#include "server/core/secret.h"
#include "server/core/top.h"
#include "json/json.h"

#define MAX_LISTED_BLOCKS 10000
#define TOP_ROWS 100
#define MAX_EXPLAINED_HEADERS 100

/* ---- Blocks ---------------------------------------------------------------------------------- */

/* One more than is listed shows that the list is not whole. */
static bool add_block(void *blocks, const ration_block_entry *entry)
{
    return json_add_block(blocks, entry) &&
           json_array_size(*(json_t **)blocks) <= MAX_LISTED_BLOCKS;
}

bool admin_read_blocks(struct connection *connection, struct reply *reply)
{
    struct task *task = &connection->task;
    connection->blocks = json_array();
    task->visit_block = add_block;
    task->visit_context = &connection->blocks;
    const char *name = connection_parameter(connection, "policy");
    return name == NULL || api_find_policy(connection, name, &task->policy, reply);
}

struct reply admin_answer_blocks(struct connection *connection)
{
    const struct task *task = &connection->task;
    if (task->status != RATION_OK)
        return reply_failure(task->status, &task->error);
    bool truncated = json_array_remove(connection->blocks, MAX_LISTED_BLOCKS) == 0;
    json_t *json = json_of_blocks(json_incref(connection->blocks));
    if (truncated)
        json_object_set_new(json, "truncated", json_true());
    return reply_json(MHD_HTTP_OK, json);
}

/* ---- The store's size ------------------------------------------------------------------------ */

static bool read_log_space(const struct connection *connection, uint64_t *size, struct reply *reply)
{
    const json_t *value = body_member(connection, "log_space");
    ration_error error;
    if (value == NULL)
        return true;
    if (whole_text(value) != NULL)
        return reply_unless_ok(reply, ration_size_parse(whole_text(value), size, &error), &error);
    *size = (uint64_t)whole_number(value);
    return whole_number(value) > 0 ||
           reply_reject(reply, "\"log_space\" must be text such as \"64M\", or a number of bytes");
}

bool admin_read_resize(struct connection *connection, struct reply *reply)
{
    struct task *task = &connection->task;
    int64_t keys = 0;
    if (!body_count(connection, "keys", 1, &keys, reply) ||
        !read_log_space(connection, &task->new_log_space, reply))
        return false;
    task->new_keys = (uint64_t)keys;
    return keys > 0 || task->new_log_space > 0 ||
           reply_reject(reply, "give the new size in \"keys\" or \"log_space\"");
}

struct reply admin_answer_stats(struct connection *connection)
{
    const struct task *task = &connection->task;
    if (task->status != RATION_OK)
        return reply_failure(task->status, &task->error);
    return reply_json(MHD_HTTP_OK, json_of_stats(connection->loop->service->store,
                                                 task->has_stats ? &task->stats : NULL,
                                                 connection->loaded->config, task->live_keys));
}

/* ---- The top keys ---------------------------------------------------------------------------- */

static json_t *json_of_row(const struct top_row *row, bool shows_secrets)
{
    char shortened[SHORTENED_KEY_SIZE];
    json_t *key = shows_secrets || !secret_is_in(row->key, row->key_len)
                      ? json_of_key(row->key, row->key_len)
                      : json_of_message(secret_shorten(row->key, row->key_len, shortened));
    return json_pack("{s:s, s:o, s:I}", "policy", row->policy, "key", key, "refused",
                     (json_int_t)row->refused);
}

/* Whoever has the token needs whole keys to act on them. Without one, any local user may ask. */
bool admin_top(struct connection *connection, struct reply *reply)
{
    struct top_row rows[TOP_ROWS];
    size_t count = top_list(connection->loop->service->top, rows, TOP_ROWS, monotonic_us());
    json_t *top = json_array();
    for (size_t i = 0; i < count; i++)
        top =
            json_with_item(top, json_of_row(&rows[i], connection->loaded->settings->token != NULL));
    *reply = reply_json(MHD_HTTP_OK, json_pack("{s:o}", "top", top));
    return false;
}

/* ---- Explaining ------------------------------------------------------------------------------ */

static bool read_headers(json_t *object, ration_header headers[MAX_EXPLAINED_HEADERS],
                         size_t *count)
{
    if (!json_is_object(object) || json_object_size(object) > MAX_EXPLAINED_HEADERS)
        return false;
    for (void *member = json_object_iter(object); member != NULL;
         member = json_object_iter_next(object, member)) {
        const char *name = json_object_iter_key(member);
        const char *value = whole_text(json_object_iter_value(member));
        if (value == NULL)
            return false;
        headers[(*count)++] = (ration_header){name, strlen(name), value, strlen(value)};
    }
    return true;
}

static bool match(struct connection *connection, struct reply *reply)
{
    ration_header headers[MAX_EXPLAINED_HEADERS];
    ration_http_request request = {.method = "GET", .headers = headers};
    const char *client = "192.0.2.1"; /* kept for examples, so unlikely to be exempt or trusted */
    const char *name = NULL;
    const ration_policy *policy = NULL;
    if (!body_text(connection, "method", &request.method, reply) ||
        !body_text(connection, "url", &request.target, reply) ||
        !body_text(connection, "client", &client, reply) ||
        !body_text(connection, "policy", &name, reply) ||
        (name != NULL && !api_find_policy(connection, name, &policy, reply)))
        return false;
    if (request.target == NULL)
        return reply_reject(reply, "\"url\" is missing; give a path or a whole URL");
    json_t *given = body_member(connection, "headers");
    if (given != NULL && !read_headers(given, headers, &request.header_count))
        return reply_reject(reply, "\"headers\" must be an object of up to %d strings",
                            MAX_EXPLAINED_HEADERS);
    ration_error error;
    ration_status status = ration_address_parse(client, strlen(client), &request.peer, &error);
    if (status == RATION_OK)
        status = ration_config_match(connection->loaded->config, policy, &request,
                                     &connection->match, &error);
    return reply_unless_ok(reply, status, &error);
}

bool admin_explain(struct connection *connection, struct reply *reply)
{
    if (match(connection, reply))
        *reply = reply_json(MHD_HTTP_OK, json_of_match(connection->match));
    return false;
}
