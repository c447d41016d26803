#include "worker.h"

#include "http.h"
#include "job.h"
#include "listener.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SWEEP_INTERVAL_MS 250
#define DRAIN_US (10 * RATION_SECOND)
/* A request may be on its way when the drain begins, so even an idle connection gets this long. */
#define DRAIN_IDLE_US (500 * RATION_MILLISECOND)
#define NEVER INT64_MAX

struct worker {
    struct server *server;
    size_t index;
    pthread_t thread;
    struct MHD_Daemon *daemon;
    int mailbox[2]; /* a pipe of struct letter */
    int sleepers;   /* an epoll set of the timers and the sockets of exchanges that sleep */
    LIST_HEAD(, exchange) exchanges;
    size_t unclaimed; /* connections given to the daemon that have no exchange yet */
    int64_t sweep_at_us;
    int64_t drain_from_us; /* or NEVER */
};

struct letter {
    enum { LETTER_ADOPT, LETTER_HAND_BACK, LETTER_DRAIN } kind;
    int fd;
    struct exchange *exchange;
};

/* A write this small is atomic, and waits if the pipe is full. */
static void post(const struct worker *worker, struct letter letter)
{
    if (TEMP_FAILURE_RETRY(write(worker->mailbox[1], &letter, sizeof letter)) < 0)
        report_note("cannot reach a worker: %s", strerror(errno));
}

void worker_adopt(struct worker *worker, int fd)
{
    post(worker, (struct letter){.kind = LETTER_ADOPT, .fd = fd});
}

void worker_hand_back(struct exchange *exchange)
{
    post(exchange->worker, (struct letter){.kind = LETTER_HAND_BACK, .exchange = exchange});
}

void worker_drain(struct worker *worker)
{
    post(worker, (struct letter){.kind = LETTER_DRAIN});
}

size_t worker_index(const struct worker *worker)
{
    return worker->index;
}

bool worker_is_draining(const struct worker *worker)
{
    return worker->drain_from_us != NEVER;
}

/* ---- Connections ----------------------------------------------------------------------------- */

static struct exchange *exchange_open(struct worker *worker, struct MHD_Connection *connection)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (exchange == NULL)
        return NULL;
    exchange->server = worker->server;
    exchange->worker = worker;
    exchange->connection = connection;
    exchange->fd =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->peer = address_of(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    edition_refresh(&exchange->edition);
    http_allow_time(exchange);
    LIST_INSERT_HEAD(&worker->exchanges, exchange, in_worker);
    worker->unclaimed--;
    return exchange;
}

static void exchange_close(struct exchange *exchange)
{
    LIST_REMOVE(exchange, in_worker);
    seat_leave(&exchange->server->connections);
    edition_release(exchange->edition);
    free(exchange->body);
    free(exchange);
}

static void on_connection(void *worker, struct MHD_Connection *connection, void **exchange,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *exchange = exchange_open(worker, connection);
    else if (*exchange != NULL)
        exchange_close(*exchange);
}

static void adopt(struct worker *worker, int fd)
{
    struct endpoint peer = {.len = sizeof peer.v6};
    worker->unclaimed++;
    if (getpeername(fd, &peer.any, &peer.len) != 0)
        close(fd);
    else if (MHD_add_connection(worker->daemon, fd, &peer.any, peer.len) != MHD_YES)
        log_sparingly("cannot serve a connection: %s", strerror(errno));
}

/* ---- Sleeping -------------------------------------------------------------------------------- */

static bool outlasts_drain(const struct exchange *exchange)
{
    return exchange->wakes_at_us - DRAIN_US > exchange->worker->drain_from_us;
}

static bool watch(struct exchange *exchange, int fd, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = exchange};
    return epoll_ctl(exchange->worker->sleepers, EPOLL_CTL_ADD, fd, &event) == 0;
}

bool worker_sleep(struct exchange *exchange, int64_t duration_us)
{
    exchange->wakes_at_us = monotonic_us() + duration_us;
    if (outlasts_drain(exchange))
        return false;
    struct itimerspec alarm = {
        .it_value = {.tv_sec = exchange->wakes_at_us / RATION_SECOND,
                     .tv_nsec = exchange->wakes_at_us % RATION_SECOND * 1000}};
    int timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (timer_fd >= 0 && timerfd_settime(timer_fd, TFD_TIMER_ABSTIME, &alarm, NULL) == 0 &&
        watch(exchange, timer_fd, EPOLLIN) && watch(exchange, exchange->fd, EPOLLRDHUP)) {
        exchange->timer_fd = timer_fd;
        exchange->stage = STAGE_SLEEPING;
        return true;
    }
    log_sparingly("cannot set a timer: %s", strerror(errno));
    if (timer_fd >= 0)
        close(timer_fd);
    return false;
}

