#include "connection.h"

#include "reply.h"
#include "routes.h"
#include "server/core/clock.h"
#include "server/core/log.h"
#include "server/net/endpoint.h"

#include <stdio.h>
#include <unistd.h>

/* A request may be on its way when the drain begins, so even an idle connection gets this long. */
#define DRAIN_IDLE_MS 500
/* Closing with input unread sends a reset, which could overtake the last answer. */
#define LINGER_MS 2000
#define MAX_THREAD_WAIT_MS 5000
#define MAX_UNREAD (64 * 1024)

enum stage {
    STAGE_READING,
    STAGE_QUEUED,  /* the library's queue has the group */
    STAGE_PARKED,  /* it needs a thread, and none is free */
    STAGE_WORKING, /* a thread has the exchange */
    STAGE_CLOSING  /* the last answer is made, and input is thrown away */
};

struct connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    struct loop *loop;
    LIST_ENTRY(connection) in_loop;
    enum stage stage;
    uint64_t deadline_ms; /* for the client to send a whole request, or to read an answer */
    struct bytes unread;  /* what came while it was busy */
    size_t writes;        /* that the client is slow to read. Until they end, it is busy */
    bool is_paused;
    bool is_at_end; /* the client will send no more */
    bool is_broken;
    uv_shutdown_t shutdown;

    int64_t submitted_at_us;
    bool is_waiter;
    uv_work_t work;
    struct reply made; /* by the thread */
    struct exchange exchange;
};

struct write {
    uv_write_t request;
    char bytes[];
};

static void resume(struct connection *connection);

static void allow(struct connection *connection, int64_t duration_ms)
{
    connection->deadline_ms = uv_now(&connection->loop->uv) + (uint64_t)duration_ms;
}

static void allow_idle_time(struct connection *connection)
{
    allow(connection, connection->exchange.loaded->settings->idle_timeout_us / RATION_MILLISECOND);
}

static void end_exchange(struct exchange *exchange)
{
    json_decref(exchange->json);
    ration_group_free(exchange->group);
    exchange->json = NULL;
    exchange->group = NULL;
    bytes_free(&exchange->costs);
    bytes_free(&exchange->cost_members);
    request_begin(&exchange->request);
}

/* ---- Writing and closing --------------------------------------------------------------------- */

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    struct exchange *exchange = &connection->exchange;
    end_exchange(exchange);
    bytes_free(&exchange->request.text);
    bytes_free(&connection->unread);
    loaded_config_drop(exchange->loaded);
    capacity_leave(&exchange->service->connections);
    free(connection);
}

static void close_now(struct connection *connection)
{
    LIST_REMOVE(connection, in_loop);
    uv_close(&connection->handle, on_closed);
}

static void on_shut_down(uv_shutdown_t *shutdown, int status)
{
    if (status == 0)
        allow(shutdown->handle->data, LINGER_MS);
}

static void on_written(uv_write_t *request, int status)
{
    struct connection *connection = request->handle->data;
    free(request);
    connection->writes--;
    connection->is_broken |= status != 0;
    if (!uv_is_closing(&connection->handle))
        resume(connection);
}

static bool write_later(struct connection *connection, const char *bytes, size_t len)
{
    struct write *write = malloc(sizeof *write + len);
    if (write != NULL &&
        uv_write(&write->request, &connection->stream,
                 &(uv_buf_t){memcpy(write->bytes, bytes, len), len}, 1, on_written) == 0) {
        connection->writes++;
        return true;
    }
    free(write);
    return false;
}

static void flush(struct connection *connection)
{
    struct bytes *output = &connection->loop->output;
    connection->is_broken |= output->failed;
    if (output->len > 0 && !connection->is_broken) {
        int result = uv_try_write(&connection->stream, &(uv_buf_t){output->at, output->len}, 1);
        size_t sent = result > 0 ? (size_t)result : 0;
        if (sent < output->len)
            connection->is_broken = !write_later(connection, output->at + sent, output->len - sent);
    }
    bytes_clear(output);
    if (connection->stage == STAGE_CLOSING && uv_is_writable(&connection->stream))
        uv_shutdown(&connection->shutdown, &connection->stream, on_shut_down);
}

static void send_reply(struct connection *connection, struct reply reply)
{
    struct exchange *exchange = &connection->exchange;
    bool closes = !exchange->request.keeps_alive || exchange->request.fault != NULL ||
                  connection->loop->drain_until_ms != 0;
    reply_write(reply, exchange, closes, &connection->loop->output);
    end_exchange(exchange);
    connection->stage = closes ? STAGE_CLOSING : STAGE_READING;
    allow_idle_time(connection);
}

/* ---- Running a group ------------------------------------------------------------------------- */

