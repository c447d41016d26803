/* Making and sending responses. Without memory a response is NULL, which passes through every
 * function here until reply_send() closes the connection. */
#ifndef CLI_SERVE_REPLY_H
#define CLI_SERVE_REPLY_H

#include "exchange.h"

#include <jansson.h>

struct MHD_Response *reply_empty(void);
struct MHD_Response *reply_text(const char *constant);
/* Takes over `text`, which is from malloc(). */
struct MHD_Response *reply_owning(char *text, const char *content_type);
/* Takes over `value`. */
struct MHD_Response *reply_json(json_t *value);
/* {"cause": ..., "error": ...}, named as in a degraded result. Callers escape whatever the client
 * wrote. */
__attribute__((format(printf, 2, 3))) struct MHD_Response *reply_error(const char *cause,
                                                                       const char *format, ...);
struct MHD_Response *reply_with(struct MHD_Response *response, const char *name, const char *value);

enum MHD_Result reply_send(struct exchange *exchange, unsigned status,
                           struct MHD_Response *response);

/* Writes an error straight to a socket that the caller then closes. It is for the moments when
 * libmicrohttpd cannot answer: before it has the connection, and in the middle of a body. */
void reply_and_hang_up(int fd, unsigned status, const char *cause, const char *message);

#endif
