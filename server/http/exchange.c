#include "exchange.h"

#include "server/core/log.h"
#include "json/json.h"

#include <stdarg.h>
#include <time.h>

#define NO_MEMORY_BODY "{\"cause\":\"no_memory\",\"error\":\"out of memory\"}"

static const struct {
    const char *line;
    const char *cause;
} statuses[] = {
    [200] = {"HTTP/1.1 200 OK", NULL},
    [204] = {"HTTP/1.1 204 No Content", NULL},
    [400] = {"HTTP/1.1 400 Bad Request", "invalid"},
    [401] = {"HTTP/1.1 401 Unauthorized", "unauthorized"},
    [403] = {"HTTP/1.1 403 Forbidden", "forbidden"},
    [404] = {"HTTP/1.1 404 Not Found", "not_found"},
    [405] = {"HTTP/1.1 405 Method Not Allowed", "method_not_allowed"},
    [413] = {"HTTP/1.1 413 Content Too Large", "too_large"},
    [414] = {"HTTP/1.1 414 URI Too Long", "too_large"},
    [415] = {"HTTP/1.1 415 Unsupported Media Type", "unsupported_media_type"},
    [429] = {"HTTP/1.1 429 Too Many Requests", NULL},
    [431] = {"HTTP/1.1 431 Request Header Fields Too Large", "too_large"},
    [503] = {"HTTP/1.1 503 Service Unavailable", "no_memory"},
};

void exchange_reset(struct exchange *exchange)
{
    json_decref(exchange->members);
    exchange->members = NULL;
    ration_group_free(exchange->group);
    exchange->group = NULL;
    bytes_free(&exchange->costs);
    bytes_free(&exchange->cost_members);
    free(exchange->reply.body.at);
    exchange->reply = (struct reply){0};
    request_reset(&exchange->request);
}

/* ---- Making the reply ------------------------------------------------------------------------ */

void reply_text(struct exchange *exchange, int status, const char *content_type, const char *text)
{
    if (has_reply(exchange))
        return;
    exchange->reply.status = status;
    exchange->reply.content_type = content_type;
    exchange->reply.body.failed = text == NULL;
    bytes_add_text(&exchange->reply.body, or_empty(text));
}

void reply_json(struct exchange *exchange, int status, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    reply_text(exchange, status, JSON_TYPE, text);
    free(text);
    json_decref(value);
}

static json_t *json_of_error(const char *cause, const char *message)
{
    return json_pack("{s:s, s:o}", "cause", cause, "error", json_of_message(message));
}

void reply_error(struct exchange *exchange, int status, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reply_json(exchange, status, json_of_error(statuses[status].cause, message));
}

void reply_failure(struct exchange *exchange, ration_status cause, const char *message)
{
    reply_json(exchange, is_mistake(cause) ? 400 : 503,
               json_of_error(ration_status_name(cause), message));
}

bool succeeds(struct exchange *exchange, ration_status status)
{
    if (status == RATION_OK)
        return true;
    if (!is_mistake(status))
        log_line(LOG_TROUBLE, "%s", exchange->error.message);
    reply_failure(exchange, status, exchange->error.message);
    return false;
}

/* ---- Writing it ------------------------------------------------------------------------------ */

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

void reply_write(const struct exchange *exchange, bool closes, struct bytes *out)
{
    static const struct reply no_memory = {
        503, JSON_TYPE, .body = {(char *)NO_MEMORY_BODY, .len = sizeof NO_MEMORY_BODY - 1}};
    const struct reply *reply = exchange->reply.body.failed ? &no_memory : &exchange->reply;
    bytes_add_text(out, statuses[reply->status].line);
    add_date(out);
    if (closes || exchange->request.parser.http_minor == 0)
        add_field(out, "Connection", closes ? "close" : "keep-alive");
    if (reply->content_type != NULL) {
        char length[24];
        snprintf(length, sizeof length, "%zu", reply->body.len);
        add_field(out, "Content-Type", reply->content_type);
        add_field(out, "Content-Length", length);
    } else if (reply->status != 204) {
        add_field(out, "Content-Length", "0");
    }
    if (reply->field != NULL)
        bytes_add_text(out, reply->field);
    if (reply->has_limit_fields)
        ration_group_headers(&(const ration_group *){exchange->group}, 1,
                             exchange->loaded->settings->headers, add_field, out);
    bytes_add_text(out, "\r\n");
    if (reply->body.len > 0 && exchange->request.parser.method != HTTP_HEAD)
        bytes_add(out, reply->body.at, reply->body.len);
}
