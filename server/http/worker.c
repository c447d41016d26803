#include "worker.h"

#include "intake.h"
#include "reply.h"
#include "server/core/clock.h"
#include "server/core/log.h"
#include "server/net/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SWEEP_INTERVAL_MS 250
#define STALL_SWEEPS 4
#define HANG_UPS_AT_ONCE 256
#define HUNG_UP_US (2 * RATION_SECOND)
/* A request may be on its way when the drain begins, so even an idle connection gets this long. */
#define DRAIN_IDLE_US (500 * RATION_MILLISECOND)

struct worker {
    struct loop loop;
    pthread_t thread;
    struct MHD_Daemon *daemon;
    int arrivals[2]; /* a pipe of new connections' descriptors; its end means to drain */
    LIST_HEAD(, connection) connections;
    int hang_ups;     /* an epoll set that reports those whose client has finished sending */
    size_t unclaimed; /* sockets given to the daemon that have no struct connection yet */
    int64_t sweep_at_us;
    bool rested; /* since the last sweep, the daemon has had nothing to do at least once */
    int64_t drain_until_us;
};

/* ---- Connections ----------------------------------------------------------------------------- */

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
    reply_and_hang_up(fd, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", "too many connections");
    close(fd);
}

static void give_to_daemon(struct worker *worker, int fd)
{
    struct endpoint peer;
    worker->unclaimed++;
    if (!endpoint_of_peer(fd, &peer))
        close(fd);
    else if (MHD_add_connection(worker->daemon, fd, &peer.any, peer.len) != MHD_YES)
        log_line(LOG_TROUBLE, "cannot serve a connection: %s", strerror(errno));
}

static void on_connection(void *context, struct MHD_Connection *mhd, void **socket_context,
                          enum MHD_ConnectionNotificationCode event)
{
    struct worker *worker = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *socket_context = connection_make(&worker->loop, mhd);
    struct connection *connection = *socket_context;
    if (connection == NULL)
        return;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        worker->unclaimed--;
        intake_allow_time(connection);
        LIST_INSERT_HEAD(&worker->connections, connection, in_worker);
        epoll_ctl(worker->hang_ups, EPOLL_CTL_ADD, connection->fd,
                  &(struct epoll_event){.events = EPOLLRDHUP, .data.ptr = connection});
    } else {
        LIST_REMOVE(connection, in_worker);
        connection_free(connection);
        capacity_leave(&worker->loop.service->connections);
    }
}

/* ---- Sweeping -------------------------------------------------------------------------------- */

/* When a body fills its buffer with nothing to hand over, as an endless chunk-size line does,
 * libmicrohttpd stops reading and has "work to do" for ever. It does not say for whom, so any body
 * that stands still for a second in which it never rests is taken for the cause. */
static bool is_stalled(const struct worker *worker, struct connection *connection)
{
    bool suspect = connection->stage == STAGE_READING && !worker->rested;
    connection->restless_sweeps = suspect ? connection->restless_sweeps + 1 : 0;
    return connection->restless_sweeps == STALL_SWEEPS;
}

/* A drain leaves a body time to arrive, and anything else a moment. */
static void hurry(const struct worker *worker, struct connection *connection, int64_t now_us)
{
    if (connection->stage == STAGE_READING)
        connection->deadline_us = worker->drain_until_us;
    else if (connection->deadline_us > now_us + DRAIN_IDLE_US)
        connection->deadline_us = now_us + DRAIN_IDLE_US;
}

/* The daemon's own timeout starts again with every byte, so a trickle would never run into it. */
static void check_on(const struct worker *worker, struct connection *connection, int64_t now_us)
{
    if (connection->stage == STAGE_IDLE) /* Else it would keep an old file's tiers in memory. */
        loaded_config_refresh(&connection->loaded);
    if (worker->loop.draining)
        hurry(worker, connection, now_us);
    bool stalled = is_stalled(worker, connection);
    if (stalled)
        reply_and_hang_up(connection->fd, MHD_HTTP_BAD_REQUEST, "invalid",
                          "the body has stalled; is a chunk-size line too long?");
    if (stalled || now_us >= connection->deadline_us)
        intake_close(connection);
}

/* libmicrohttpd misses the end of a client's input if that arrives with its last bytes, and would
 * keep the connection until the idle timeout. This shutdown loses no input, and makes it read
 * again. It can also lose track of a connection whose request overflows after a suspension; but a
 * request that is all there needs little time to be read. */
static void note_hang_up(struct connection *connection, int64_t now_us)
{
    shutdown(connection->fd, SHUT_RD);
    if (connection->stage == STAGE_IDLE && connection->deadline_us > now_us + HUNG_UP_US)
        connection->deadline_us = now_us + HUNG_UP_US;
}

