#include "routes.h"

#include "admin.h"
#include "api.h"
#include "auth.h"
#include "body.h"
#include "guard.h"
#include "health.h"
#include "metrics.h"
#include "reply.h"

#include <stdio.h>
#include <strings.h>

// clang-format off
static const struct route routes[] = {
    {"/auth", METHOD_ANY, OP_TAKE, auth_read, auth_answer, NULL},

    {"/v1/take", METHOD_POST, OP_TAKE, api_read_take, api_answer,
     "policy, key, tier, cost, costs, force, receipt"},
    {"/v1/peek", METHOD_POST, OP_PEEK, api_read_peek, api_answer,
     "policy, key, client, tier, cost, costs"},
    {"/v1/give-back", METHOD_POST, OP_GIVE_BACK, api_read_give_back, api_answer,
     "policy, key, tier, cost, costs, receipt"},
    {"/v1/settle", METHOD_POST, OP_SETTLE, api_read_settle, api_answer,
     "policy, key, tier, cost, costs, receipt"},
    {"/v1/release", METHOD_POST, OP_RELEASE, api_read_lease, api_answer,
     "policy, key, tier, receipt"},
    {"/v1/extend", METHOD_POST, OP_EXTEND, api_read_lease, api_answer,
     "policy, key, tier, receipt"},
    {"/v1/clear", METHOD_POST, OP_CLEAR, api_read_clear, api_answer,
     "policy, key, client, tier, cost, all"},
    {"/v1/block", METHOD_POST, OP_BLOCK, api_read_block, api_answer,
     "policy, key, client, duration"},
    {"/v1/unblock", METHOD_POST, OP_UNBLOCK, api_read_key, api_answer, "policy, key, client"},

    {"/v1/blocks", METHOD_GET, OP_LIST_BLOCKS, admin_read_blocks, admin_answer_blocks, "policy"},
    {"/v1/stats", METHOD_GET, OP_STATS, NULL, admin_answer_stats, ""},
    {"/v1/resize", METHOD_POST, OP_RESIZE, admin_read_resize, admin_answer_stats,
     "keys, log_space"},
    {"/v1/top", METHOD_GET, .read = admin_top, .members = ""},
    {"/v1/explain", METHOD_POST, .read = admin_explain,
     .members = "method, url, client, headers, policy"},

    {"/metrics", METHOD_GET, OP_AWAIT_SURVEY, NULL, metrics_answer, NULL},
    {"/readyz", METHOD_GET, OP_AWAIT_PROBE, NULL, health_answer_ready, NULL},
    {"/healthz", METHOD_GET, .read = health_alive},
};
// clang-format on
#define ROUTES_END (routes + sizeof routes / sizeof *routes)

static bool starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* A proxy may send a whole URL. */
static const char *path_of(const char *target)
{
    if (!starts_with(target, "http://") && !starts_with(target, "https://"))
        return target;
    return strchrnul(strstr(target, "//") + 2, '/');
}

static const struct route *find(const char *path)
{
    if (strncmp(path, AUTH_POLICY_PREFIX, strlen(AUTH_POLICY_PREFIX)) == 0)
        path = "/auth";
    for (const struct route *route = routes; route < ROUTES_END; route++)
        if (strcmp(path, route->path) == 0)
            return route;
    return NULL;
}

static struct reply no_such_route(const char *path)
{
    char list[512];
    size_t len = 0;
    for (const struct route *route = routes; route < ROUTES_END; route++)
        len += (size_t)snprintf(list + len, sizeof list - len, ", %s", route->path);
    return reply_error(MHD_HTTP_NOT_FOUND, "not_found",
                       "there is no route \"%s\"; there are /auth/POLICY%s", PRINTABLE(path), list);
}

static bool method_fits(const struct route *route, const char *method, struct reply *reply)
{
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (route->method == METHOD_ANY ||
        (route->method == METHOD_GET ? reads : strcmp(method, "POST") == 0))
        return true;
    const char *allowed = route->method == METHOD_GET ? "GET, HEAD" : "POST";
    *reply = reply_error(MHD_HTTP_METHOD_NOT_ALLOWED, "method_not_allowed", "%s takes only %s",
                         route->path, allowed);
    reply_add_header(reply, MHD_HTTP_HEADER_ALLOW, allowed);
    return false;
}

struct parameter_search {
    const char *known;
    const char *unknown;
};

static enum MHD_Result find_unknown(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    (void)value;
    struct parameter_search *search = context;
    if (*name != '\0' && !is_listed(name, search->known))
        search->unknown = name;
    return MHD_YES;
}

/* A misspelt parameter would otherwise give a wider answer than was asked for, unseen. */
static bool check_members(struct connection *connection, struct reply *reply)
{
    const struct route *route = connection->route;
    if (route->method == METHOD_POST)
        return body_parse(connection, route->members, reply);
    struct parameter_search search = {.known = route->members};
    MHD_get_connection_values(connection->mhd, MHD_GET_ARGUMENT_KIND, find_unknown, &search);
    return search.unknown == NULL ||
           reply_reject(reply, "%s has no parameter \"%s\"; it has %s", route->path,
                        PRINTABLE(search.unknown),
                        *route->members != '\0' ? route->members : "none");
}

bool routes_read(struct connection *connection, const char *method, const char *target,
                 struct reply *reply)
{
    connection->path = path_of(target);
    const struct route *route = connection->route = find(connection->path);
    if (route == NULL) {
        *reply = no_such_route(connection->path);
        return false;
    }
    connection->task = (struct task){
        .operation = route->operation, .loaded = connection->loaded, .client_fd = connection->fd};
    return method_fits(route, method, reply) &&
           (!starts_with(route->path, "/v1/") || guard_admits(connection, reply)) &&
           (route->members == NULL || check_members(connection, reply)) &&
           (route->read == NULL || route->read(connection, reply));
}
