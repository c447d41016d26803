#include "worker.h"

#include "connection.h"
#include "reply.h"
#include "server/core/log.h"
#include "server/net/loop.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#define SWEEP_INTERVAL_MS 250
#define DRAIN_SWEEP_INTERVAL_MS 20

struct worker {
    struct loop loop;
    pthread_t thread;
    int arrivals[2]; /* a pipe of new connections' descriptors; its end means to drain */
    uv_poll_t arrivals_poll;
    uv_poll_t queue_poll;
    uv_timer_t sweep;
};

static void turn_away(int fd)
{
    struct bytes out = {0};
    reply_write(reply_error(HTTP_STATUS_SERVICE_UNAVAILABLE, "unavailable", "too many connections"),
                NULL, true, &out);
    /* Closing with input unread sends a reset; the end of the answer has to go out ahead of it. */
    if (send(fd, out.at, out.len, 0) > 0)
        shutdown(fd, SHUT_WR);
    close(fd);
    bytes_free(&out);
}

void worker_adopt(struct worker *worker, int fd)
{
    struct service *service = worker->loop.service;
    if (capacity_enter(&service->connections)) {
        /* A write this small is atomic, and waits if the pipe is full. */
        if (TEMP_FAILURE_RETRY(write(worker->arrivals[1], &fd, sizeof fd)) > 0)
            return;
        capacity_leave(&service->connections);
    }
    service->connections_refused++;
    log_line(LOG_TROUBLE, "turning connections away: %" PRId64 " are open; raise max_connections",
             service->connections.limit);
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
    int fds[256];
    ssize_t size = read(worker->arrivals[0], fds, sizeof fds);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *fds; i++)
        connection_open(loop, fds[i]);
    if (size != 0)
        return;
    uv_poll_stop(poll);
    loop->drain_until_ms = uv_now(&loop->uv) + DRAIN_US / RATION_MILLISECOND;
    ration_queue_cancel(loop->queue, NULL, DRAIN_US);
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

static void *run(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

static int watch(struct worker *worker, uv_poll_t *poll, int fd, uv_poll_cb on_ready)
{
    int result = uv_poll_init(&worker->loop.uv, poll, fd);
    return result != 0 ? result : uv_poll_start(poll, UV_READABLE, on_ready);
}

/* Returns 0, or an error of libuv's. */
static int start_thread(struct worker *worker, int queue_fd)
{
    uv_loop_t *loop = &worker->loop.uv;
    int result = uv_loop_init(loop);
    if (result != 0)
        return result;
    loop->data = worker;
    uv_timer_init(loop, &worker->sweep);
    uv_timer_start(&worker->sweep, on_sweep, SWEEP_INTERVAL_MS, SWEEP_INTERVAL_MS);
    result = uv_pipe(worker->arrivals, 0, 0);
    if (result == 0)
        result = watch(worker, &worker->arrivals_poll, worker->arrivals[0], on_arrivals);
    if (result == 0)
        result = watch(worker, &worker->queue_poll, queue_fd, on_groups);
    if (result == 0)
        result = -pthread_create(&worker->thread, NULL, run, loop);
    if (result != 0)
        loop_close(loop);
    return result;
}

static void worker_free(struct worker *worker)
{
    ration_queue_close(worker->loop.queue);
    bytes_free(&worker->loop.output);
    close(worker->arrivals[0]);
    free(worker);
}

ration_status worker_start(struct service *service, struct worker **worker, ration_error *error)
{
    *worker = NULL;
    struct worker *made = calloc(1, sizeof *made);
    if (made == NULL)
        return failure(error, RATION_NO_MEMORY, "out of memory");
    made->loop.service = service;
    made->arrivals[0] = made->arrivals[1] = -1;
    json_object_seed(0); /* Else the first workers to need it would race to. */
    int queue_fd;
    if (ration_queue_open(service->store, service->max_pending, &made->loop.queue, &queue_fd,
                          error) != RATION_OK) {
        free(made);
        return error->status;
    }
    int result = start_thread(made, queue_fd);
    if (result == 0) {
        *worker = made;
        return RATION_OK;
    }
    worker_drain(made);
    worker_free(made);
    return failure(error, RATION_UNAVAILABLE, "cannot start a worker: %s", uv_strerror(result));
}

void worker_drain(struct worker *worker)
{
    close(worker->arrivals[1]);
}

void worker_finish(struct worker *worker)
{
    pthread_join(worker->thread, NULL);
    loop_close(&worker->loop.uv);
    worker_free(worker);
}
