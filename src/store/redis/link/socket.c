#include "store/redis/link/socket.h"

#include "base/error.h"
#include "base/numbers.h"
#include "os/descriptor.h"
#include "os/fork.h"
#include "store/redis/link/eval.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/un.h>
#include <unistd.h>

/* The next three functions return 0 or an errno. */
static int await(int fd, short events, int64_t deadline_us)
{
    for (;;) {
        struct timespec left = timespec_of(most(deadline_us - real_time_us(), 0));
        int ready = ppoll(&(struct pollfd){.fd = fd, .events = events}, 1, &left, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0 ? 0 : ready == 0 ? ETIMEDOUT : errno;
    }
}

static int finish_connecting(int fd, int64_t deadline_us)
{
    int failure = await(fd, POLLOUT, deadline_us);
    socklen_t len = sizeof failure;
    if (failure == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &len) != 0)
        return errno;
    return failure;
}

static int connect_to(struct socket *own, const struct sockaddr *peer, socklen_t len,
                      int64_t deadline_us)
{
    fork_lock();
    own->fd =
        descriptor_raise(socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    int failure = own->fd < 0 ? errno : 0;
    fork_unlock();
    if (failure == 0 && connect(own->fd, peer, len) != 0)
        failure = errno == EINPROGRESS ? finish_connecting(own->fd, deadline_us) : errno;

    struct timeval patience = {own->patience_us / RATION_SECOND, own->patience_us % RATION_SECOND};
    if (failure == 0 &&
        (setsockopt(own->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
         ioctl(own->fd, FIONBIO, &(int){0}) != 0 ||
         (peer->sa_family != AF_UNIX &&
          setsockopt(own->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0)))
        failure = errno;
    if (failure != 0)
        socket_close(own);
    return failure;
}

static ration_status fail_socket(ration_error *error, const char *what, int failure)
{
    return fail(error, failure == ETIMEDOUT ? RATION_TIMEOUT : RATION_UNAVAILABLE, "%s: %s", what,
                SHOWN_ERRNO(failure));
}

static ration_status connect_by_path(struct socket *own, const char *path, int64_t deadline_us,
                                     ration_error *error)
{
    struct sockaddr_un peer = {.sun_family = AF_UNIX};
    memcpy(peer.sun_path, path, strnlen(path, sizeof peer.sun_path - 1));
    int failure = connect_to(own, (struct sockaddr *)&peer, sizeof peer, deadline_us);
    return failure == 0 ? RATION_OK : fail_socket(error, "cannot connect", failure);
}

ration_status socket_connect(struct socket *own, const struct endpoint *endpoint,
                             int64_t timeout_us, int64_t deadline_us, ration_error *error)
{
    own->patience_us = timeout_us / 2;
    if (endpoint->port == 0)
        return connect_by_path(own, endpoint->host, deadline_us, error);

    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", (uint16_t)endpoint->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers;
    int failure = getaddrinfo(endpoint->host, port, &hints, &peers);
    if (failure != 0)
        return fail(error, RATION_UNAVAILABLE, "cannot find the host: %s", gai_strerror(failure));
    failure = EHOSTUNREACH;
    for (const struct addrinfo *peer = peers; peer != NULL && failure != 0; peer = peer->ai_next) {
        /* One silent address must not use up the time of the next. */
        int64_t until_us = peer->ai_next != NULL ? (real_time_us() + deadline_us) / 2 : deadline_us;
        failure = connect_to(own, peer->ai_addr, peer->ai_addrlen, until_us);
    }
    freeaddrinfo(peers);
    return failure == 0 ? RATION_OK : fail_socket(error, "cannot connect", failure);
}

void socket_close(struct socket *own)
{
    fork_lock();
    if (own->fd >= 0)
        close(own->fd);
    own->fd = -1;
    fork_unlock();
}

ration_status socket_send(const struct socket *own, const char *bytes, size_t len,
                          int64_t deadline_us, ration_error *error)
{
    while (len > 0) {
        ssize_t sent = send(own->fd, bytes, len, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) {
            bytes += sent;
            len -= (size_t)sent;
            continue;
        }
        int failure = errno == EAGAIN ? await(own->fd, POLLOUT, deadline_us) : errno;
        if (failure != 0)
            return fail_socket(error, "cannot send", failure);
    }
    return RATION_OK;
}

ration_status socket_receive(const struct socket *own, char *bytes, size_t size, size_t *len,
                             int64_t deadline_us, ration_error *error)
{
    for (;;) {
        /* With the deadline far off, the socket's own timeout saves a call to poll(). */
        bool near = deadline_us - real_time_us() < own->patience_us * 3 / 2;
        int failure = near ? await(own->fd, POLLIN, deadline_us) : 0;
        if (failure == ETIMEDOUT)
            return fail(error, RATION_TIMEOUT, "no reply within the timeout");
        if (failure != 0)
            return fail_socket(error, "cannot wait for the reply", failure);
        ssize_t received = recv(own->fd, bytes, size, near ? MSG_DONTWAIT : 0);
        if (received > 0) {
            *len = (size_t)received;
            return RATION_OK;
        }
        if (received == 0)
            return fail(error, RATION_UNAVAILABLE, "the connection closed before the reply ended");
        if (errno != EAGAIN && errno != EINTR)
            return fail_socket(error, "the connection broke before the reply ended", errno);
    }
}

bool socket_is_quiet(const struct socket *own)
{
    char byte;
    return recv(own->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}
