#include "listener.h"

#include "server/core/failure.h"
#include "server/core/log.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LISTENERS 16
#define FIRST_INHERITED_FD 3
#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)

static struct {
    bool inherited;
    size_t count;
    struct endpoint endpoints[MAX_LISTENERS];
    struct pollfd sockets[MAX_LISTENERS + 1]; /* after them, an eventfd that says to stop */
    bool owns_path;
    connection_adopter *adopt;
    uv_thread_t thread;
} listeners;

/* ---- Opening --------------------------------------------------------------------------------- */

static long number_in_environment(const char *name)
{
    const char *text = getenv(name);
    return text != NULL ? strtol(text, NULL, 10) : 0;
}

static int socket_option(int fd, int name)
{
    int value;
    return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) == 0 ? value : 0;
}

/* Notes the socket with its address, in which port 0 has become the port that it got. */
static bool set_socket(size_t index, int fd)
{
    listeners.sockets[index] = (struct pollfd){fd, .events = POLLIN};
    struct endpoint *endpoint = &listeners.endpoints[index];
    endpoint->len = sizeof endpoint->local;
    return fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
           getsockname(fd, &endpoint->any, &endpoint->len) == 0;
}

ration_status listeners_find(const char *listen, ration_error *error)
{
    if (listeners.count > 0)
        return RATION_OK;
    long passed = number_in_environment("LISTEN_FDS");
    listeners.inherited = passed > 0 && number_in_environment("LISTEN_PID") == getpid();
    if (!listeners.inherited) {
        listeners.sockets[listeners.count++].fd = -1;
        return endpoint_parse(listen, listeners.endpoints, error);
    }
    if (passed > MAX_LISTENERS)
        return failure(error, RATION_INVALID, "LISTEN_FDS passes %ld sockets; the most is %d",
                       passed, MAX_LISTENERS);
    for (int fd = FIRST_INHERITED_FD; fd < FIRST_INHERITED_FD + passed; fd++)
        if (socket_option(fd, SO_TYPE) != SOCK_STREAM || !socket_option(fd, SO_ACCEPTCONN) ||
            !set_socket(listeners.count++, fd))
            return failure(error, RATION_INVALID,
                           "descriptor %d of LISTEN_FDS is not a listening socket; the socket's "
                           "unit needs ListenStream= and Accept=no",
                           fd);
    return RATION_OK;
}

bool listeners_are_inherited(void)
{
    return listeners.inherited;
}

ration_status listeners_check_loopback(ration_error *error)
{
    for (size_t i = 0; i < listeners.count; i++)
        if (!address_is_loopback(endpoint_address(&listeners.endpoints[i])))
            return failure(error, RATION_INVALID,
                           "%s is beyond loopback, where anyone could unlock keys through /v1; "
                           "set token in [server]",
                           ENDPOINT_TEXT(&listeners.endpoints[i]));
    return RATION_OK;
}

/* A server that was killed leaves its socket's file behind. */
static void remove_if_deserted(const struct endpoint *endpoint)
{
    struct stat file;
    if (lstat(endpoint->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (connect(probe, &endpoint->any, endpoint->len) != 0 && errno == ECONNREFUSED)
        unlink(endpoint->local.sun_path);
    close(probe);
}

/* Like a port on loopback, a Unix socket is open to every user who can get to it. */
static bool bind_to(int fd, const struct endpoint *endpoint)
{
    if (endpoint->any.sa_family != AF_UNIX)
        return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
               bind(fd, &endpoint->any, endpoint->len) == 0;
    remove_if_deserted(endpoint);
    listeners.owns_path = bind(fd, &endpoint->any, endpoint->len) == 0;
    return listeners.owns_path && chmod(endpoint->local.sun_path, 0666) == 0;
}

ration_status listeners_open(ration_error *error)
{
    if (listeners.inherited)
        return RATION_OK;
    const struct endpoint *endpoint = listeners.endpoints;
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
    if (fd >= 0 && bind_to(fd, endpoint) && listen(fd, SOMAXCONN) == 0 && set_socket(0, fd))
        return RATION_OK;
    const char *cause = strerror(errno);
    return failure(error, RATION_INVALID,
                   "cannot listen on %s: %s; choose another address with --listen",
                   ENDPOINT_TEXT(endpoint), cause);
}

void listeners_close(void)
{
    if (listeners.owns_path)
        unlink(listeners.endpoints[0].local.sun_path);
    for (size_t i = 0; i < listeners.count; i++)
        close(listeners.sockets[i].fd);
}

/* ---- Accepting ------------------------------------------------------------------------------- */

/* Returns whether there was a connection. */
static bool accept_one(int listener)
{
    struct endpoint peer = {.len = sizeof peer.local};
    int fd = accept4(listener, &peer.any, &peer.len, SOCKET_FLAGS);
    if (fd >= 0) {
        /* Set on the listener, it would miss those who connected before the server started. */
        if (peer.any.sa_family != AF_UNIX)
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        listeners.adopt(fd, &peer);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        log_line(LOG_TROUBLE, "cannot accept a connection: %s", strerror(errno));
        uv_sleep(10); /* It is still in the backlog, and would make the loop spin. */
    }
    return fd >= 0;
}

static void accept_all(void *unused)
{
    (void)unused;
    while (listeners.sockets[listeners.count].revents == 0) {
        poll(listeners.sockets, listeners.count + 1, -1);
        for (size_t i = 0; i < listeners.count; i++)
            if (listeners.sockets[i].revents != 0)
                accept_one(listeners.sockets[i].fd);
    }
    /* Closing a socket of our own would reset whoever has connected and is not accepted yet. */
    int left = listeners.inherited ? 0 : SOMAXCONN;
    while (left > 0 && accept_one(listeners.sockets[0].fd))
        left--;
}

ration_status listeners_start(connection_adopter *adopt, ration_error *error)
{
    int stop = eventfd(0, EFD_CLOEXEC);
    listeners.sockets[listeners.count] = (struct pollfd){stop, .events = POLLIN};
    listeners.adopt = adopt;
    TRY(started(stop < 0 ? -errno : uv_thread_create(&listeners.thread, accept_all, NULL), error));
    for (size_t i = 0; i < listeners.count; i++)
        log_line(LOG_READY, "listening on %s%s",
                 listeners.endpoints[i].any.sa_family == AF_UNIX ? "" : "http://",
                 ENDPOINT_TEXT(&listeners.endpoints[i]));
    return RATION_OK;
}

void listeners_stop(void)
{
    eventfd_write(listeners.sockets[listeners.count].fd, 1);
    uv_thread_join(&listeners.thread);
}
