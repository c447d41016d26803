#include "http.h"

#include "reply.h"
#include "report.h"
#include "routes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* libmicrohttpd keeps a header, a second copy of its cookies and the answer's header in this, and
 * clears all of it after each request. */
#define CONNECTION_MEMORY ((size_t)MAX_HEADER_SIZE * 5 / 2)

#define AUTH_PREFIX "/auth/"

static const struct {
    const char *path;
    enum operation operation;
} api_routes[] = {{"/v1/take", OP_TAKE},
                  {"/v1/peek", OP_PEEK},
                  {"/v1/give-back", OP_GIVE_BACK},
                  {"/v1/clear", OP_CLEAR}};

void http_allow_time(struct exchange *exchange)
{
    exchange->deadline_us = monotonic_us() + exchange->edition->settings->idle_timeout_us;
}

static enum MHD_Result wrong_method(struct exchange *exchange, const char *allowed)
{
    return reply_send(
        exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
        reply_with(reply_error("method_not_allowed", "%s takes only %s", exchange->path, allowed),
                   MHD_HTTP_HEADER_ALLOW, allowed));
}

static enum MHD_Result health_serve(struct exchange *exchange)
{
    return reply_send(exchange, MHD_HTTP_OK, reply_text("ok\n"));
}

static enum MHD_Result if_reading(struct exchange *exchange, responder *serve)
{
    if (strcmp(exchange->method, "GET") != 0 && strcmp(exchange->method, "HEAD") != 0)
        return wrong_method(exchange, "GET, HEAD");
    return serve(exchange);
}

static enum MHD_Result route(struct exchange *exchange)
{
    const char *path = exchange->path;
    if (strncmp(path, AUTH_PREFIX, strlen(AUTH_PREFIX)) == 0)
        return auth_serve(exchange, path + strlen(AUTH_PREFIX));
    for (size_t i = 0; i < sizeof api_routes / sizeof *api_routes; i++)
        if (strcmp(path, api_routes[i].path) == 0)
            return strcmp(exchange->method, "POST") == 0
                       ? api_serve(exchange, api_routes[i].operation)
                       : wrong_method(exchange, "POST");
    if (strcmp(path, "/healthz") == 0)
        return if_reading(exchange, health_serve);
    if (strcmp(path, "/metrics") == 0)
        return if_reading(exchange, metrics_serve);

    return reply_send(exchange, MHD_HTTP_NOT_FOUND,
                      reply_error("not_found",
                                  "there is no route \"%s\"; there are /auth/POLICY, /v1/take, "
                                  "/v1/peek, /v1/give-back, /v1/clear, /metrics and /healthz",
                                  ESCAPED(path)));
}

static enum MHD_Result body_too_large(const struct exchange *exchange)
{
    reply_and_hang_up(exchange->fd, MHD_HTTP_CONTENT_TOO_LARGE, "too_large",
                      "the body is larger than 32 KiB");
    return MHD_NO;
}

static enum MHD_Result on_header(struct exchange *exchange)
{
    exchange->stage = STAGE_READING;
    edition_refresh(&exchange->edition);
    if (MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > MAX_HEADER_SIZE) {
        reply_and_hang_up(exchange->fd, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, "too_large",
                          "the header is larger than 16 KiB");
        return MHD_NO;
    }
    const char *length = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length != NULL && strtoull(length, NULL, 10) > MAX_BODY_SIZE)
        return body_too_large(exchange);
    return MHD_YES;
}

static enum MHD_Result on_body(struct exchange *exchange, const char *data, size_t *len)
{
    if (*len > MAX_BODY_SIZE - exchange->body_len)
        return body_too_large(exchange);
    char *body = realloc(exchange->body, exchange->body_len + *len);
    if (body == NULL)
        return MHD_NO;
    memcpy(body + exchange->body_len, data, *len);
    exchange->body = body;
    exchange->body_len += *len;
    *len = 0;
    return MHD_YES;
}

/* Called for the header, for each piece of the body, at its end, and after a suspension. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *len, void **request_context)
{
    (void)unused;
    (void)version;
    struct exchange *exchange =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (exchange == NULL)
        return MHD_NO;
    *request_context = exchange;
    if (exchange->stage == STAGE_IDLE)
        return on_header(exchange);
    if (*len > 0)
        return on_body(exchange, data, len);
    if (exchange->stage == STAGE_ANSWERING)
        return exchange->job.respond(exchange);
    exchange->stage = STAGE_ANSWERING;
    exchange->method = method;
    exchange->path = path;
    return route(exchange);
}

static void on_request_end(void *unused, struct MHD_Connection *connection, void **request_context,
                           enum MHD_RequestTerminationCode why)
{
    (void)unused;
    (void)connection;
    (void)why;
    struct exchange *exchange = *request_context;
    if (exchange == NULL)
        return;
    free(exchange->body);
    exchange->body = NULL;
    exchange->body_len = 0;
    exchange->stage = STAGE_IDLE;
    http_allow_time(exchange);
}

/* No route or policy has a name that needs escapes, and "%00" would cut a path short unseen. */
static size_t keep_escapes(void *unused, struct MHD_Connection *connection, char *text)
{
    (void)unused;
    (void)connection;
    return strlen(text);
}

struct MHD_Daemon *http_start(MHD_NotifyConnectionCallback on_connection, void *context)
{
    /* The server counts connections and their time itself, across workers and reloads. */
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME,
        0, NULL, NULL, on_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, UINT_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, context,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_END);
    // clang-format on
}
