#include "acceptor.h"

#include "core/log.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct acceptor {
    const struct listeners *listeners;
    struct worker *const *workers;
    size_t worker_count;
    size_t next_worker;
    pthread_t thread;
    int stop; /* an eventfd */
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
        poll(NULL, 0, 10); /* It is still in the backlog, and would make the loop spin. */
    }
    return fd >= 0;
}

static void *run(void *argument)
{
    struct acceptor *acceptor = argument;
    const struct listeners *listeners = acceptor->listeners;
    struct pollfd ready[MAX_LISTENERS + 1];
    for (size_t i = 0; i < listeners->count; i++)
        ready[i] = (struct pollfd){.fd = listeners->fds[i], .events = POLLIN};
    struct pollfd *stop = &ready[listeners->count];
    *stop = (struct pollfd){.fd = acceptor->stop, .events = POLLIN};

    while (stop->revents == 0) {
        if (poll(ready, listeners->count + 1, -1) < 0)
            continue;
        for (size_t i = 0; i < listeners->count; i++)
            if (ready[i].revents != 0)
                accept_one(acceptor, listeners->fds[i]);
    }
    /* Closing a socket of our own would reset whoever has connected and is not accepted yet. */
    int left = listeners->inherited ? 0 : SOMAXCONN;
    while (left > 0 && accept_one(acceptor, listeners->fds[0]))
        left--;
    return NULL;
}

struct acceptor *acceptor_start(const struct listeners *listeners, struct worker *const *workers,
                                size_t worker_count)
{
    struct acceptor *acceptor = malloc(sizeof *acceptor);
    if (acceptor == NULL)
        return NULL;
    *acceptor =
        (struct acceptor){listeners, workers, worker_count, .stop = eventfd(0, EFD_CLOEXEC)};
    int cause =
        acceptor->stop >= 0 ? pthread_create(&acceptor->thread, NULL, run, acceptor) : errno;
    if (cause == 0)
        return acceptor;
    close(acceptor->stop);
    free(acceptor);
    errno = cause;
    return NULL;
}

void acceptor_stop(struct acceptor *acceptor)
{
    if (acceptor == NULL)
        return;
    eventfd_write(acceptor->stop, 1);
    pthread_join(acceptor->thread, NULL);
    close(acceptor->stop);
    free(acceptor);
}
