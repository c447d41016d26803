#include "listener.h"

#include "server/core/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_INHERITED_FD 3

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

static ration_status inherit(struct listeners *listeners, long count, ration_error *error)
{
    if (count > MAX_LISTENERS)
        return failure(error, RATION_INVALID, "LISTEN_FDS passes %ld sockets; the most is %d",
                       count, MAX_LISTENERS);
    listeners->inherited = true;
    for (int fd = FIRST_INHERITED_FD; fd < FIRST_INHERITED_FD + count; fd++) {
        if (socket_option(fd, SO_TYPE) != SOCK_STREAM || !socket_option(fd, SO_ACCEPTCONN) ||
            !endpoint_of_socket(fd, &listeners->endpoints[listeners->count]) ||
            fcntl(fd, F_SETFL, O_NONBLOCK) != 0)
            return failure(error, RATION_INVALID,
                           "descriptor %d of LISTEN_FDS is not a listening socket; the socket's "
                           "unit needs ListenStream= and Accept=no",
                           fd);
        listeners->fds[listeners->count++] = fd;
    }
    return RATION_OK;
}

ration_status listeners_find(struct listeners *listeners, const char *listen, ration_error *error)
{
    long passed = number_in_environment("LISTEN_FDS");
    if (passed > 0 && number_in_environment("LISTEN_PID") == getpid())
        return inherit(listeners, passed, error);
    listeners->fds[listeners->count++] = -1;
    return endpoint_parse(listen, listeners->endpoints, error);
}

/* A server that was killed leaves its socket's file behind. */
static void remove_if_deserted(const struct endpoint *endpoint)
{
    struct stat file;
    if (lstat(endpoint->local.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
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
    return bind(fd, &endpoint->any, endpoint->len) == 0 &&
           chmod(endpoint->local.sun_path, 0666) == 0;
}

ration_status listeners_open(struct listeners *listeners, ration_error *error)
{
    if (listeners->inherited)
        return RATION_OK;
    struct endpoint *endpoint = listeners->endpoints;
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind_to(fd, endpoint) && listen(fd, SOMAXCONN) == 0 &&
        endpoint_of_socket(fd, endpoint)) {
        listeners->fds[0] = fd;
        return RATION_OK;
    }
    const char *cause = strerror(errno);
    if (fd >= 0)
        close(fd);
    char text[ENDPOINT_TEXT_SIZE];
    return failure(error, RATION_INVALID,
                   "cannot listen on %s: %s; choose another address with --listen",
                   endpoint_format(endpoint, text), cause);
}

void listeners_close(struct listeners *listeners)
{
    for (size_t i = 0; i < listeners->count && listeners->fds[i] >= 0; i++) {
        if (!listeners->inherited && listeners->endpoints[i].any.sa_family == AF_UNIX)
            unlink(listeners->endpoints[i].local.sun_path);
        close(listeners->fds[i]);
    }
    listeners->count = 0;
}
