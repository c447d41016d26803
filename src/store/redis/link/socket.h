/* A stream socket on which every wait has a deadline, and no write raises SIGPIPE. */
#ifndef RATION_SOCKET_H
#define RATION_SOCKET_H

#include "store/redis/link/endpoint.h"

struct socket {
    int fd;              /* -1 when closed. It changes only under fork_lock() */
    int64_t patience_us; /* the longest that a plain recv() blocks */
};

/* `timeout_us` is how far away later deadlines usually are. */
ration_status socket_connect(struct socket *own, const struct endpoint *endpoint,
                             int64_t timeout_us, int64_t deadline_us, ration_error *error);
void socket_close(struct socket *own);

ration_status socket_send(const struct socket *own, const char *bytes, size_t len,
                          int64_t deadline_us, ration_error *error);
/* Reads at least one byte. What has arrived is read even after the deadline. */
ration_status socket_receive(const struct socket *own, char *bytes, size_t size, size_t *len,
                             int64_t deadline_us, ration_error *error);

/* Whether the peer has neither closed the socket nor sent anything. */
bool socket_is_quiet(const struct socket *own);

#endif
