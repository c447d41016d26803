/* One connection to one server. hiredis formats the commands and parses the replies. */
#ifndef RATION_CONNECTION_H
#define RATION_CONNECTION_H

#include "store/redis/link/settings.h"
#include "store/redis/link/socket.h"

#include <hiredis/hiredis.h>

struct connection {
    struct socket socket;
    struct ssl_st *tls;
    redisReader *reader;
    char *queued; /* commands that are not sent yet */
    size_t queued_len;
    int64_t used_at_us;
};

#define CONNECTION_CLOSED ((struct connection){.socket.fd = -1})

/* After any failure of these, the connection is good only for connection_close(). */

/* Connects, and logs in as a Sentinel or a server wants it. */
ration_status connection_open(struct connection *connection, const struct settings *settings,
                              const struct endpoint *endpoint, bool to_sentinel,
                              int64_t deadline_us, ration_error *error);
void connection_close(struct connection *connection);

/* Whether it is open, and nothing suggests that it went stale while idle. */
bool connection_is_fresh(const struct connection *connection, const struct settings *settings);

/* `argv_len` may be NULL. */
ration_status connection_queue(struct connection *connection, size_t argc, const char **argv,
                               const size_t *argv_len, ration_error *error);
ration_status connection_send(struct connection *connection, int64_t deadline_us,
                              ration_error *error);
/* The reply, which may be an error, is for freeReplyObject(). */
ration_status connection_receive(struct connection *connection, int64_t deadline_us,
                                 redisReply **reply, ration_error *error);

/* All three for one command, whose words end in NULL. A reply that is an error is a failure. */
ration_status connection_ask(struct connection *connection, const char **words, int64_t deadline_us,
                             redisReply **reply, ration_error *error);

/* An element of an array; NULL unless there is one, of that type. `array` may be anything. */
const redisReply *reply_element(const redisReply *array, size_t index, int type);

#endif
