#include "routes.h"

#include "admin.h"
#include "api.h"
#include "auth.h"
#include "body.h"
#include "guard.h"
#include "reply.h"
#include "reports.h"

#include <stdio.h>
#include <strings.h>

#define KEYS "policy, key, client, tier, wait, all"
#define COSTS KEYS ", cost, costs"

// clang-format off
static const struct route routes[] = {
    {AUTH_PATH, METHOD_ANY, RATION_TAKE, auth_read, auth_answer, NULL, false},
    {ENVOY_PATH "/", METHOD_ANY, RATION_TAKE, auth_read, auth_answer, NULL, false},

    {"/v1/take", METHOD_POST, RATION_TAKE, api_read_take, api_answer,
     COSTS ", force, receipt", false},
    {"/v1/peek", METHOD_POST, RATION_PEEK, api_read_keys, api_answer, COSTS, false},
    {"/v1/give-back", METHOD_POST, RATION_GIVE_BACK, api_read_give_back, api_answer,
     COSTS ", receipt", false},
    {"/v1/settle", METHOD_POST, RATION_SETTLE, api_read_settle, api_answer,
     COSTS ", receipt", false},
    {"/v1/release", METHOD_POST, RATION_RELEASE, api_read_lease, api_answer,
     KEYS ", receipt", false},
    {"/v1/extend", METHOD_POST, RATION_EXTEND, api_read_lease, api_answer,
     KEYS ", receipt", false},
    {"/v1/clear", METHOD_POST, RATION_CLEAR, api_read_clear, api_answer, KEYS ", cost", false},
    {"/v1/block", METHOD_POST, RATION_BLOCK, api_read_block, api_answer,
     "policy, key, client, all, duration", false},
    {"/v1/unblock", METHOD_POST, RATION_UNBLOCK, api_read_block, api_answer,
     "policy, key, client, all", false},

    {"/v1/blocks", METHOD_GET, .answer = admin_blocks, .members = "policy"},
    {"/v1/tier", METHOD_POST, .answer = admin_tier, .members = "policy, key, client, tier, duration"},
    {"/v1/tiers", METHOD_GET, .answer = admin_tiers, .members = "policy"},
    {"/v1/status", METHOD_POST, .answer = admin_status,
     .members = "client, headers, method, url, policy"},
    {"/v1/explain", METHOD_POST, .answer = admin_explain,
     .members = "client, headers, method, url, policy", .is_report = true},
    {"/v1/stats", METHOD_GET, .answer = admin_stats, .members = ""},
    {"/v1/resize", METHOD_POST, .answer = admin_resize, .members = "keys, log_space"},

    {"/v1/top", METHOD_GET, .answer = reports_top, .members = "", .is_report = true},
    {"/metrics", METHOD_GET, .answer = reports_metrics, .is_report = true},
    {"/readyz", METHOD_GET, .answer = reports_ready, .is_report = true},
    {"/healthz", METHOD_GET, .read = reports_alive},
};
// clang-format on
#define ROUTES_END (routes + sizeof routes / sizeof *routes)

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A proxy may send a whole URL. */
static const char *path_of(const char *target)
{
    if (*target == '/' ||
        (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0))
        return target;
    const char *host = strstr(target, "//") + 2;
    return host + strcspn(host, "/?");
}

static const struct route *find(const char *path, size_t len)
{
    if (starts_with(path, AUTH_PATH "/"))
        return &routes[0];
    /* Envoy puts the visitor's target straight after its prefix, and that of OPTIONS may be "*". */
    if (starts_with(path, ENVOY_PATH) && strchr("/?*", path[strlen(ENVOY_PATH)]) != NULL)
        return &routes[1];
    for (const struct route *route = routes; route < ROUTES_END; route++)
        if (strncmp(path, route->path, len) == 0 && route->path[len] == '\0')
            return route;
    return NULL;
}

static struct reply no_such_route(const struct exchange *exchange)
{
    char list[512];
    size_t len = 0;
    for (const struct route *route = routes; route < ROUTES_END; route++)
        len += (size_t)snprintf(list + len, sizeof list - len, ", %s", route->path);
    return reply_error(HTTP_STATUS_NOT_FOUND, "not_found",
                       "there is no route \"%s\"; there are /auth/POLICY%s",
                       PRINTABLE_BYTES(exchange->path, exchange->path_len), list);
}

static bool method_fits(const struct exchange *exchange, struct reply *reply)
{
    const struct route *route = exchange->route;
    llhttp_method_t method = (llhttp_method_t)exchange->request.parser.method;
    bool reads = route->method == METHOD_GET;
    if (route->method == METHOD_ANY ||
        (reads ? method == HTTP_GET || method == HTTP_HEAD : method == HTTP_POST))
        return true;
    *reply = reply_error(HTTP_STATUS_METHOD_NOT_ALLOWED, "method_not_allowed", "%s takes only %s",
                         route->path, reads ? "GET, HEAD" : "POST");
    reply->field = reads ? "Allow: GET, HEAD\r\n" : "Allow: POST\r\n";
    return false;
}

bool routes_read(struct exchange *exchange, struct reply *reply)
{
    exchange->path = path_of(request_target(&exchange->request));
    exchange->path_len = strcspn(exchange->path, "?");
    const struct route *route = exchange->route = find(exchange->path, exchange->path_len);
    if (route == NULL) {
        *reply = no_such_route(exchange);
        return false;
    }
    exchange->action = (ration_action){.operation = route->operation};
    if (!method_fits(exchange, reply))
        return false;
    if (route->members != NULL && !(guard_admits(exchange, reply) && body_read(exchange, reply)))
        return false;
    return route->read == NULL || route->read(exchange, reply);
}
