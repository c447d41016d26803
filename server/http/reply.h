/* Making a reply, and writing it as HTTP. */
#ifndef SERVER_HTTP_REPLY_H
#define SERVER_HTTP_REPLY_H

#include "exchange.h"
#include "server/core/failure.h"

static inline struct reply reply_empty(llhttp_status_t status)
{
    return (struct reply){.status = status};
}

static inline struct reply reply_text(llhttp_status_t status, const char *constant)
{
    return (struct reply){status, "text/plain; charset=utf-8", .body = constant};
}

/* These two consume their value. NULL, for lack of memory, makes a 503. */
struct reply reply_owning(llhttp_status_t status, char *text, const char *content_type);
struct reply reply_json(llhttp_status_t status, json_t *value);

/* {"cause", "error"} */
__attribute__((format(printf, 3, 4))) struct reply
reply_error(llhttp_status_t status, const char *cause, const char *format, ...);
/* 400 for the client's mistake, and 503 for the store's. */
struct reply reply_failure(const ration_error *error);

/* For readers: each is false, with a reply, or true. */
#define reply_reject(reply, ...)                                                                   \
    (*(reply) = reply_error(HTTP_STATUS_BAD_REQUEST, "invalid", __VA_ARGS__), false)

static inline bool reply_unless_ok(struct reply *reply, ration_status status,
                                   const ration_error *error)
{
    if (status != RATION_OK)
        *reply = reply_failure(error);
    return status == RATION_OK;
}

/* Consumes the reply. `exchange` is NULL if there has been no request. */
void reply_write(struct reply reply, const struct exchange *exchange, bool closes,
                 struct bytes *out);

#endif
