#include "logs/json_line.h"

static struct text text_of_json(const json_t *string)
{
    return (struct text){json_string_value(string), json_string_length(string)};
}

/* A number is replaced by its text, so that it is read like any other. */
static void add_members(json_t *object, struct entry *entry)
{
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        struct meaning meaning = meaning_of_name(text_of(json_object_iter_key(at)));
        const json_t *value = json_object_iter_value(at);
        if ((meaning.field == FIELD_TIME || meaning.field == FIELD_STATUS) && json_is_number(value))
            json_object_iter_set_new(object, at,
                                     json_sprintf("%.*f", meaning.field == FIELD_TIME ? 6 : 0,
                                                  json_number_value(value)));
        value = json_object_iter_value(at);
        if (json_is_string(value))
            entry_add(entry, &meaning, text_of_json(value));
    }
}

/* Each header is an array of its lines. A proxy adds to the last line of X-Forwarded-For. */
static void add_caddy_request(json_t *request, struct entry *entry)
{
    add_members(request, entry);
    entry->fields[FIELD_TARGET] = entry->fields[FIELD_PATH]; /* its "uri" has the query */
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

enum verdict json_line_split(struct json_line *json, struct text line, struct entry *entry)
{
    json_line_free(json);
    json->object = json_loadb(line.at, line.len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    if (json->object == NULL)
        return LINE_BAD_JSON;
    add_members(json->object, entry);

    json_t *request = json_object_get(json->object, "request");
    if (json_is_object(request)) {
        /* Caddy's error log has the request too, which would count it twice. */
        const json_t *logger = json_object_get(json->object, "logger");
        if (json_is_string(logger) && !text_starts_with(text_of_json(logger), "http.log.access"))
            return LINE_UNKNOWN;
        add_caddy_request(request, entry);
        json->writer = JSON_BY_CADDY;
    } else {
        bool by_traefik = json_object_get(json->object, "ClientHost") != NULL ||
                          json_object_get(json->object, "ClientAddr") != NULL;
        json->writer = by_traefik ? JSON_BY_TRAEFIK : JSON_BY_NGINX;
    }
    return LINE_READ;
}

void json_line_free(struct json_line *json)
{
    json_decref(json->object);
    json->object = NULL;
}
