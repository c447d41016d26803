/* Lines that are a JSON object each. */
#include "logs/split.h"

#include <stdlib.h>

#define MAX_ALIASES 8
#define ALIAS_RANK 32 /* after every name of a server's own */

/* What else people call the members, in any letter case and with or without - and _. The first of
 * each field is the most telling. */
static const char *const aliases[FIELD_COUNT][MAX_ALIASES + 1] = {
    [FIELD_CLIENT] = {"remoteaddr", "remoteaddress", "downstreamremoteaddress", "remoteip",
                      "clientip", "clientaddr", "ip", "client"},
    [FIELD_FORWARDED] = {"xforwardedfor", "xforwardfor", "forwardedfor", "xff"},
    [FIELD_TIME] = {"starttime"},
    [FIELD_METHOD] = {":method"},
    [FIELD_HOST] = {":authority", "authority", "vhost"},
    [FIELD_TARGET] = {"xenvoyoriginpath", ":path", "requesturi"},
    [FIELD_PATH] = {"url"},
    [FIELD_QUERY] = {"requestquery", "query"},
    [FIELD_STATUS] = {"statuscode"},
};

static bool is_alias(const char *name, const char *alias)
{
    for (; *name != '\0'; name++)
        if (*name != '-' && *name != '_' && (*name | ' ') != *alias++)
            return false;
    return *alias == '\0';
}

static struct meaning meaning_of_member(const char *name)
{
    struct meaning meaning = meaning_of_name(text_of(name));
    if (meaning.field != FIELD_IGNORED)
        return meaning;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        for (unsigned rank = 0; aliases[field][rank] != NULL; rank++)
            if (is_alias(name, aliases[field][rank]))
                return (struct meaning){.field = field, .rank = ALIAS_RANK + rank};
    if (is_alias(name, "useragent"))
        return meaning_of_header(text_of("User-Agent"));
    if (is_alias(name, "referer") || is_alias(name, "referrer"))
        return meaning_of_header(text_of("Referer"));
    /* Envoy's members are named after the headers. */
    return strncasecmp(name, "x-", 2) == 0 ? meaning_of_header(text_of(name)) : meaning;
}

static struct text text_of_json(const json_t *string)
{
    return (struct text){json_string_value(string), json_string_length(string)};
}

static bool has(const json_t *object, const char *name)
{
    return json_object_get(object, name) != NULL;
}

json_t *json_line_parse(struct text line)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_error_t error;
    json_t *object = json_loadb(line.at, line.len, flags, &error);
    if (object != NULL || json_error_code(&error) != json_error_invalid_utf8)
        return object;
    /* nginx logs a header's bytes as they came, and a client must not hide its requests by that. */
    char *ascii = malloc(line.len);
    if (ascii == NULL)
        return NULL;
    for (size_t i = 0; i < line.len; i++)
        ascii[i] = (char)((unsigned char)line.at[i] < 0x80 ? line.at[i] : '?');
    object = json_loadb(ascii, line.len, flags, NULL);
    free(ascii);
    return object;
}

/* A number is replaced by its text, so that it is read like any other. */
static void add_members(json_t *object, struct entry *entry)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        struct meaning meaning = meaning_of_member(json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);
        if ((meaning.field == FIELD_TIME || meaning.field == FIELD_STATUS) && json_is_number(value))
            json_object_iter_set_new(object, at,
                                     json_sprintf("%.*f", meaning.field == FIELD_TIME ? 6 : 0,
                                                  json_number_value(value)));
        value = json_object_iter_value(at);
        if (json_is_string(value) || json_is_null(value))
            entry_add(entry, &meaning, json_is_null(value) ? text_of("") : text_of_json(value));
    }
}

/* Each header is an array of its lines. A proxy adds to the last line of X-Forwarded-For. */
static void add_caddy_request(json_t *request, struct entry *entry)
{
    add_members(request, entry);
    json_t *headers = json_object_get(request, "headers");
    entry->has_every_header = headers != NULL;
    for (void *at = json_object_iter(headers); at != NULL;
         at = json_object_iter_next(headers, at)) {
        struct meaning meaning = meaning_of_header(text_of(json_object_iter_key(at)));
        const json_t *lines = json_object_iter_value(at);
        const json_t *line = json_array_get(
            lines, meaning.field == FIELD_FORWARDED ? json_array_size(lines) - 1 : 0);
        if (json_is_string(line))
            entry_add(entry, &meaning, text_of_json(line));
    }
}

static enum json_writer writer_of(const json_t *object)
{
    if (json_is_object(json_object_get(object, "request")))
        return JSON_BY_CADDY;
    if (has(object, "ClientHost") || has(object, "ClientAddr"))
        return JSON_BY_TRAEFIK;
    if (has(object, "downstream_remote_address") || has(object, "response_flags") ||
        (has(object, "start_time") && has(object, "response_code")))
        return JSON_BY_ENVOY;
    return JSON_BY_NGINX;
}

bool json_line_split(json_t *object, struct entry *entry, enum json_writer *writer)
{
    struct text *fields = entry->fields;
    entry->is_unescaped = true;
    add_members(object, entry);
    *writer = writer_of(object);
    if (*writer == JSON_BY_CADDY) {
        /* Caddy's error log has the request too, which would count it twice. */
        const json_t *logger = json_object_get(object, "logger");
        if (json_is_string(logger) && !text_starts_with(text_of_json(logger), "http.log.access"))
            return false;
        add_caddy_request(json_object_get(object, "request"), entry);
    }
    /* Their "uri" and "path" have the query. */
    if ((*writer == JSON_BY_CADDY || *writer == JSON_BY_ENVOY) && fields[FIELD_TARGET].len == 0)
        fields[FIELD_TARGET] = fields[FIELD_PATH];
    return fields[FIELD_REQUEST].at != NULL || fields[FIELD_TARGET].at != NULL ||
           fields[FIELD_PATH].at != NULL ||
           !(has(object, "msg") || has(object, "message") || has(object, "log"));
}

bool json_line_unwrap(const json_t *object, struct wrapped *wrapped)
{
    static const char *const names[] = {"log", "MESSAGE", "message"};
    const json_t *line = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !json_is_string(line); i++)
        line = json_object_get(object, names[i]);
    if (!json_is_string(line))
        return false;
    const json_t *time = json_object_get(object, "time");
    if (json_is_string(time))
        wrapped->time = text_of_json(time);
    wrapped->line = text_of_json(line);
    bool ends_line = text_ends_with(wrapped->line, '\n');
    wrapped->line.len -= ends_line;
    /* Docker itself keeps a line's end. Those that pass its lines on drop it, and add members. */
    const json_t *stream = json_object_get(object, "stream");
    wrapped->is_stderr = text_is(text_of_json(stream), "stderr");
    wrapped->is_partial = !ends_line && stream != NULL && has(object, "log") &&
                          json_object_size(object) == 3U + has(object, "attrs");
    return true;
}