static bool may_wait(const struct exchange *exchange)
{
    if (exchange->action.operation != RATION_TAKE)
        return false;
    if ((exchange->action.flags & RATION_OWN_WAIT) != 0)
        return exchange->action.wait_us > 0;
    for (size_t i = 0; i < exchange->group->count; i++)
        if (exchange->group->members[i]->wait_us > 0)
            return true;
    return false;
}

static void answer_for_group(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct service *service = exchange->service;
    const ration_group *group = exchange->group;
    if (connection->is_waiter)
        capacity_leave(&service->waiters);
    if (group->overloaded)
        service->overloaded++;
    if (exchange->action.operation == RATION_TAKE)
        ration_tally_add(service->tally, group, monotonic_us() - connection->submitted_at_us,
                         log_for_tally, NULL);
    else if (group->status != RATION_OK && !is_mistake(group->status))
        log_line(LOG_TROUBLE, "%s", group->error.message);
    send_reply(connection, group->cancelled
                               ? reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, "unavailable",
                                             "the wait was cut short; try again")
                               : exchange->route->answer(exchange));
}

static void submit(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    ration_queue *queue = connection->loop->queue;
    bool waits = may_wait(exchange);
    connection->is_waiter = waits && capacity_enter(&exchange->service->waiters);
    if (waits && !connection->is_waiter)
        exchange->action.flags |= RATION_NO_WAIT;
    exchange->group->context = connection;
    connection->submitted_at_us = monotonic_us();
    if (ration_queue_submit(queue, exchange->group, &exchange->action)) {
        answer_for_group(connection);
        return;
    }
    connection->stage = STAGE_QUEUED;
    exchange->service->pending += !connection->is_waiter;
    if (connection->is_at_end && connection->is_waiter)
        ration_queue_cancel(queue, exchange->group, 0);
}

void connection_group_done(ration_group *group)
{
    struct connection *connection = group->context;
    connection->exchange.service->pending -= !connection->is_waiter;
    answer_for_group(connection);
    resume(connection);
}

/* ---- Running on a thread --------------------------------------------------------------------- */

static void work(uv_work_t *work)
{
    struct connection *connection = work->data;
    connection->made = connection->exchange.route->answer(&connection->exchange);
}

static void after_work(uv_work_t *work, int status)
{
    (void)status;
    struct connection *connection = work->data;
    if (!connection->exchange.route->is_report)
        capacity_leave(&connection->exchange.service->store_threads);
    send_reply(connection, connection->made);
    resume(connection);
}

static void find_thread(struct connection *connection)
{
    struct service *service = connection->exchange.service;
    if (connection->exchange.route->is_report || capacity_enter(&service->store_threads)) {
        connection->stage = STAGE_WORKING;
        connection->work.data = connection;
        uv_queue_work(&connection->loop->uv, &connection->work, work, after_work);
    } else if (connection->stage != STAGE_PARKED) {
        connection->stage = STAGE_PARKED;
        allow(connection, MAX_THREAD_WAIT_MS);
    } else if (uv_now(&connection->loop->uv) >= connection->deadline_ms) {
        service->overloaded++;
        send_reply(connection,
                   reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, "timeout",
                               "the store is too slow: this request queued for 5 s and was never "
                               "sent"));
    }
}

/* ---- Reading --------------------------------------------------------------------------------- */

static void run_request(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    loaded_config_refresh(&exchange->loaded);
    struct reply reply;
    if (!routes_read(exchange, &reply))
        send_reply(connection, reply);
    else if (exchange->group != NULL)
        submit(connection);
    else
        find_thread(connection);
}

/* A gateway may report no more than a 500, so the log has to say why. */
static struct reply reply_to_fault(const struct request *request)
{
    char message[256];
    snprintf(message, sizeof message, "cannot read the request: %s%s%s", request->fault,
             *request->near_fault != '\0' ? ", at " : "", request->near_fault);
    log_line(LOG_TROUBLE, "%s", message);
    llhttp_status_t status = request->fault_status;
    const char *cause = status == HTTP_STATUS_BAD_REQUEST           ? "invalid"
                        : status == HTTP_STATUS_SERVICE_UNAVAILABLE ? "no_memory"
                                                                    : "too_large";
    return reply_error(status, cause, "%s", message);
}

static bool is_ready(const struct connection *connection)
{
    return connection->stage == STAGE_READING && connection->writes == 0 && !connection->is_broken;
}

/* Serves the requests in `data` for as long as each is answered at once, and keeps the rest. */
static void serve(struct connection *connection, const char *data, size_t len)
{
    struct request *request = &connection->exchange.request;
    const char *end = data + len;
    while (data < end && is_ready(connection)) {
        enum progress progress = request_parse(request, &data, end);
        if (progress == REQUEST_WHOLE)
            run_request(connection);
        else if (progress == REQUEST_BAD)
            send_reply(connection, reply_to_fault(request));
        else if (progress == REQUEST_AWAITS_CONTINUE)
            bytes_add_text(&connection->loop->output, "HTTP/1.1 100 Continue\r\n\r\n");
    }
    if (data < end && connection->stage != STAGE_CLOSING)
        bytes_add(&connection->unread, data, (size_t)(end - data));
    connection->is_broken |= connection->unread.failed;
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct loop *loop = ((struct connection *)handle->data)->loop;
    *buffer = (uv_buf_t){loop->input, sizeof loop->input};
}

