#include "reply.h"

#include "json/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void reply_add_header(struct reply *reply, const char *name, const char *value)
{
    if (reply->response != NULL)
        MHD_add_response_header(reply->response, name, value);
}

static void add_header(void *reply, const char *name, const char *value)
{
    reply_add_header(reply, name, value);
}

void reply_add_limit_headers(struct reply *reply, const struct connection *connection)
{
    const struct task *task = &connection->task;
    ration_response_headers(connection->loaded->settings->headers, task->requests, task->count,
                            &task->result, add_header, reply);
}

struct reply reply_empty(unsigned status)
{
    return (struct reply){status, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT)};
}

struct reply reply_text(unsigned status, const char *constant)
{
    struct reply reply = {status, MHD_create_response_from_buffer(
                                      strlen(constant), (void *)constant, MHD_RESPMEM_PERSISTENT)};
    reply_add_header(&reply, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; charset=utf-8");
    return reply;
}

struct reply reply_owning(unsigned status, char *text, const char *content_type)
{
    struct reply reply = {status, NULL};
    if (text != NULL)
        reply.response =
            MHD_create_response_from_buffer_with_free_callback(strlen(text), text, free);
    if (reply.response == NULL)
        free(text);
    reply_add_header(&reply, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    return reply;
}

struct reply reply_json(unsigned status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return reply_owning(status, text, "application/json");
}

struct reply reply_error(unsigned status, const char *cause, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return reply_json(status,
                      json_pack("{s:s, s:o}", "cause", cause, "error", json_of_message(message)));
}

struct reply reply_failure(ration_status status, const ration_error *error)
{
    return reply_error(is_mistake(status) ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE,
                       ration_status_name(status), "%s", error->message);
}

bool reply_unless_ok(struct reply *reply, ration_status status, const ration_error *error)
{
    if (status != RATION_OK)
        *reply = reply_failure(status, error);
    return status == RATION_OK;
}

enum MHD_Result reply_send(const struct connection *connection, struct reply reply)
{
    if (reply.response == NULL)
        return MHD_NO;
    if (connection->loop->draining)
        reply_add_header(&reply, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result queued = MHD_queue_response(connection->mhd, reply.status, reply.response);
    MHD_destroy_response(reply.response);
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
