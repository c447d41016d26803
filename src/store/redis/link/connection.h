/* One connection to one server. hiredis parses the replies.
 *
 * A failure stays in the socket's error, and all that follows does nothing, until the connection is
 * closed and the error reset. */
#ifndef RATION_CONNECTION_H
#define RATION_CONNECTION_H

#include "store/redis/link/settings.h"

#include <hiredis/hiredis.h>

struct connection {
    struct socket socket;
    redisReader *reader;
    struct words queued; /* commands that are not sent yet */
    int64_t used_at_us;
};

/* Connects, and logs in as a Sentinel or a server wants it. */
ration_status connection_open(struct connection *connection, const struct settings *settings,
                              const struct endpoint *endpoint, bool to_sentinel);
void connection_close(struct connection *connection);

/* Whether it is open, and nothing suggests that it went stale while idle. */
bool connection_is_fresh(const struct connection *connection, const struct settings *settings);

void connection_send(struct connection *connection);
/* The reply, which may be an error, is for freeReplyObject(). NULL after a failure. */
redisReply *connection_receive(struct connection *connection);
/* Both for one command, whose words end in NULL. A reply that is an error is a failure. */
redisReply *connection_ask(struct connection *connection, const char **words);

/* An element of an array; NULL unless there is one, of that type. `array` may be anything. */
const redisReply *reply_element(const redisReply *array, size_t index, int type);

#endif
