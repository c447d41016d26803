#include "handlers.h"
#include "members.h"

#define KEYS "policy, key, client, tier, wait, all"
#define COSTS KEYS ", cost, costs"
#define BLOCKED "policy, key, client, all"
#define VISIT "client, headers, method, url, policy"

static const struct route routes[] = {
    {AUTH_PATH, METHOD_ANY, NULL, auth_answer, auth_read, .operation = RATION_TAKE},
    {ENVOY_PATH "/", METHOD_ANY, NULL, envoy_answer, envoy_read, .operation = RATION_TAKE},

    {"/v1/take", METHOD_POST, COSTS ", force, receipt", api_answer, api_read, RATION_TAKE, false},
    {"/v1/peek", METHOD_POST, COSTS, api_answer, api_read, RATION_PEEK, false},
    {"/v1/give-back", METHOD_POST, COSTS ", receipt", api_answer, api_read, RATION_GIVE_BACK,
     false},
    {"/v1/settle", METHOD_POST, COSTS ", receipt", api_answer, api_read, RATION_SETTLE, false},
    {"/v1/release", METHOD_POST, KEYS ", receipt", api_answer, api_read, RATION_RELEASE, false},
    {"/v1/extend", METHOD_POST, KEYS ", receipt", api_answer, api_read, RATION_EXTEND, false},
    {"/v1/clear", METHOD_POST, KEYS ", cost", api_answer, api_read, RATION_CLEAR, false},
    {"/v1/block", METHOD_POST, BLOCKED ", duration", api_answer, api_read, RATION_BLOCK, false},
    {"/v1/unblock", METHOD_POST, BLOCKED, api_answer, api_read, RATION_UNBLOCK, false},

    {"/v1/blocks", METHOD_GET, "policy", .answer = admin_blocks},
    {"/v1/tier", METHOD_POST, "policy, key, client, tier, duration", .answer = admin_tier},
    {"/v1/tiers", METHOD_GET, "policy", .answer = admin_tiers},
    {"/v1/status", METHOD_POST, VISIT, .answer = admin_status},
    {"/v1/explain", METHOD_POST, VISIT, .answer = admin_explain, .is_report = true},
    {"/v1/stats", METHOD_GET, "", .answer = admin_stats},
    {"/v1/resize", METHOD_POST, "keys, log_space", .answer = admin_resize},

    {"/v1/top", METHOD_GET, "", .answer = reports_top, .is_report = true},
    {"/metrics", METHOD_GET, .answer = reports_metrics, .is_report = true},
    {"/readyz", METHOD_GET, .answer = reports_ready, .is_report = true},
    {"/healthz", METHOD_GET, .read = reports_alive},
};
#define ROUTES_END (routes + sizeof routes / sizeof *routes)

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Sets the exchange's path and query. Without such a route it makes the reply, and is NULL. */
static const struct route *find(struct exchange *exchange)
{
    char *path = exchange->request.head.at;
    /* A proxy may send a whole URL. */
    if (*path != '/' &&
        (strncasecmp(path, "http://", 7) == 0 || strncasecmp(path, "https://", 8) == 0)) {
        char *host = strstr(path, "//") + 2;
        path = host + strcspn(host, "/?");
    }
    exchange->path = exchange->query = path;
    /* Envoy puts the visitor's target straight after its prefix, and that of OPTIONS may be "*". */
    if (starts_with(path, ENVOY_PATH) && strchr("/?*", path[strlen(ENVOY_PATH)]) != NULL)
        return &routes[1];
    strsep(&exchange->query, "?");
    if (starts_with(path, AUTH_PATH "/"))
        return &routes[0];
    for (const struct route *route = routes; route < ROUTES_END; route++)
        if (strcmp(path, route->path) == 0)
            return route;

    char list[512];
    size_t len = 0;
    for (const struct route *route = routes; route < ROUTES_END; route++)
        len += (size_t)snprintf(list + len, sizeof list - len, ", %s", route->path);
    reply_error(exchange, 404, "there is no route \"%s\"; there are /auth/POLICY%s",
                PRINTABLE(path), list);
    return NULL;
}

void routes_read(struct exchange *exchange)
{
    const struct route *route = exchange->route = find(exchange);
    if (route == NULL)
        return;
    int method = exchange->request.parser.method;
    bool gets = route->method == METHOD_GET;
    if (gets ? method != HTTP_GET && method != HTTP_HEAD
             : route->method == METHOD_POST && method != HTTP_POST) {
        reply_error(exchange, 405, "%s takes only %s", route->path, gets ? "GET, HEAD" : "POST");
        exchange->reply.field = gets ? "Allow: GET, HEAD\r\n" : "Allow: POST\r\n";
        return;
    }
    exchange->action = (ration_action){.operation = route->operation};
    if (route->members != NULL)
        guard_check(exchange);
    if (route->members != NULL && !has_reply(exchange))
        members_read(exchange);
    if (route->read != NULL && !has_reply(exchange))
        route->read(exchange);
}
