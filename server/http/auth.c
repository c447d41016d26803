#include "auth.h"

#include "reply.h"
#include "server/core/log.h"

struct header_list {
    size_t count;
    ration_header headers[MAX_HEADER_LINES];
};

static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *name,
                              size_t name_len, const char *value, size_t value_len)
{
    (void)kind;
    struct header_list *list = context;
    if (value != NULL && list->count < MAX_HEADER_LINES)
        list->headers[list->count++] =
            (ration_header){name, name_len, value, value_len > 0 ? trimmed_len(value) : 0};
    return MHD_YES;
}

/* 0 if the parameter is neither of these. */
static unsigned refusal_status(const struct connection *connection)
{
    const char *deny = connection_parameter(connection, "deny");
    if (deny == NULL || strcmp(deny, "429") == 0)
        return MHD_HTTP_TOO_MANY_REQUESTS;
    return strcmp(deny, "403") == 0 ? MHD_HTTP_FORBIDDEN : 0;
}

/* Leaves `*policy` alone if the path names none. */
static bool read_policy(const struct connection *connection, const ration_policy **policy,
                        struct reply *reply)
{
    size_t prefix_len = strlen(AUTH_POLICY_PREFIX);
    ration_error error;
    if (strlen(connection->path) < prefix_len ||
        ration_config_policy(connection->loaded->config, connection->path + prefix_len, policy,
                             &error) == RATION_OK)
        return true;
    log_line(LOG_TROUBLE, "/auth: %s", error.message); /* A gateway may report only a 500. */
    *reply = reply_error(MHD_HTTP_NOT_FOUND, "not_found", "%s", error.message);
    return false;
}

static bool match(struct connection *connection, const ration_policy *policy, struct reply *reply)
{
    struct header_list list;
    list.count = 0;
    MHD_get_connection_values_n(connection->mhd, MHD_HEADER_KIND, gather, &list);
    ration_http_request request = {.peer = connection->peer,
                                   .headers = list.headers,
                                   .header_count = list.count,
                                   .flags = RATION_FORWARDED};
    ration_error error;
    ration_status status = ration_config_match(connection->loaded->config, policy, &request,
                                               &connection->match, &error);
    if (status != RATION_OK)
        log_line(LOG_TROUBLE, "/auth: %s", error.message);
    return reply_unless_ok(reply, status, &error);
}

bool auth_read(struct connection *connection, struct reply *reply)
{
    const ration_policy *policy = NULL;
    if (!read_policy(connection, &policy, reply))
        return false;
    if (refusal_status(connection) == 0)
        return reply_reject(reply, "deny must be 403 or 429");
    if (!match(connection, policy, reply))
        return false;
    connection->task.match = connection->match;
    connection->task.requests = connection->match->requests;
    connection->task.count = connection->match->count;
    /* Asked for by name, a shadow's failure is counted as one. The answer lets the client pass. */
    connection->task.policy = policy;
    for (size_t i = 0; policy != NULL && i < connection->match->count; i++)
        connection->match->requests[i].on_failure = RATION_ON_FAILURE_UNSET;
    return true;
}

struct reply auth_answer(struct connection *connection)
{
    const struct task *task = &connection->task;
    if (is_mistake(task->status)) /* The policy has a unit or a lease. */
        log_line(LOG_TROUBLE, "%s: %s", PRINTABLE(connection->path), task->error.message);
    if (task->policy != NULL && ration_policy_is_shadow(task->policy))
        return reply_empty(MHD_HTTP_NO_CONTENT);
    if (is_mistake(task->status))
        return reply_error(MHD_HTTP_BAD_REQUEST, ration_status_name(task->status),
                           "this policy needs /v1/take: %s", task->error.message);
    if (task->status != RATION_OK)
        return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, ration_status_name(task->status),
                           "the rate limiter cannot answer; its log says why");
    unsigned status = task->result.accepted ? MHD_HTTP_NO_CONTENT : refusal_status(connection);
    /* nginx would not read the body of a 403, and would drop the connection instead. */
    struct reply reply = status == MHD_HTTP_TOO_MANY_REQUESTS
                             ? reply_text(status, "Too many requests\n")
                             : reply_empty(status);
    reply_add_limit_headers(&reply, connection);
    return reply;
}