static void wake(struct exchange *exchange, bool on_time)
{
    close(exchange->timer_fd);
    epoll_ctl(exchange->worker->sleepers, EPOLL_CTL_DEL, exchange->fd, NULL);
    job_woken(exchange, on_time);
}

/* One event at a time, since waking a sleeper withdraws its other event. */
static void wake_sleepers(const struct worker *worker)
{
    struct epoll_event event;
    while (epoll_wait(worker->sleepers, &event, 1, 0) == 1)
        wake(event.data.ptr, event.events == EPOLLIN);
}

/* ---- The loop -------------------------------------------------------------------------------- */

/* A drain leaves a body time to arrive, and anything else a moment. */
static void hurry(struct exchange *exchange, int64_t now_us)
{
    if (exchange->stage == STAGE_READING)
        exchange->deadline_us = exchange->worker->drain_from_us + DRAIN_US;
    else if (exchange->deadline_us > now_us + DRAIN_IDLE_US)
        exchange->deadline_us = now_us + DRAIN_IDLE_US;
}

/* The daemon's own timeout starts again with every byte, so a trickle would never run into it. */
static void sweep(struct worker *worker, int64_t now_us)
{
    worker->sweep_at_us = now_us + SWEEP_INTERVAL_MS * RATION_MILLISECOND;
    for (struct exchange *exchange = LIST_FIRST(&worker->exchanges); exchange != NULL;
         exchange = LIST_NEXT(exchange, in_worker)) {
        if (exchange->stage == STAGE_SLEEPING && outlasts_drain(exchange))
            wake(exchange, false);
        if (worker_is_draining(worker))
            hurry(exchange, now_us);
        if (!exchange->suspended && now_us >= exchange->deadline_us)
            shutdown(exchange->fd, SHUT_RDWR);
    }
}

static void read_letters(struct worker *worker)
{
    struct letter letters[256];
    ssize_t size = read(worker->mailbox[0], letters, sizeof letters);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *letters; i++) {
        if (letters[i].kind == LETTER_ADOPT)
            adopt(worker, letters[i].fd);
        else if (letters[i].kind == LETTER_HAND_BACK)
            job_called(letters[i].exchange);
        else
            worker->drain_from_us = monotonic_us();
    }
}

static int patience_ms(const struct worker *worker)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(worker->daemon, &timeout_ms) == MHD_YES)
        return 0; /* It keeps no time, so it has work left. */
    return LIST_EMPTY(&worker->exchanges) ? -1 : SWEEP_INTERVAL_MS;
}

static void *run(void *argument)
{
    struct worker *worker = argument;
    int network = MHD_get_daemon_info(worker->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct pollfd ready[] = {{.fd = worker->mailbox[0], .events = POLLIN},
                             {.fd = worker->sleepers, .events = POLLIN},
                             {.fd = network, .events = POLLIN}};
    while (!worker_is_draining(worker) || !LIST_EMPTY(&worker->exchanges)) {
        if (poll(ready, sizeof ready / sizeof *ready, patience_ms(worker)) < 0)
            continue;
        if (ready[0].revents != 0)
            read_letters(worker);
        if (ready[1].revents != 0)
            wake_sleepers(worker);
        MHD_run(worker->daemon);
        for (; worker->unclaimed > 0; worker->unclaimed--)
            seat_leave(&worker->server->connections);
        int64_t now_us = monotonic_us();
        if (now_us >= worker->sweep_at_us)
            sweep(worker, now_us);
    }
    return NULL;
}

void worker_free(struct worker *worker)
{
    if (worker->daemon != NULL)
        MHD_stop_daemon(worker->daemon);
    close(worker->mailbox[0]);
    close(worker->mailbox[1]);
    close(worker->sleepers);
    free(worker);
}

struct worker *worker_start(struct server *server, size_t index)
{
    struct worker *worker = malloc(sizeof *worker);
    if (worker == NULL)
        return NULL;
    *worker = (struct worker){.server = server,
                              .index = index,
                              .daemon = http_start(on_connection, worker),
                              .mailbox = {-1, -1},
                              .sleepers = epoll_create1(EPOLL_CLOEXEC),
                              .drain_from_us = NEVER};
    bool equipped =
        worker->daemon != NULL && worker->sleepers >= 0 && pipe2(worker->mailbox, O_CLOEXEC) == 0;
    int cause = equipped ? pthread_create(&worker->thread, NULL, run, worker) : errno;
    if (equipped && cause == 0)
        return worker;
    worker_free(worker);
    errno = cause;
    return NULL;
}

void worker_await(struct worker *worker)
{
    pthread_join(worker->thread, NULL);
}
