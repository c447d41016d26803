#include "handlers.h"
#include "server/core/log.h"
#include "server/core/unanswered.h"

#define FORWARDED_METHOD "X-Forwarded-Method"
#define FORWARDED_HOST "X-Forwarded-Host"
#define FORWARDED_URI "X-Forwarded-Uri"

/* A gateway may report no more than a 500, so the log has to say why. */
static void complain(struct exchange *exchange, const ration_error *error)
{
    log_line(LOG_TROUBLE, "%s: %s", exchange->route->path, error->message);
}

static const char *last_header(const struct request *request, const char *name)
{
    for (size_t i = request->header_count; i-- > 0;)
        if (strcasecmp(request->headers[i].name, name) == 0)
            return request->headers[i].value;
    return NULL;
}

/* The visitor's request, as the gateway describes it. */
static ration_http_request visit_of(const struct exchange *exchange)
{
    return (ration_http_request){.peer = exchange->peer.address,
                                 .headers = exchange->request.headers,
                                 .header_count = exchange->request.header_count,
                                 .flags = RATION_FORWARDED};
}

static void match(struct exchange *exchange, const ration_policy *policy)
{
    ration_http_request visit = visit_of(exchange);
    ration_error *error = &exchange->error;
    if (ration_group_match(service.store, exchange->loaded->config, policy, &visit,
                           &exchange->group, error) != RATION_OK) {
        complain(exchange, error);
        reply_failure(exchange, error->status, error->message);
    }
}

static const ration_policy *read_policy(struct exchange *exchange, const char *name)
{
    const ration_config *config = exchange->loaded->config;
    ration_error *error = &exchange->error;
    const ration_policy *policy;
    if (ration_config_policy(config, name, &policy, error) != RATION_OK) {
        complain(exchange, error);
        reply_error(exchange, 404, "%s", error->message);
        return NULL;
    }
    const ration_policy_info *info = ration_policy_describe(policy);
    if (ration_config_check_needs(config, policy, RATION_NEEDS_STATUS, error) != RATION_OK) {
        complain(exchange, error);
        if (info->shadow)
            exchange->reply.status = 204;
        else
            reply_failure(exchange, error->status, error->message);
    } else if ((info->needs & RATION_NEEDS_STATUS) != 0 &&
               request_header(&exchange->request, FORWARDED_URI) == NULL) {
        failure(error, RATION_INVALID,
                "policy %s has %s, so the gateway has to send " FORWARDED_URI
                ", by which the request is found in the access log",
                info->name, info->count != NULL ? "count" : "refund");
        complain(exchange, error);
        /* Without its refunds a policy is only stricter. Without its counts it would be off. */
        if (info->count != NULL)
            reply_failure(exchange, error->status, error->message);
    }
    return policy;
}

/* The value of the first "deny" among the parameters. */
static const char *read_deny(char *query)
{
    for (char *value; (value = strsep(&query, "&")) != NULL;)
        if (strcmp(strsep(&value, "="), "deny") == 0)
            return or_empty(value);
    return "429";
}

void auth_read(struct exchange *exchange)
{
    const char *after = exchange->path + strlen(AUTH_PATH);
    const ration_policy *policy = *after == '/' ? read_policy(exchange, after + 1) : NULL;
    const char *deny = read_deny(exchange->query);
    exchange->refusal = strcmp(deny, "403") == 0 ? 403 : 429;
    if (exchange->refusal != 403 && strcmp(deny, "429") != 0)
        reply_error(exchange, 400, "deny must be 403 or 429");
    if (!has_reply(exchange))
        match(exchange, policy);
}

static void answer(struct exchange *exchange, int passed)
{
    ration_group *group = exchange->group;
    exchange->reply.has_limit_fields = group->status == RATION_OK;
    if (is_mistake(group->status)) {
        complain(exchange, &group->error);
        reply_failure(exchange, group->status, group->error.message);
    } else if (group->status != RATION_OK) {
        reply_failure(exchange, group->status, "the rate limiter cannot answer; its log says why");
    } else if (group->result.accepted) {
        exchange->reply.status = passed;
    } else if (exchange->refusal == 403) {
        /* nginx would not read a body, and would drop the connection instead. */
        exchange->reply.status = 403;
    } else {
        reply_text(exchange, 429, TEXT_TYPE, "Too many requests\n");
    }
    if (exchange->reply.status == passed && group->needs_finish) {
        ration_http_request visit = visit_of(exchange);
        visit.method = last_header(&exchange->request, FORWARDED_METHOD);
        visit.target = last_header(&exchange->request, FORWARDED_URI);
        if (visit.target != NULL)
            unanswered_add(group, exchange->loaded, &visit);
    }
}

void auth_answer(struct exchange *exchange)
{
    answer(exchange, 204);
}

/* ---- Envoy ----------------------------------------------------------------------------------- */

static void set_header(struct request *request, const char *name, const char *value)
{
    size_t count = 0;
    for (size_t i = 0; i < request->header_count; i++)
        if (strcasecmp(request->headers[i].name, name) != 0)
            request->headers[count++] = request->headers[i];
    if (value != NULL)
        request->headers[count++] = (ration_header){name, strlen(name), value, strlen(value)};
    request->header_count = count;
}

/* Envoy's check is the visitor's request itself. It is restated as other gateways send theirs, so
 * that it too is believed only from a trusted proxy, and no visitor's header can pass for it. */
void envoy_read(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const char *target = exchange->path + strlen(ENVOY_PATH);
    set_header(request, FORWARDED_METHOD,
               llhttp_method_name((llhttp_method_t)request->parser.method));
    set_header(request, FORWARDED_HOST, request_header(request, "Host"));
    set_header(request, FORWARDED_URI, *target == '/' || *target == '*' ? target : "/");
    exchange->refusal = 429;
    match(exchange, NULL);
}

void envoy_answer(struct exchange *exchange)
{
    answer(exchange, 200);
}
