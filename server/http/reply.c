#include "reply.h"

#include "json.h"
#include "worker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct MHD_Response *reply_with(struct MHD_Response *response, const char *name, const char *value)
{
    if (response != NULL)
        MHD_add_response_header(response, name, value);
    return response;
}

struct MHD_Response *reply_empty(void)
{
    return MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
}

struct MHD_Response *reply_text(const char *constant)
{
    return reply_with(
        MHD_create_response_from_buffer(strlen(constant), (void *)constant, MHD_RESPMEM_PERSISTENT),
        MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; charset=utf-8");
}

struct MHD_Response *reply_owning(char *text, const char *content_type)
{
    if (text == NULL)
        return NULL;
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(text), text, free);
    if (response == NULL)
        free(text);
    return reply_with(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
}

struct MHD_Response *reply_json(json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return reply_owning(text, "application/json");
}

struct MHD_Response *reply_error(const char *cause, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return reply_json(json_pack("{s:s, s:o}", "cause", cause, "error", json_of_message(message)));
}

enum MHD_Result reply_send(struct exchange *exchange, unsigned status,
                           struct MHD_Response *response)
{
    if (response == NULL)
        return MHD_NO;
    if (worker_is_draining(exchange->worker))
        reply_with(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result queued = MHD_queue_response(exchange->connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

void reply_and_hang_up(int fd, unsigned status, const char *cause, const char *message)
{
    char body[256];
    int body_len =
        snprintf(body, sizeof body, "{\"cause\":\"%s\",\"error\":\"%s\"}", cause, message);
    dprintf(fd,
            "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
            "Content-Length: %d\r\n\r\n%s",
            status, MHD_get_reason_phrase_for(status), body_len, body);
    /* Closing with input unread sends a reset; the end of the answer has to go out ahead of it. */
    shutdown(fd, SHUT_WR);
}