static void note_hang_ups(const struct worker *worker, int64_t now_us)
{
    struct epoll_event events[HANG_UPS_AT_ONCE];
    int count = HANG_UPS_AT_ONCE;
    for (int64_t left = worker->loop.service->connections.used;
         left > 0 && count == HANG_UPS_AT_ONCE; left -= count) {
        count = epoll_wait(worker->hang_ups, events, HANG_UPS_AT_ONCE, 0);
        for (int i = 0; i < count; i++)
            note_hang_up(events[i].data.ptr, now_us);
    }
}

static void sweep(struct worker *worker, int64_t now_us)
{
    note_hang_ups(worker, now_us);
    for (struct connection *connection = LIST_FIRST(&worker->connections); connection != NULL;
         connection = LIST_NEXT(connection, in_worker))
        if (connection->stage != STAGE_RUNNING)
            check_on(worker, connection, now_us);
    worker->sweep_at_us = now_us + SWEEP_INTERVAL_MS * RATION_MILLISECOND;
    worker->rested = false;
}

/* ---- The loop -------------------------------------------------------------------------------- */

static void read_arrivals(struct worker *worker)
{
    int fds[256];
    ssize_t size = read(worker->arrivals[0], fds, sizeof fds);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *fds; i++)
        give_to_daemon(worker, fds[i]);
    if (size != 0)
        return;
    worker->loop.draining = true;
    worker->drain_until_us = monotonic_us() + DRAIN_US;
    runner_end_by(worker->loop.runner, worker->drain_until_us);
}

static bool daemon_has_work(const struct worker *worker)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    return MHD_get_timeout(worker->daemon, &timeout_ms) == MHD_YES && timeout_ms == 0;
}

static void take_turn(struct worker *worker, int network)
{
    struct runner *runner = worker->loop.runner;
    struct pollfd ready[2 + RUNNER_FD_COUNT] = {
        {.fd = worker->loop.draining ? -1 : worker->arrivals[0], .events = POLLIN},
        {.fd = network, .events = POLLIN}};
    int timeout_ms = runner_prepare_poll(runner, ready + 2);
    if (timeout_ms < 0 && !LIST_EMPTY(&worker->connections))
        timeout_ms = SWEEP_INTERVAL_MS;
    bool has_work = daemon_has_work(worker);
    worker->rested |= !has_work;
    if (poll(ready, sizeof ready / sizeof *ready, has_work ? 0 : timeout_ms) < 0)
        return;

    if (ready[0].revents != 0)
        read_arrivals(worker);
    runner_advance(runner, ready + 2);
    for (struct task *task; (task = runner_finished(runner)) != NULL;)
        intake_resume(task);
    MHD_run(worker->daemon);
    for (; worker->unclaimed > 0; worker->unclaimed--)
        capacity_leave(&worker->loop.service->connections);
    int64_t now_us = monotonic_us();
    if (now_us >= worker->sweep_at_us)
        sweep(worker, now_us);
}

static void *run(void *argument)
{
    struct worker *worker = argument;
    int network = MHD_get_daemon_info(worker->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    while (!worker->loop.draining || !LIST_EMPTY(&worker->connections))
        take_turn(worker, network);
    return NULL;
}

struct worker *worker_start(struct service *service, size_t index)
{
    struct worker *worker = malloc(sizeof *worker);
    if (worker == NULL)
        return NULL;
    json_object_seed(0); /* Else the first workers to need it would race to. */
    *worker = (struct worker){.loop = {.service = service, .runner = runner_make(service, index)},
                              .daemon = intake_start(on_connection, worker),
                              .arrivals = {-1, -1},
                              .hang_ups = epoll_create1(EPOLL_CLOEXEC)};
    bool equipped = worker->loop.runner != NULL && worker->daemon != NULL &&
                    worker->hang_ups >= 0 && pipe2(worker->arrivals, O_CLOEXEC) == 0;
    int cause = equipped ? pthread_create(&worker->thread, NULL, run, worker) : errno;
    if (equipped && cause == 0)
        return worker;
    worker_drain(worker);
    worker_free(worker);
    errno = cause;
    return NULL;
}

void worker_drain(struct worker *worker)
{
    close(worker->arrivals[1]);
}

void worker_await(struct worker *worker)
{
    pthread_join(worker->thread, NULL);
}

void worker_free(struct worker *worker)
{
    if (worker->daemon != NULL)
        MHD_stop_daemon(worker->daemon);
    runner_free(worker->loop.runner);
    close(worker->arrivals[0]);
    close(worker->hang_ups);
    free(worker);
}
