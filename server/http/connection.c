#include "connection.h"

#include "handlers.h"
#include "server/core/log.h"

#include <errno.h>
#include <unistd.h>

/* A request may be on its way when the drain begins, so even an idle connection gets this long. */
#define DRAIN_IDLE_MS 500
/* Closing with input unread sends a reset, which could overtake the last answer. */
#define LINGER_MS 2000
#define MAX_THREAD_WAIT_MS 5000
/* Of libuv's eight threads, those that may wait for the store. The rest are for reports. */
#define STORE_THREADS 4
/* With this much input it stops reading, and with this much output it stops serving. */
#define MAX_BUFFERED (64 * 1024)

enum stage {
    STAGE_READING,
    STAGE_QUEUED,   /* the library's queue has the group */
    STAGE_PARKED,   /* it needs a thread, and none is free */
    STAGE_WORKING,  /* a thread has the exchange */
    STAGE_CLOSING,  /* the last answer is made. From here on, input is thrown away */
    STAGE_LINGERING /* and it is sent */
};

struct connection {
    int fd;
    uv_poll_t poll;
    int events; /* that the poll waits for */
    struct loop *loop;
    LIST_ENTRY(connection) in_loop;
    enum stage stage;
    uint64_t deadline_ms; /* for the client to send a whole request, or to read an answer */
    struct bytes input;
    struct bytes output;
    size_t sent;    /* of the output */
    bool is_at_end; /* the client will send no more */

    int64_t submitted_at_us;
    bool is_waiter;
    uv_work_t work;
    struct exchange exchange;
};

static void resume(struct connection *connection);

static void allow(struct connection *connection, int64_t duration_ms)
{
    connection->deadline_ms = uv_now(&connection->loop->uv) + (uint64_t)duration_ms;
}

static void await_request(struct connection *connection)
{
    exchange_reset(&connection->exchange);
    allow(connection, connection->exchange.loaded->settings->idle_timeout_us / RATION_MILLISECOND);
}

static void send_reply(struct connection *connection)
{
    bool closes =
        !connection->exchange.request.keeps_alive || connection->loop->drain_until_ms != 0;
    reply_write(&connection->exchange, closes, &connection->output);
    connection->stage = closes ? STAGE_CLOSING : STAGE_READING;
    await_request(connection);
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
    const ration_group *group = exchange->group;
    if (connection->is_waiter)
        service.waiters--;
    if (group->overloaded)
        service.overloaded++;
    if (exchange->action.operation == RATION_TAKE)
        ration_tally_add(service.tally, group, monotonic_us() - connection->submitted_at_us,
                         log_for_tally, NULL);
    else if (group->status != RATION_OK && !is_mistake(group->status))
        log_line(LOG_TROUBLE, "%s", group->error.message);
    if (group->cancelled)
        reply_failure(exchange, RATION_UNAVAILABLE, "the wait was cut short; try again");
    else
        exchange->route->answer(exchange);
    send_reply(connection);
}

/* Waiters get only half of the connections, so that they cannot use them up. */
static void submit(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    bool waits = may_wait(exchange);
    connection->is_waiter =
        waits && take_place(&service.waiters, (service.max_connections + 1) / 2);
    if (waits && !connection->is_waiter)
        exchange->action.flags |= RATION_NO_WAIT;
    exchange->group->context = connection;
    connection->submitted_at_us = monotonic_us();
    if (ration_queue_submit(connection->loop->queue, exchange->group, &exchange->action)) {
        answer_for_group(connection);
    } else {
        connection->stage = STAGE_QUEUED;
        service.pending += !connection->is_waiter;
    }
}

void connection_group_done(ration_group *group)
{
    struct connection *connection = group->context;
    service.pending -= !connection->is_waiter;
    answer_for_group(connection);
    resume(connection);
}

/* ---- Running on a thread --------------------------------------------------------------------- */

static void work(uv_work_t *work)
{
    struct connection *connection = work->data;
    connection->exchange.route->answer(&connection->exchange);
}

static void after_work(uv_work_t *work, int status)
{
    (void)status;
    struct connection *connection = work->data;
    service.store_threads -= !connection->exchange.route->is_report;
    send_reply(connection);
    resume(connection);
}

static void find_thread(struct connection *connection)
{
    if (connection->exchange.route->is_report ||
        take_place(&service.store_threads, STORE_THREADS)) {
        connection->stage = STAGE_WORKING;
        uv_queue_work(&connection->loop->uv, &connection->work, work, after_work);
    } else if (connection->stage != STAGE_PARKED) {
        connection->stage = STAGE_PARKED;
        allow(connection, MAX_THREAD_WAIT_MS);
    } else if (uv_now(&connection->loop->uv) >= connection->deadline_ms) {
        service.overloaded++;
        reply_failure(&connection->exchange, RATION_TIMEOUT,
                      "the store is too slow: this request queued for 5 s and was never sent");
        send_reply(connection);
    }
}

/* ---- Serving --------------------------------------------------------------------------------- */

static void run_request(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    const struct request *request = &exchange->request;
    exchange->loaded = loaded_config_refresh(exchange->loaded);
    if (request->progress == REQUEST_BAD) {
        /* A gateway may report no more than a 500, so the log has to say why. */
        log_line(LOG_TROUBLE, "%s", request->fault);
        reply_error(exchange, request->fault_status, "%s", request->fault);
    } else {
        routes_read(exchange);
    }
    if (has_reply(exchange))
        send_reply(connection);
    else if (exchange->group != NULL)
        submit(connection);
    else
        find_thread(connection);
}

static bool is_ready(const struct connection *connection)
{
    return connection->stage == STAGE_READING && connection->output.len < MAX_BUFFERED;
}

