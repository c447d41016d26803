#include "worker.h"

#include "connection.h"
#include "server/core/log.h"

#include <inttypes.h>
#include <unistd.h>

#define SWEEP_INTERVAL_MS 250
#define DRAIN_SWEEP_INTERVAL_MS 20

struct arrival {
    int fd;
    struct peer peer;
};

static struct worker {
    struct loop loop;
    uv_thread_t thread;
    int arrivals[2]; /* a pipe, whose end means to drain */
    uv_poll_t arrivals_poll;
    uv_poll_t queue_poll;
    uv_timer_t sweep;
} * workers;
static size_t worker_count;

static void turn_away(int fd)
{
    service.connections_refused++;
    log_line(LOG_TROUBLE, "turning connections away: %" PRId64 " are open; raise max_connections",
             service.max_connections);
    struct exchange exchange = {0};
    struct bytes out = {0};
    reply_failure(&exchange, RATION_UNAVAILABLE, "too many connections");
    reply_write(&exchange, true, &out);
    /* Closing with input unread sends a reset; the end of the answer has to go out ahead of it. */
    if (send(fd, out.at, out.len, 0) > 0)
        shutdown(fd, SHUT_WR);
    close(fd);
    bytes_free(&out);
    exchange_reset(&exchange);
}

/* Dealing them out in turn loads workers evenly, however few and long-lived connections are. */
void workers_adopt(int fd, const struct endpoint *peer)
{
    static size_t turn;
    struct worker *worker = &workers[turn++ % worker_count];
    struct arrival arrival = {fd, {endpoint_address(peer), peer->any.sa_family == AF_UNIX}};
    if (take_place(&service.connections, service.max_connections)) {
        /* A write this small is atomic, and waits if the pipe is full. */
        if (TEMP_FAILURE_RETRY(write(worker->arrivals[1], &arrival, sizeof arrival)) > 0)
            return;
        service.connections--;
    }
    turn_away(fd);
}

static void on_sweep(uv_timer_t *timer)
{
    struct loop *loop = timer->loop->data;
    connections_sweep(loop);
    if (loop->drain_until_ms != 0 && LIST_EMPTY(&loop->connections))
        uv_stop(&loop->uv);
}

static void on_arrivals(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct worker *worker = poll->loop->data;
    struct loop *loop = &worker->loop;
    struct arrival arrivals[256];
    ssize_t size = read(worker->arrivals[0], arrivals, sizeof arrivals);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *arrivals; i++)
        connection_open(loop, arrivals[i].fd, arrivals[i].peer);
    if (size != 0)
        return;
    uv_poll_stop(poll);
    loop->drain_until_ms = uv_now(&loop->uv) + DRAIN_MS;
    ration_queue_cancel(loop->queue, NULL, DRAIN_MS * RATION_MILLISECOND);
    uv_timer_start(&worker->sweep, on_sweep, 0, DRAIN_SWEEP_INTERVAL_MS);
}

static void on_groups(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct loop *loop = poll->loop->data;
    for (ration_group *group; (group = ration_queue_next(loop->queue)) != NULL;)
        connection_group_done(group);
}

static void run(void *argument)
{
    struct loop *loop = argument;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    ration_queue_close(loop->queue);
}

static ration_status start(struct worker *worker, ration_error *error)
{
    /* A slow store gets only a share of the connections, so that it cannot use them up. */
    size_t max_pending = (size_t)(service.max_connections - service.max_connections / 10);
    int queue_fd;
    TRY(ration_queue_open(service.store, max_pending, &worker->loop.queue, &queue_fd, error));
    uv_loop_t *loop = &worker->loop.uv;
    TRY(started(uv_loop_init(loop), error));
    loop->data = worker;
    TRY(started(uv_pipe(worker->arrivals, 0, 0), error));
    TRY(started(uv_poll_init(loop, &worker->arrivals_poll, worker->arrivals[0]), error));
    TRY(started(uv_poll_init(loop, &worker->queue_poll, queue_fd), error));
    uv_poll_start(&worker->arrivals_poll, UV_READABLE, on_arrivals);
    uv_poll_start(&worker->queue_poll, UV_READABLE, on_groups);
    uv_timer_init(loop, &worker->sweep);
    uv_timer_start(&worker->sweep, on_sweep, SWEEP_INTERVAL_MS, SWEEP_INTERVAL_MS);
    return started(uv_thread_create(&worker->thread, run, &worker->loop), error);
}

ration_status workers_start(size_t count, ration_error *error)
{
    json_object_seed(0); /* Else the first workers to need it would race to. */
    workers = calloc(count, sizeof *workers);
    if (workers == NULL)
        return out_of_memory(error);
    for (; worker_count < count; worker_count++)
        TRY(start(&workers[worker_count], error));
    return RATION_OK;
}

void workers_stop(void)
{
    for (size_t i = 0; i < worker_count; i++)
        close(workers[i].arrivals[1]);
    log_line(LOG_NOTICE, "draining");
    for (size_t i = 0; i < worker_count; i++)
        uv_thread_join(&workers[i].thread);
}