static void on_read(uv_stream_t *stream, ssize_t len, const uv_buf_t *buffer)
{
    struct connection *connection = stream->data;
    if (len > 0) {
        serve(connection, buffer->base, (size_t)len);
    } else if (len < 0) {
        connection->is_at_end = true;
        connection->is_broken |= len != UV_EOF;
        if (connection->stage == STAGE_QUEUED && connection->is_waiter)
            ration_queue_cancel(connection->loop->queue, connection->exchange.group, 0);
    }
    resume(connection);
}

/* After every event. It reads on while it is busy, since that is how a hang-up is noticed. */
static void resume(struct connection *connection)
{
    if (connection->unread.len > 0 &&
        (is_ready(connection) || connection->stage == STAGE_CLOSING)) {
        struct bytes unread = connection->unread;
        connection->unread = (struct bytes){0};
        serve(connection, unread.at, unread.len);
        bytes_free(&unread);
    }
    flush(connection);
    bool is_running = connection->stage == STAGE_QUEUED || connection->stage == STAGE_WORKING;
    bool is_done =
        connection->is_at_end && connection->writes == 0 && connection->stage != STAGE_PARKED;
    if (!is_running && (is_done || connection->is_broken)) {
        close_now(connection);
        return;
    }
    bool pauses = connection->is_at_end || connection->unread.len >= MAX_UNREAD;
    if (pauses && !connection->is_paused)
        uv_read_stop(&connection->stream);
    else if (!pauses && connection->is_paused)
        uv_read_start(&connection->stream, on_allocate, on_read);
    connection->is_paused = pauses;
}

void connection_open(struct loop *loop, int fd)
{
    struct endpoint peer;
    struct connection *connection =
        endpoint_of_peer(fd, &peer) ? calloc(1, sizeof *connection) : NULL;
    if (connection == NULL) {
        close(fd);
        capacity_leave(&loop->service->connections);
        return;
    }
    struct exchange *exchange = &connection->exchange;
    exchange->service = loop->service;
    exchange->is_unix = peer.any.sa_family == AF_UNIX;
    exchange->peer = address_of(&peer.any);
    loaded_config_refresh(&exchange->loaded);
    request_begin(&exchange->request);
    if (exchange->is_unix) {
        uv_pipe_init(&loop->uv, &connection->pipe, false);
        connection->is_broken = uv_pipe_open(&connection->pipe, fd) != 0;
    } else {
        uv_tcp_init(&loop->uv, &connection->tcp);
        uv_tcp_nodelay(&connection->tcp, true);
        connection->is_broken = uv_tcp_open(&connection->tcp, fd) != 0;
    }
    if (connection->is_broken)
        close(fd);
    connection->handle.data = connection;
    connection->loop = loop;
    connection->is_paused = true;
    LIST_INSERT_HEAD(&loop->connections, connection, in_loop);
    allow_idle_time(connection);
    resume(connection);
}

/* ---- Time ------------------------------------------------------------------------------------ */

static void sweep(struct connection *connection, uint64_t now_ms)
{
    struct loop *loop = connection->loop;
    if (connection->stage == STAGE_PARKED) {
        find_thread(connection);
        resume(connection);
    } else if (connection->stage == STAGE_QUEUED) {
        if (loop->drain_until_ms != 0 && now_ms >= loop->drain_until_ms)
            ration_queue_cancel(loop->queue, connection->exchange.group, 0);
    } else if (connection->stage != STAGE_WORKING) {
        /* Else it would keep an old file's tiers in memory. */
        loaded_config_refresh(&connection->exchange.loaded);
        /* A drain leaves a body time to arrive, and anything else a moment. */
        if (loop->drain_until_ms != 0 && connection->exchange.request.body_start != 0)
            connection->deadline_ms = loop->drain_until_ms;
        else if (loop->drain_until_ms != 0 && connection->deadline_ms > now_ms + DRAIN_IDLE_MS)
            allow(connection, DRAIN_IDLE_MS);
        if (now_ms >= connection->deadline_ms)
            close_now(connection);
    }
}

void connections_sweep(struct loop *loop)
{
    struct connection *next = LIST_FIRST(&loop->connections);
    for (struct connection *connection; (connection = next) != NULL;) {
        next = LIST_NEXT(connection, in_loop);
        sweep(connection, uv_now(&loop->uv));
    }
}