/* Serves the requests in the input for as long as each is answered at once. */
static void serve(struct connection *connection)
{
    struct request *request = &connection->exchange.request;
    struct bytes *input = &connection->input;
    size_t done = 0;
    while (done < input->len && is_ready(connection)) {
        done += request_parse(request, input->at + done, input->len - done);
        if (request->progress == REQUEST_AWAITS_CONTINUE)
            bytes_add_text(&connection->output, "HTTP/1.1 100 Continue\r\n\r\n");
        else if (request->progress != REQUEST_PARTIAL)
            run_request(connection);
    }
    bytes_consume(input, connection->stage >= STAGE_CLOSING ? input->len : done);
}

/* ---- The socket ------------------------------------------------------------------------------ */

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    LIST_REMOVE(connection, in_loop);
    close(connection->fd);
    exchange_reset(&connection->exchange);
    loaded_config_drop(connection->exchange.loaded);
    free(connection->input.at);
    free(connection->output.at);
    free(connection);
    service.connections--;
}

/* It closes as soon as no request is running. The answer to that one cannot be sent. */
static void break_off(struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    bytes_free(&connection->input);
    bytes_free(&connection->output);
    connection->sent = 0;
    connection->is_at_end = true;
}

static void flush(struct connection *connection)
{
    struct bytes *output = &connection->output;
    size_t left = output->failed ? 0 : output->len - connection->sent;
    ssize_t len = left > 0 ? send(connection->fd, output->at + connection->sent, left, 0) : 0;
    if (output->failed || (len < 0 && errno != EAGAIN))
        break_off(connection);
    connection->sent += len > 0 ? (size_t)len : 0;
    if (connection->sent >= output->len) {
        bytes_free(output);
        connection->sent = 0;
    }
    if (connection->stage == STAGE_CLOSING && output->len == 0) {
        shutdown(connection->fd, SHUT_WR);
        connection->stage = STAGE_LINGERING;
        allow(connection, LINGER_MS);
    }
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    /* After an error libuv has stopped polling, and what came before it is still to be read. */
    if (status != 0)
        connection->events = 0;
    if (status != 0 || (events & UV_READABLE) != 0) {
        char received[MAX_BUFFERED];
        ssize_t len = recv(connection->fd, received, sizeof received, 0);
        if (len > 0)
            bytes_add(&connection->input, received, (size_t)len);
        connection->is_at_end = len == 0;
        if (connection->input.failed || (len < 0 && errno != EAGAIN))
            break_off(connection);
    }
    resume(connection);
}

/* After every event. It reads on while a request runs, since that is how a hang-up is noticed. */
static void resume(struct connection *connection)
{
    do {
        serve(connection);
        flush(connection);
    } while (connection->input.len > 0 && is_ready(connection));
    bool is_running = connection->stage != STAGE_READING && connection->stage < STAGE_CLOSING;
    if (connection->is_at_end && connection->output.len == 0 && !is_running) {
        uv_close((uv_handle_t *)&connection->poll, on_closed);
        return;
    }
    if (connection->is_at_end && connection->stage == STAGE_QUEUED && connection->is_waiter)
        ration_queue_cancel(connection->loop->queue, connection->exchange.group, 0);
    bool reads = !connection->is_at_end && connection->input.len < MAX_BUFFERED;
    int events = (reads ? UV_READABLE : 0) | (connection->output.len > 0 ? UV_WRITABLE : 0);
    if (events != connection->events)
        uv_poll_start(&connection->poll, events, on_socket);
    connection->events = events;
}

void connection_open(struct loop *loop, int fd, struct peer peer)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (connection == NULL || uv_poll_init(&loop->uv, &connection->poll, fd) != 0) {
        free(connection);
        close(fd);
        service.connections--;
        return;
    }
    connection->fd = fd;
    connection->poll.data = connection->work.data = connection;
    connection->loop = loop;
    connection->exchange.peer = peer;
    connection->exchange.loaded = loaded_config_refresh(NULL);
    LIST_INSERT_HEAD(&loop->connections, connection, in_loop);
    await_request(connection);
    resume(connection);
}

/* ---- Time ------------------------------------------------------------------------------------ */

static void sweep(struct connection *connection, uint64_t now_ms, uint64_t drain_until_ms)
{
    struct exchange *exchange = &connection->exchange;
    if (connection->stage == STAGE_PARKED) {
        find_thread(connection);
        resume(connection);
    } else if (connection->stage == STAGE_QUEUED) {
        if (drain_until_ms != 0 && now_ms >= drain_until_ms)
            ration_queue_cancel(connection->loop->queue, exchange->group, 0);
    } else if (connection->stage != STAGE_WORKING) {
        /* Else it would keep an old file's tiers in memory. */
        exchange->loaded = loaded_config_refresh(exchange->loaded);
        /* A drain leaves a body time to arrive, and anything else a moment. */
        if (drain_until_ms != 0 && exchange->request.headers != NULL)
            connection->deadline_ms = drain_until_ms;
        else if (drain_until_ms != 0 && connection->deadline_ms > now_ms + DRAIN_IDLE_MS)
            allow(connection, DRAIN_IDLE_MS);
        if (now_ms >= connection->deadline_ms)
            uv_close((uv_handle_t *)&connection->poll, on_closed);
    }
}

/* A connection that is closed stays in the list until the end of this turn of the loop. */
void connections_sweep(struct loop *loop)
{
    for (struct connection *connection = LIST_FIRST(&loop->connections); connection != NULL;
         connection = LIST_NEXT(connection, in_loop))
        if (!uv_is_closing((uv_handle_t *)&connection->poll))
            sweep(connection, uv_now(&loop->uv), loop->drain_until_ms);
}
