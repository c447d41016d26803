#include "logs/http_request.h"

#include <ctype.h>
#include <stdlib.h>

/* Adds to the string in hand. Servers log an odd byte as \xNN, which a URL writes as %NN. */
static void append(struct http_request *http, struct text text)
{
    for (size_t i = 0; i < text.len && http->used < HTTP_REQUEST_ROOM - 1; i++) {
        bool escaped = text.at[i] == '\\' && i + 1 < text.len && text.at[i + 1] == 'x';
        http->room[http->used++] = (char)(escaped ? '%' : text.at[i]);
        i += escaped;
    }
}

/* Ends the string that began at `start`. NULL if it is empty. */
static char *finish(struct http_request *http, size_t start)
{
    if (http->used == start)
        return NULL;
    http->room[http->used] = '\0';
    http->used += http->used < HTTP_REQUEST_ROOM - 1;
    return http->room + start;
}

static char *keep(struct http_request *http, struct text text)
{
    size_t start = http->used;
    append(http, text);
    return finish(http, start);
}

/* A header's value as it was sent: nginx logs a quote as \x22, and Apache as \". */
static void append_value(struct http_request *http, const struct entry *entry, struct text text)
{
    for (size_t i = 0; i < text.len && http->used < HTTP_REQUEST_ROOM - 1; i++) {
        char byte = text.at[i];
        bool escapes = byte == '\\' && !entry->is_unescaped;
        if (escapes && i + 3 < text.len && text.at[i + 1] == 'x' &&
            isxdigit((unsigned char)text.at[i + 2]) && isxdigit((unsigned char)text.at[i + 3])) {
            byte = (char)strtol((char[]){text.at[i + 2], text.at[i + 3], '\0'}, NULL, 16);
            i += 3;
        } else if (escapes && i + 1 < text.len && char_is_in(text.at[i + 1], "\"\\")) {
            byte = text.at[++i];
        }
        http->room[http->used++] = byte;
    }
}

static void add_header(struct http_request *http, const struct entry *entry, struct text name,
                       struct text value)
{
    if (name.len == 0 || value.len == 0)
        return;
    bool is_cookie = text_skip(&name, "cookie_");
    size_t start = http->used;
    if (is_cookie) {
        append(http, name);
        append(http, text_of("="));
        name = text_of("Cookie");
    }
    if (is_cookie || text_has_any(value, "\\")) {
        append_value(http, entry, value);
        value = (struct text){http->room + start, http->used - start};
    }
    if (text_has_any(name, "_")) {
        char *dashed = keep(http, name);
        for (char *mark = dashed; mark != NULL && (mark = strchr(mark, '_')) != NULL;)
            *mark = '-';
        name = text_of(dashed != NULL ? dashed : "");
    }
    http->headers[http->request.header_count++] =
        (ration_header){name.at, name.len, value.at, value.len};
}

/* Takes the scheme and the host off a whole URL, or the host off "example.com/path". */
static struct text take_host(struct text *target)
{
    bool has_scheme = text_skip(target, "http://") || text_skip(target, "https://") ||
                      text_skip(target, "ws://") || text_skip(target, "wss://");
    const char *path = target->len > 0 ? memchr(target->at, '/', target->len) : NULL;
    if (path == NULL && !has_scheme)
        return *target = text_of("");
    struct text host = path != NULL ? text_between(target->at, path) : *target;
    *target = path != NULL ? text_after(*target, host.len) : text_of("/");
    return host;
}

void http_request_build(struct http_request *http, const struct entry *entry, const char *host,
                        struct text forwarded_for)
{
    const struct text *fields = entry->fields;
    struct text method = fields[FIELD_METHOD];
    struct text target = fields[FIELD_TARGET];
    struct text query = {0};
    if (fields[FIELD_REQUEST].len > 0 && (method.len == 0 || target.len == 0)) {
        struct text words = fields[FIELD_REQUEST];
        struct text first = text_next_word(&words);
        /* Some call the target alone "request". */
        method = words.len > 0 ? first : method;
        target = words.len > 0 ? text_next_word(&words) : first;
    }
    http->holds_query =
        target.len > 0 || fields[FIELD_QUERY].at != NULL || text_has_any(fields[FIELD_PATH], "?");
    if (target.len == 0)
        target = fields[FIELD_PATH];
    if (!text_has_any(target, "?"))
        query = fields[FIELD_QUERY];
    struct text named_host = take_host(&target);

    http->used = 0;
    http->request = (ration_http_request){.method = keep(http, method), .headers = http->headers};
    const char *logged_host = keep(http, named_host.len > 0 ? named_host : fields[FIELD_HOST]);
    http->request.host = logged_host != NULL ? logged_host : host;
    size_t start = http->used;
    append(http, target);
    if (target.len > 0 && query.len > 0) {
        append(http, text_of("?"));
        append(http, query);
    }
    http->request.target = finish(http, start);
    add_header(http, entry, text_of("X-Forwarded-For"), forwarded_for);
    for (size_t i = 0; i < entry->header_count; i++)
        add_header(http, entry, header_name(&entry->headers[i]), header_value(&entry->headers[i]));
}

/* nginx writes X-Api-Key as x_api_key. */
static bool is_header(struct text own, const char *name)
{
    size_t i = 0;
    while (i < own.len && name[i] != '\0' &&
           (tolower((unsigned char)own.at[i]) == tolower((unsigned char)name[i]) ||
            (own.at[i] == '_' && name[i] == '-')))
        i++;
    return i == own.len && name[i] == '\0';
}

static bool holds_header(const struct entry *entry, const char *name)
{
    if (strcasecmp(name, "X-Forwarded-For") == 0 && entry_forwarded_for(entry).at != NULL)
        return true;
    for (size_t i = 0; i < entry->header_count; i++)
        if (is_header(header_name(&entry->headers[i]), name))
            return true;
    return entry->has_every_header && strcasecmp(name, "Authorization") != 0 &&
           strcasecmp(name, "Proxy-Authorization") != 0 && strcasecmp(name, "Cookie") != 0;
}

static bool holds_cookie(const struct entry *entry, const char *name)
{
    for (size_t i = 0; i < entry->header_count; i++) {
        struct text own = header_name(&entry->headers[i]);
        if (text_skip(&own, "cookie_") && own.len == strlen(name) &&
            memcmp(own.at, name, own.len) == 0)
            return true;
    }
    return holds_header(entry, "Cookie");
}

bool http_request_holds(const struct http_request *http, const struct entry *entry,
                        ration_key_part part)
{
    switch (part.source) {
    case RATION_KEY_METHOD:
        return http->request.method != NULL;
    case RATION_KEY_HOST:
        return http->request.host != NULL;
    case RATION_KEY_QUERY:
        return http->holds_query;
    case RATION_KEY_COOKIE:
        return holds_cookie(entry, part.name);
    case RATION_KEY_HEADER:
        return strcasecmp(part.name, "Host") == 0 ? http->request.host != NULL
                                                  : holds_header(entry, part.name);
    default:
        return part.source != RATION_KEY_VARIABLE;
    }
}
