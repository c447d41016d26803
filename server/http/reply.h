/* Making and sending replies. */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "connection.h"
#include "server/core/failure.h"

struct reply reply_empty(unsigned status);
struct reply reply_text(unsigned status, const char *constant);
/* Takes over `text`, which is from malloc(). */
struct reply reply_owning(unsigned status, char *text, const char *content_type);
/* Takes over `value`. */
struct reply reply_json(unsigned status, json_t *value);

/* {"cause": ..., "error": ...}, named as in a degraded result. Callers escape whatever the client
 * wrote. */
__attribute__((format(printf, 3, 4))) struct reply reply_error(unsigned status, const char *cause,
                                                               const char *format, ...);
/* The library's error: 400 for a mistake, and 503 for a failure of the store. */
struct reply reply_failure(ration_status status, const ration_error *error);

/* For a route's reader: sets `*reply` to a 400 that says this, and is false. */
#define reply_reject(reply, ...)                                                                   \
    (*(reply) = reply_error(MHD_HTTP_BAD_REQUEST, "invalid", __VA_ARGS__), false)
/* Likewise, unless a call to the library has succeeded. */
bool reply_unless_ok(struct reply *reply, ration_status status, const ration_error *error);

void reply_add_header(struct reply *reply, const char *name, const char *value);
/* Retry-After and the rate-limit fields, for the result of the connection's take or peek. */
void reply_add_limit_headers(struct reply *reply, const struct connection *connection);

enum MHD_Result reply_send(const struct connection *connection, struct reply reply);

/* Writes an error straight to a socket that the caller then closes. It is for the moments when
 * libmicrohttpd cannot answer: before it has the connection, and in the middle of a request. */
void reply_and_hang_up(int fd, unsigned status, const char *cause, const char *message);

#endif
