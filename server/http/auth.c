#include "auth.h"

#include "body.h"
#include "reply.h"
#include "server/core/log.h"
#include "server/core/responses.h"

#include <strings.h>

#define FORWARDED_METHOD "X-Forwarded-Method"
#define FORWARDED_HOST "X-Forwarded-Host"
#define FORWARDED_URI "X-Forwarded-Uri"

/* The visitor's request, as the gateway describes it. */
struct visit {
    ration_http_request request;
    ration_header headers[MAX_HEADER_LINES + 3];
};

static bool is_from_envoy(const struct exchange *exchange)
{
    return exchange->route->path[1] == ENVOY_PATH[1];
}

static void set_header(struct visit *visit, const char *name, const char *value)
{
    size_t count = 0;
    for (size_t i = 0; i < visit->request.header_count; i++)
        if (strcasecmp(visit->headers[i].name, name) != 0)
            visit->headers[count++] = visit->headers[i];
    if (value != NULL)
        visit->headers[count++] = (ration_header){name, strlen(name), value, strlen(value)};
    visit->request.header_count = count;
}

/* Envoy's check is the visitor's request itself. It is restated as other gateways send theirs, so
 * that it too is believed only from a trusted proxy, and no visitor's header can pass for it. */
static void read_visit(const struct exchange *exchange, struct visit *visit)
{
    const struct request *request = &exchange->request;
    request_list_headers(request, visit->headers);
    visit->request = (ration_http_request){.peer = exchange->peer,
                                           .headers = visit->headers,
                                           .header_count = request->header_count,
                                           .flags = RATION_FORWARDED};
    if (!is_from_envoy(exchange))
        return;
    const char *target = exchange->path + strlen(ENVOY_PATH);
    set_header(visit, FORWARDED_METHOD, request_method(request));
    set_header(visit, FORWARDED_HOST, request_header(request, "Host"));
    set_header(visit, FORWARDED_URI, *target == '/' || *target == '*' ? target : "/");
}

static const char *last_header(const struct visit *visit, const char *name)
{
    for (size_t i = visit->request.header_count; i-- > 0;)
        if (strcasecmp(visit->headers[i].name, name) == 0)
            return visit->headers[i].value;
    return NULL;
}

/* 0 if the parameter is neither of these. */
static llhttp_status_t refusal_status(const struct exchange *exchange)
{
    char deny[PARAMETER_SIZE];
    if (is_from_envoy(exchange) || !query_parameter(exchange, "deny", deny) ||
        strcmp(deny, "429") == 0)
        return HTTP_STATUS_TOO_MANY_REQUESTS;
    return strcmp(deny, "403") == 0 ? HTTP_STATUS_FORBIDDEN : 0;
}

static struct reply passed(const struct exchange *exchange)
{
    return reply_empty(is_from_envoy(exchange) ? HTTP_STATUS_OK : HTTP_STATUS_NO_CONTENT);
}

/* A gateway may report no more than a 500, so the log has to say why. */
static bool complain(const struct exchange *exchange, const ration_error *error,
                     struct reply *reply)
{
    log_line(LOG_TROUBLE, "%s: %s", exchange->route->path, error->message);
    *reply = reply_failure(error);
    return false;
}

/* Leaves `*policy` alone if the path names none. */
static bool read_policy(const struct exchange *exchange, const ration_policy **policy,
                        struct reply *reply)
{
    size_t prefix_len = strlen(AUTH_PATH "/");
    if (is_from_envoy(exchange) || exchange->path_len < prefix_len)
        return true;
    char name[PARAMETER_SIZE];
    copy_parameter(exchange->path + prefix_len, exchange->path_len - prefix_len, name);
    const ration_config *config = exchange->loaded->config;
    ration_error error;
    if (ration_config_policy(config, name, policy, &error) != RATION_OK) {
        log_line(LOG_TROUBLE, AUTH_PATH ": %s", error.message);
        *reply = reply_error(HTTP_STATUS_NOT_FOUND, "not_found", "%s", error.message);
        return false;
    }
    if (ration_config_check_needs(config, *policy, RATION_NEEDS_STATUS, &error) == RATION_OK)
        return true;
    if (!ration_policy_describe(*policy)->shadow)
        return complain(exchange, &error, reply);
    log_line(LOG_TROUBLE, AUTH_PATH ": %s", error.message);
    *reply = passed(exchange);
    return false;
}

bool auth_read(struct exchange *exchange, struct reply *reply)
{
    const ration_policy *policy = NULL;
    if (!read_policy(exchange, &policy, reply))
        return false;
    if (refusal_status(exchange) == 0)
        return reply_reject(reply, "deny must be 403 or 429");
    struct visit visit;
    read_visit(exchange, &visit);
    ration_error error;
    const ration_policy_info *named = policy != NULL ? ration_policy_describe(policy) : NULL;
    if (named != NULL && (named->needs & RATION_NEEDS_STATUS) != 0 &&
        last_header(&visit, FORWARDED_URI) == NULL) {
        failure_describe(&error, RATION_INVALID,
                         "policy %s has %s, so the gateway has to send " FORWARDED_URI
                         ", by which the request is found in the access log",
                         named->name, named->count != NULL ? "count" : "refund");
        /* Without its refunds a policy is only stricter. Without its counts it would be off. */
        if (named->count != NULL)
            return complain(exchange, &error, reply);
        log_line(LOG_TROUBLE, AUTH_PATH ": %s", error.message);
    }
    return ration_group_match(exchange->service->store, exchange->loaded->config, policy,
                              &visit.request, &exchange->group, &error) == RATION_OK ||
           complain(exchange, &error, reply);
}

static void await_response(const struct exchange *exchange)
{
    struct visit visit;
    read_visit(exchange, &visit);
    visit.request.method = last_header(&visit, FORWARDED_METHOD);
    visit.request.target = last_header(&visit, FORWARDED_URI);
    if (visit.request.target != NULL)
        responses_expect(exchange->service->responses, exchange->group, exchange->loaded,
                         &visit.request);
}

struct reply auth_answer(struct exchange *exchange)
{
    const ration_group *group = exchange->group;
    struct reply reply;
    if (is_mistake(group->status)) {
        complain(exchange, &group->error, &reply);
        return reply;
    }
    if (group->status != RATION_OK)
        return reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, ration_status_name(group->status),
                           "the rate limiter cannot answer; its log says why");
    if (group->result.accepted && group->needs_finish)
        await_response(exchange);
    if (group->result.accepted)
        reply = passed(exchange);
    else if (refusal_status(exchange) == HTTP_STATUS_TOO_MANY_REQUESTS)
        reply = reply_text(HTTP_STATUS_TOO_MANY_REQUESTS, "Too many requests\n");
    else /* nginx would not read the body of a 403, and would drop the connection instead. */
        reply = reply_empty(HTTP_STATUS_FORBIDDEN);
    reply.has_limit_fields = true;
    return reply;
}
