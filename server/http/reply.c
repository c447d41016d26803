#include "reply.h"

#include "json/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define JSON_TYPE "application/json"

struct reply reply_owning(llhttp_status_t status, char *text, const char *content_type)
{
    if (text == NULL)
        return (struct reply){HTTP_STATUS_SERVICE_UNAVAILABLE, JSON_TYPE,
                              .body = "{\"cause\":\"no_memory\",\"error\":\"out of memory\"}"};
    return (struct reply){status, content_type, text, .owns_body = true};
}

struct reply reply_json(llhttp_status_t status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return reply_owning(status, text, JSON_TYPE);
}

struct reply reply_error(llhttp_status_t status, const char *cause, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return reply_json(status,
                      json_pack("{s:s, s:o}", "cause", cause, "error", json_of_message(message)));
}

struct reply reply_failure(const ration_error *error)
{
    return reply_error(is_mistake(error->status) ? HTTP_STATUS_BAD_REQUEST
                                                 : HTTP_STATUS_SERVICE_UNAVAILABLE,
                       ration_status_name(error->status), "%s", error->message);
}

static const char *status_words(llhttp_status_t status)
{
    switch (status) {
    case HTTP_STATUS_OK:
        return "200 OK";
    case HTTP_STATUS_NO_CONTENT:
        return "204 No Content";
    case HTTP_STATUS_BAD_REQUEST:
        return "400 Bad Request";
    case HTTP_STATUS_UNAUTHORIZED:
        return "401 Unauthorized";
    case HTTP_STATUS_FORBIDDEN:
        return "403 Forbidden";
    case HTTP_STATUS_NOT_FOUND:
        return "404 Not Found";
    case HTTP_STATUS_METHOD_NOT_ALLOWED:
        return "405 Method Not Allowed";
    case HTTP_STATUS_PAYLOAD_TOO_LARGE:
        return "413 Content Too Large";
    case HTTP_STATUS_URI_TOO_LONG:
        return "414 URI Too Long";
    case HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE:
        return "415 Unsupported Media Type";
    case HTTP_STATUS_TOO_MANY_REQUESTS:
        return "429 Too Many Requests";
    case HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE:
        return "431 Request Header Fields Too Large";
    default:
        return "503 Service Unavailable";
    }
}

static void add_date(struct bytes *out)
{
    static _Thread_local time_t second;
    static _Thread_local char line[64];
    static _Thread_local size_t len;
    time_t now = time(NULL);
    if (now != second) {
        second = now;
        len = strftime(line, sizeof line, "\r\nDate: %a, %d %b %Y %H:%M:%S GMT\r\n",
                       gmtime_r(&now, &(struct tm){0}));
    }
    bytes_add(out, line, len);
}

static void add_field(void *out, const char *name, const char *value)
{
    bytes_add_text(out, name);
    bytes_add_text(out, ": ");
    bytes_add_text(out, value);
    bytes_add_text(out, "\r\n");
}

void reply_write(struct reply reply, const struct exchange *exchange, bool closes,
                 struct bytes *out)
{
    bytes_add_text(out, "HTTP/1.1 ");
    bytes_add_text(out, status_words(reply.status));
    add_date(out);
    if (closes || exchange->request.parser.http_minor == 0)
        add_field(out, "Connection", closes ? "close" : "keep-alive");
    if (reply.content_type != NULL) {
        char length[24];
        snprintf(length, sizeof length, "%zu", strlen(reply.body));
        add_field(out, "Content-Type", reply.content_type);
        add_field(out, "Content-Length", length);
    } else if (reply.status != HTTP_STATUS_NO_CONTENT) {
        add_field(out, "Content-Length", "0");
    }
    if (reply.field != NULL)
        bytes_add_text(out, reply.field);
    if (reply.has_limit_fields)
        ration_group_headers(&(const ration_group *){exchange->group}, 1,
                             exchange->loaded->settings->headers, add_field, out);
    bytes_add_text(out, "\r\n");
    if (reply.content_type != NULL &&
        (exchange == NULL || exchange->request.parser.method != HTTP_HEAD))
        bytes_add_text(out, reply.body);
    if (reply.owns_body)
        free((char *)reply.body);
}
