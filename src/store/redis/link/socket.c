#include "store/redis/link/socket.h"

#include "base/numbers.h"
#include "base/scan.h"
#include "os/descriptor.h"
#include "os/fork.h"
#include "store/redis/link/eval.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/un.h>

bool endpoint_set(struct endpoint *endpoint, const char *host, size_t host_len, int64_t port)
{
    if (host_len == 0 || host_len >= HOST_SIZE || port < 1 || port > UINT16_MAX)
        return false;
    *endpoint = (struct endpoint){.port = (uint16_t)port};
    memcpy(endpoint->host, host, host_len);
    return true;
}

bool endpoint_read(struct endpoint *endpoint, const char *host, size_t host_len, const char *port)
{
    int64_t number;
    return is_number_within(port, 1, UINT16_MAX, &number) &&
           endpoint_set(endpoint, host, host_len, number);
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE])
{
    if (endpoint->port == 0)
        return ration_escape(endpoint->host, strlen(endpoint->host), text, ENDPOINT_TEXT_SIZE);
    char host[ENDPOINT_TEXT_SIZE - sizeof "[]:65535"];
    ration_escape(endpoint->host, strlen(endpoint->host), host, sizeof host);
    sprintf(text, strchr(host, ':') != NULL ? "[%s]:%u" : "%s:%u", host, endpoint->port);
    return text;
}

/* This and the next return 0 or an errno. */
static int await(int fd, short events, int64_t deadline_us)
{
    for (;;) {
        struct timespec left = timespec_of(most(deadline_us - real_time_us(), 0));
        int ready = ppoll(&(struct pollfd){.fd = fd, .events = events}, 1, &left, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0 ? 0 : ready == 0 ? ETIMEDOUT : errno;
    }
}

static int connect_to(struct socket *own, const struct sockaddr *peer, socklen_t len,
                      int64_t deadline_us)
{
    fork_lock();
    int fd = own->fd =
        descriptor_raise(socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    int failure = fd < 0 ? errno : 0;
    fork_unlock();
    if (failure == 0 && connect(fd, peer, len) != 0)
        failure = errno == EINPROGRESS ? await(fd, POLLOUT, deadline_us) : errno;

    struct timeval patience = {own->patience_us / RATION_SECOND, own->patience_us % RATION_SECOND};
    if (failure == 0 &&
        (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure}) != 0 ||
         setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
         ioctl(fd, FIONBIO, &(int){0}) != 0 ||
         (peer->sa_family != AF_UNIX &&
          setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0)))
        failure = errno;
    if (failure != 0)
        socket_close(own);
    return failure;
}

/* Fails unless `failure`, an errno, is 0. */
static ration_status check(struct socket *own, const char *what, int failure)
{
    if (failure == 0)
        return RATION_OK;
    return fail(&own->error, failure == ETIMEDOUT ? RATION_TIMEOUT : RATION_UNAVAILABLE, "%s: %s",
                what, SHOWN_ERRNO(failure));
}

ration_status socket_connect(struct socket *own, const struct endpoint *endpoint)
{
    if (endpoint->port == 0) {
        struct sockaddr_un peer = {.sun_family = AF_UNIX};
        memcpy(peer.sun_path, endpoint->host, sizeof peer.sun_path);
        return check(own, "cannot connect",
                     connect_to(own, (struct sockaddr *)&peer, sizeof peer, own->deadline_us));
    }
    char port[sizeof "65535"];
    sprintf(port, "%u", endpoint->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers;
    int failure = getaddrinfo(endpoint->host, port, &hints, &peers);
    if (failure != 0)
        return fail(&own->error, RATION_UNAVAILABLE, "cannot find the host: %s",
                    gai_strerror(failure));
    failure = EHOSTUNREACH;
    for (const struct addrinfo *peer = peers; peer != NULL && failure != 0; peer = peer->ai_next) {
        /* One silent address must not use up the time of the next. */
        int64_t halfway_us = (real_time_us() + own->deadline_us) / 2;
        failure = connect_to(own, peer->ai_addr, peer->ai_addrlen,
                             peer->ai_next != NULL ? halfway_us : own->deadline_us);
    }
    freeaddrinfo(peers);
    return check(own, "cannot connect", failure);
}

void socket_close(struct socket *own)
{
    fork_lock();
    if (own->fd >= 0)
        close(own->fd);
    own->fd = -1;
    fork_unlock();
}

ration_status socket_send(struct socket *own, const char *bytes, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t sent = send(own->fd, bytes + done, len - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            done += (size_t)sent;
        else
            TRY(check(own, "cannot send",
                      errno == EAGAIN ? await(own->fd, POLLOUT, own->deadline_us) : errno));
    }
    return RATION_OK;
}

ration_status socket_receive(struct socket *own, char *bytes, size_t size, size_t *len)
{
    for (;;) {
        /* With the deadline far off, the socket's own timeout saves a call to poll(). */
        bool near = own->deadline_us - real_time_us() < own->patience_us * 3 / 2;
        int failure = near ? await(own->fd, POLLIN, own->deadline_us) : 0;
        if (failure == ETIMEDOUT)
            return fail(&own->error, RATION_TIMEOUT, "no reply within the timeout");
        TRY(check(own, "cannot wait for the reply", failure));
        ssize_t received = recv(own->fd, bytes, size, near ? MSG_DONTWAIT : 0);
        *len = (size_t)received;
        if (received > 0)
            return RATION_OK;
        if (received == 0)
            return fail(&own->error, RATION_UNAVAILABLE,
                        "the connection closed before the reply ended");
        if (errno != EAGAIN && errno != EINTR)
            TRY(check(own, "the connection broke before the reply ended", errno));
    }
}

bool socket_is_quiet(const struct socket *own)
{
    char byte;
    return recv(own->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}
