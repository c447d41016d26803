/* A stream socket on which every wait has a deadline, and no write raises SIGPIPE. */
#ifndef RATION_SOCKET_H
#define RATION_SOCKET_H

#include "ration.h"

#define HOST_SIZE 256

/* Where a server listens. */
struct endpoint {
    char host[HOST_SIZE]; /* without brackets; or a socket's path, if the port is 0 */
    uint16_t port;
};

/* False if the host is empty or too long, or the port is not 1 to 65535. */
bool endpoint_set(struct endpoint *endpoint, const char *host, size_t host_len, int64_t port);
/* The same with the port in digits. */
bool endpoint_read(struct endpoint *endpoint, const char *host, size_t host_len, const char *port);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);

/* HOST:PORT or the path, escaped, as an argument for "%s". */
#define ENDPOINT_TEXT_SIZE 128
#define SHOWN_ENDPOINT(endpoint) endpoint_format(endpoint, (char[ENDPOINT_TEXT_SIZE]){0})
const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);

struct socket {
    int fd;              /* -1 when closed. It changes only under fork_lock() */
    int64_t patience_us; /* the longest that a plain recv() blocks: half the usual timeout */
    int64_t deadline_us;
    ration_error error; /* where each of the functions below explains its failure */
    struct ssl_st *tls;
};

ration_status socket_connect(struct socket *own, const struct endpoint *endpoint);
void socket_close(struct socket *own);
ration_status socket_send(struct socket *own, const char *bytes, size_t len);
/* Reads at least one byte. What has arrived is read even after the deadline. */
ration_status socket_receive(struct socket *own, char *bytes, size_t size, size_t *len);
/* Whether the peer has neither closed the socket nor sent anything. */
bool socket_is_quiet(const struct socket *own);

#endif
