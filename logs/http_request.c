#include "logs/http_request.h"

#include <ctype.h>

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

static int hex_value(char digit)
{
    return char_is_digit(digit) ? digit - '0' : (digit | ' ') - 'a' + 10;
}

/* A header's value as it was sent: nginx logs a quote as \x22, and Apache as \". */
static void append_value(struct http_request *http, const struct entry *entry, struct text text)
{
    for (size_t i = 0; i < text.len && http->used < HTTP_REQUEST_ROOM - 1; i++) {
        char byte = text.at[i];
        bool escapes = byte == '\\' && !entry->is_unescaped;
        if (escapes && i + 3 < text.len && text.at[i + 1] == 'x' &&
            isxdigit((unsigned char)text.at[i + 2]) && isxdigit((unsigned char)text.at[i + 3])) {
            byte = (char)(hex_value(text.at[i + 2]) * 16 + hex_value(text.at[i + 3]));
            i += 3;
        } else if (escapes && i + 1 < text.len && char_is_in(text.at[i + 1], "\"\\")) {
            byte = text.at[++i];
        }
        http->room[http->used++] = byte;
    }
}

static void add_header(struct http_request *http, const struct entry *entry, ration_header header)
{
    struct text name = {header.name, header.name_len};
    struct text value = {header.value, header.value_len};
    bool is_cookie = *name.at == 'c' && text_skip(&name, "cookie_");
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

static void add_headers(struct http_request *http, const struct entry *entry,
                        struct text forwarded_for)
{
    static const char name[] = "X-Forwarded-For";
    http->request.headers = http->headers;
    if (forwarded_for.len > 0)
        http->headers[http->request.header_count++] =
            (ration_header){name, strlen(name), forwarded_for.at, forwarded_for.len};
    for (size_t i = 0; i < entry->header_count; i++)
        if (entry->headers[i].name_len > 0 && entry->headers[i].value_len > 0)
            add_header(http, entry, entry->headers[i]);
}

/* Takes the scheme and the host off a whole URL, or the host off "example.com/path". */
static struct text take_host(struct text *target)
{
    bool has_scheme = text_skip(target, "http://") || text_skip(target, "https://") ||
                      text_skip(target, "ws://") || text_skip(target, "wss://");
    const char *path = target->len > 0 ? memchr(target->at, '/', target->len) : NULL;
    struct text host = {0};
    if (path != NULL) {
        host = text_between(target->at, path);
        *target = text_between(path, text_end(*target));
    } else {
        host = has_scheme ? *target : host;
        *target = text_of(has_scheme ? "/" : "");
    }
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
    http->request = (ration_http_request){.method = keep(http, method)};
    const char *logged_host = keep(http, named_host.len > 0 ? named_host : fields[FIELD_HOST]);
    http->request.host = logged_host != NULL ? logged_host : host;
    size_t start = http->used;
    append(http, target);
    if (target.len > 0 && query.len > 0) {
        append(http, text_of("?"));
        append(http, query);
    }
    http->request.target = finish(http, start);
    add_headers(http, entry, forwarded_for);
}

bool http_request_holds(const struct http_request *http, const struct entry *entry,
                        ration_key_part part)
{
    switch (part.source) {
    case RATION_KEY_METHOD:
        return http->request.method != NULL;
    case RATION_KEY_PATH:
        return http->request.target != NULL;
    case RATION_KEY_HOST:
        return http->request.host != NULL;
    case RATION_KEY_QUERY:
        return http->holds_query;
    case RATION_KEY_COOKIE:
        return entry_holds_cookie(entry, text_of(part.name));
    case RATION_KEY_HEADER:
        return text_is(text_of(part.name), "Host") ? http->request.host != NULL
                                                   : entry_holds_header(entry, text_of(part.name));
    default:
        return part.source != RATION_KEY_VARIABLE;
    }
}
