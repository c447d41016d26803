#include "intake.h"

#include "reply.h"
#include "routes.h"
#include "server/core/clock.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_HEADER_SIZE (40 * 1024) /* the 32 KiB that nginx accepts, and what a gateway adds */
#define MAX_BODY_SIZE (32 * 1024)   /* room for the longest key with every byte as \u00XX */
#define ANSWER_HEADER_ROOM 2048

static struct connection *connection_of(struct MHD_Connection *mhd)
{
    return MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void intake_allow_time(struct connection *connection)
{
    connection->deadline_us = monotonic_us() + connection->loaded->settings->idle_timeout_us;
}

/* libmicrohttpd notices the shutdown only if it is watching the socket. It checks a timeout of a
 * connection's own at every turn. */
void intake_close(struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    MHD_set_connection_option(connection->mhd, MHD_CONNECTION_OPTION_TIMEOUT, 1U);
}

/* ---- Down ------------------------------------------------------------------------------------ */

/* Without room for the answer's header, a take would be charged and never answered. */
static bool leaves_room(size_t size, size_t record_count)
{
    return size + record_count * RECORD_SIZE + ANSWER_HEADER_ROOM <= CONNECTION_MEMORY;
}

/* Called for the request line, before its query is split and the header is read. */
static void *on_target(void *unused, const char *target, struct MHD_Connection *mhd)
{
    (void)unused;
    struct connection *connection = connection_of(mhd);
    /* libmicrohttpd would copy and split the first Cookie header, which for 600 cookies takes twice
     * the memory of the whole request. This empty one comes first. */
    MHD_set_connection_value(mhd, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE, "");
    if (connection == NULL || target == NULL)
        return connection;

    /* If it runs out of memory while it splits the query, it neither answers nor closes. */
    size_t parameter_count = 1;
    for (const char *at = target; (at = strchr(at, '&')) != NULL; at++)
        parameter_count++;
    if (!leaves_room(strlen(target), parameter_count)) {
        reply_and_hang_up(connection->fd, MHD_HTTP_URI_TOO_LONG, "too_large",
                          "the query has too many parameters");
        intake_close(connection);
    }
    return connection;
}

static enum MHD_Result refuse(const struct connection *connection, unsigned status,
                              const char *cause, const char *message)
{
    reply_and_hang_up(connection->fd, status, cause, message);
    return MHD_NO;
}

static enum MHD_Result refuse_large_body(const struct connection *connection)
{
    return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE, "too_large",
                  "the body is larger than 32 KiB");
}

static enum MHD_Result on_header(struct connection *connection)
{
    struct MHD_Connection *mhd = connection->mhd;
    connection->stage = STAGE_READING;
    connection->restless_sweeps = 0;
    loaded_config_refresh(&connection->loaded);

    size_t size =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    int records =
        MHD_get_connection_values(mhd, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    if (size > MAX_HEADER_SIZE || !leaves_room(size, (size_t)records))
        return refuse(connection, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, "too_large",
                      "the header is larger than 40 KiB, or has too many lines");
    /* libmicrohttpd would wait for the end of any other kind of body until the connection closed.
     */
    const char *coding = connection_header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    if (coding != NULL && strcasecmp(coding, "chunked") != 0)
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "invalid",
                      "the only Transfer-Encoding is chunked");
    const char *length = connection_header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length != NULL && strtoull(length, NULL, 10) > MAX_BODY_SIZE)
        return refuse_large_body(connection);
    return MHD_YES;
}

static enum MHD_Result on_body(struct connection *connection, const char *data, size_t *len)
{
    if (*len > MAX_BODY_SIZE - connection->body_len)
        return refuse_large_body(connection);
    char *body = realloc(connection->body, connection->body_len + *len);
    if (body == NULL)
        return MHD_NO;
    memcpy(body + connection->body_len, data, *len);
    connection->body = body;
    connection->body_len += *len;
    connection->restless_sweeps = 0;
    *len = 0;
    return MHD_YES;
}

static enum MHD_Result answer(struct connection *connection)
{
    return reply_send(connection, connection->route->answer(connection));
}

static enum MHD_Result on_whole_request(struct connection *connection, const char *method,
                                        const char *target)
{
    connection->stage = STAGE_ANSWERING;
    struct reply reply;
    if (!routes_read(connection, method, target, &reply))
        return reply_send(connection, reply);
    if (runner_start(connection->loop->runner, &connection->task))
        return answer(connection);
    connection->stage = STAGE_RUNNING;
    MHD_suspend_connection(connection->mhd);
    return MHD_YES;
}

/* Called for the header, for each piece of the body, at its end, and after a suspension. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *mhd, const char *target,
                                  const char *method, const char *version, const char *data,
                                  size_t *len, void **request_context)
{
    (void)unused;
    (void)mhd;
    (void)version;
    struct connection *connection = *request_context;
    if (connection == NULL)
        return MHD_NO;
    if (connection->stage == STAGE_IDLE)
        return on_header(connection);
    if (*len > 0)
        return on_body(connection, data, len);
    if (connection->stage == STAGE_READING)
        return on_whole_request(connection, method, target);
    return answer(connection);
}

/* ---- Up -------------------------------------------------------------------------------------- */

void intake_resume(struct task *task)
{
    struct connection *connection = (void *)((char *)task - offsetof(struct connection, task));
    connection->stage = STAGE_ANSWERING;
    intake_allow_time(connection);
    MHD_resume_connection(connection->mhd);
}

static void on_request_end(void *unused, struct MHD_Connection *mhd, void **request_context,
                           enum MHD_RequestTerminationCode why)
{
    (void)unused;
    (void)mhd;
    struct connection *connection = *request_context;
    if (connection == NULL)
        return;
    connection_forget_request(connection);
    if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        intake_allow_time(connection);
}

/* No route or policy has a name that needs escapes, and "%00" would cut a path short unseen. */
static size_t keep_escapes(void *unused, struct MHD_Connection *mhd, char *text)
{
    (void)unused;
    (void)mhd;
    return strlen(text);
}

struct MHD_Daemon *intake_start(MHD_NotifyConnectionCallback on_connection, void *context)
{
    /* The server counts connections and their time itself, across workers and reloads. */
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME,
        0, NULL, NULL, on_request, NULL,
        MHD_OPTION_CONNECTION_LIMIT, UINT_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, context,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_END);
    // clang-format on
}
