#include "acceptor.h"

#include "core/log.h"
#include "net/loop.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct acceptor {
    const struct listeners *listeners;
    struct worker *const *workers;
    size_t worker_count;
    size_t next_worker;
    pthread_t thread;
    uv_loop_t loop;
    uv_async_t stop;
    uv_poll_t polls[MAX_LISTENERS];
};

/* Returns whether there was a connection. Dealing them out in turn loads workers evenly, however
 * few and long-lived a gateway's connections are. */
static bool accept_one(struct acceptor *acceptor, int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        worker_adopt(acceptor->workers[acceptor->next_worker++ % acceptor->worker_count], fd);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        log_line(LOG_TROUBLE, "cannot accept a connection: %s", strerror(errno));
        uv_sleep(10); /* It is still in the backlog, and would make the loop spin. */
    }
    return fd >= 0;
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct acceptor *acceptor = poll->loop->data;
    accept_one(acceptor, acceptor->listeners->fds[poll - acceptor->polls]);
}

static void on_stop(uv_async_t *stop)
{
    struct acceptor *acceptor = stop->loop->data;
    /* Closing a socket of our own would reset whoever has connected and is not accepted yet. */
    int left = acceptor->listeners->inherited ? 0 : SOMAXCONN;
    while (left > 0 && accept_one(acceptor, acceptor->listeners->fds[0]))
        left--;
    uv_stop(stop->loop);
}

static void *run(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
    return NULL;
}

static int watch(struct acceptor *acceptor)
{
    int result = uv_async_init(&acceptor->loop, &acceptor->stop, on_stop);
    for (size_t i = 0; i < acceptor->listeners->count && result == 0; i++) {
        result = uv_poll_init(&acceptor->loop, &acceptor->polls[i], acceptor->listeners->fds[i]);
        if (result == 0)
            result = uv_poll_start(&acceptor->polls[i], UV_READABLE, on_ready);
    }
    return result != 0 ? result : -pthread_create(&acceptor->thread, NULL, run, &acceptor->loop);
}

struct acceptor *acceptor_start(const struct listeners *listeners, struct worker *const *workers,
                                size_t worker_count)
{
    struct acceptor *acceptor = malloc(sizeof *acceptor);
    if (acceptor == NULL)
        return NULL;
    *acceptor = (struct acceptor){listeners, workers, worker_count, .loop.data = acceptor};
    int result = uv_loop_init(&acceptor->loop);
    if (result == 0) {
        result = watch(acceptor);
        if (result == 0)
            return acceptor;
        loop_close(&acceptor->loop);
    }
    free(acceptor);
    errno = -result;
    return NULL;
}

void acceptor_stop(struct acceptor *acceptor)
{
    if (acceptor == NULL)
        return;
    uv_async_send(&acceptor->stop);
    pthread_join(acceptor->thread, NULL);
    loop_close(&acceptor->loop);
    free(acceptor);
}
