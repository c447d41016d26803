#include "logs/entry.h"

#include <ctype.h>
#include <stdio.h>

#define MAX_TIME_LEN 40

/* The names of each field, the most telling first. Letter case does not matter. */
static const char *const *const names[FIELD_COUNT] = {
    [FIELD_CLIENT] = (const char *const[]){"client_ip", "remote_addr", "remote_ip", "ClientHost",
                                           "ClientAddr", "c-ip", NULL},
    [FIELD_FORWARDED] = (const char *const[]){"X-Forwarded-For", "x_forwarded_for",
                                              "proxy_add_x_forwarded_for", NULL},
    [FIELD_TIME] =
        (const char *const[]){"msec", "StartUTC", "StartLocal", "time_iso8601", "time_local", "ts",
                              "timestamp", "@timestamp", "time", "time-local", NULL},
    [FIELD_DATE] = (const char *const[]){"date", "date-local", NULL},
    [FIELD_REQUEST] = (const char *const[]){"request", NULL},
    [FIELD_METHOD] =
        (const char *const[]){"request_method", "RequestMethod", "cs-method", "method", NULL},
    /* CloudFront's cs(Host) is its own domain, and x-host-header the one that was asked for. */
    [FIELD_HOST] = (const char *const[]){"x-host-header", "RequestHost", "host", "cs-host",
                                         "server_name", NULL},
    [FIELD_TARGET] = (const char *const[]){"request_uri", "RequestPath", "cs-uri", NULL},
    [FIELD_PATH] = (const char *const[]){"uri", "document_uri", "cs-uri-stem", "path", NULL},
    [FIELD_QUERY] = (const char *const[]){"args", "query_string", "cs-uri-query", NULL},
    [FIELD_STATUS] = (const char *const[]){"status", "DownstreamStatus", "sc-status",
                                           "response_code", "status_code", "response_status", NULL},
    [FIELD_USER] = (const char *const[]){"remote_user", NULL},
    [FIELD_CAPTURES] = (const char *const[]){"_captures", NULL},
    [FIELD_NUMBER] = (const char *const[]){"_number", NULL},
    [FIELD_GAP] = (const char *const[]){"_gap", NULL},
    [FIELD_TRAILER] = (const char *const[]){"_trailer", NULL},
};

static struct meaning look_up(struct text name)
{
    for (enum field field = 0; field < FIELD_COUNT; field++)
        for (unsigned rank = 0; names[field] != NULL && names[field][rank] != NULL; rank++)
            if (name.len > 0 && tolower((unsigned char)*name.at) == tolower(*names[field][rank]) &&
                text_is(name, names[field][rank]))
                return (struct meaning){.field = field, .rank = rank};
    return (struct meaning){.field = FIELD_IGNORED};
}

struct meaning meaning_of_header(struct text name)
{
    if (text_is(name, "Host") || text_is(name, "X-Forwarded-For") ||
        text_is(name, "x_forwarded_for"))
        return look_up(name);
    return (struct meaning){.field = FIELD_HEADER, .header = name};
}

struct meaning meaning_of_name(struct text name)
{
    struct text header = name;
    if (text_skip(&header, "http_"))
        return meaning_of_header(header);
    if (text_starts_with(name, "cookie_"))
        return meaning_of_header(name);
    if (text_skip(&header, "cs(") && header.len > 1)
        return meaning_of_header(text_between(header.at, text_end(header) - 1));
    /* Traefik's request_User-Agent, but not nginx's request_time. */
    if (text_skip(&header, "request_") && header.len > 0 && isupper((unsigned char)*header.at))
        return meaning_of_header(header);
    return look_up(name);
}

void entry_clear(struct entry *entry)
{
    memset(entry->fields, 0, sizeof entry->fields);
    entry->header_count = 0;
    entry->has_every_header = entry->is_unescaped = false;
}

void entry_add(struct entry *entry, const struct meaning *meaning, struct text value)
{
    enum field field = meaning->field;
    if (value.len == 1 && *value.at == '-')
        value.len = 0;
    if (field == FIELD_HEADER) {
        if (entry->header_count < ENTRY_MAX_HEADERS && !text_is(value, "REDACTED"))
            entry->headers[entry->header_count++] =
                (ration_header){meaning->header.at, meaning->header.len, value.at, value.len};
    } else if (entry->fields[field].len == 0 ||
               (value.len > 0 && meaning->rank < entry->ranks[field])) {
        entry->fields[field] = value;
        entry->ranks[field] = meaning->rank;
    }
}

static bool read_whole_time(struct text text, struct timestamp *timestamp)
{
    return text.len > 0 && timestamp_read(text, timestamp) == text.len;
}

static bool find_time(struct entry *entry)
{
    struct text time = entry->fields[FIELD_TIME];
    struct text date = entry->fields[FIELD_DATE];
    if (read_whole_time(time, &entry->timestamp) || read_whole_time(date, &entry->timestamp))
        return true;
    if (time.len == 0 || date.len == 0 || time.len + date.len > MAX_TIME_LEN)
        return false;
    char joined[MAX_TIME_LEN + 2];
    snprintf(joined, sizeof joined, "%.*s %.*s", (int)date.len, date.at, (int)time.len, time.at);
    return read_whole_time(text_of(joined), &entry->timestamp);
}

static struct text last_of_list(struct text list)
{
    const char *comma = memrchr(list.at, ',', list.len);
    return text_trim(comma != NULL ? text_between(comma + 1, text_end(list)) : list);
}

static bool find_peer(struct entry *entry)
{
    struct text *forwarded = &entry->fields[FIELD_FORWARDED];
    struct text list = entry->fields[FIELD_CLIENT];
    if (list.len == 0) {
        list = *forwarded;
        forwarded->len = 0;
    }
    if (list.len == 0)
        return false;
    struct text peer = entry->peer = last_of_list(list);
    const char *comma = memrchr(list.at, ',', (size_t)(peer.at - list.at));
    if (comma != NULL)
        *forwarded = text_between(list.at, comma);
    entry->peer_is_address =
        ration_address_parse(peer.at, peer.len, &entry->address, NULL) == RATION_OK;
    return peer.len > 0 && peer.len <= ENTRY_MAX_CLIENT_LEN && *peer.at != '#';
}

static int read_status(struct text text)
{
    if (text.len != 3 || text.at[0] < '1' || text.at[0] > '5' || !char_is_digit(text.at[1]) ||
        !char_is_digit(text.at[2]))
        return 0;
    return (text.at[0] - '0') * 100 + (text.at[1] - '0') * 10 + (text.at[2] - '0');
}

enum verdict entry_finish(struct entry *entry)
{
    entry->status = read_status(entry->fields[FIELD_STATUS]);
    if (!find_time(entry))
        return LINE_NO_TIME;
    return find_peer(entry) ? LINE_READ : LINE_NO_CLIENT;
}

bool list_ends_in_address(struct text list)
{
    struct text last = last_of_list(list);
    ration_address address;
    return ration_address_parse(last.at, last.len, &address, NULL) == RATION_OK;
}

void entry_drop_peer_from_list(struct entry *entry)
{
    struct text *list = &entry->fields[FIELD_FORWARDED];
    if (list->len == 0)
        return;
    struct text last = last_of_list(*list);
    ration_address address;
    if (ration_address_parse(last.at, last.len, &address, NULL) != RATION_OK ||
        memcmp(&address, &entry->address, sizeof address) != 0)
        return;
    const char *comma = memrchr(list->at, ',', list->len);
    list->len = comma != NULL ? (size_t)(comma - list->at) : 0;
}

/* The list is the first field, as in nginx's own "main" format, or else the last. There, an address
 * with a port is an upstream's. */
static struct text find_list(struct text trailer)
{
    const char *end = text_end(trailer);
    const char *closing = *trailer.at == '"' ? memchr(trailer.at + 1, '"', trailer.len - 1) : NULL;
    if (closing != NULL && list_ends_in_address(text_between(trailer.at + 1, closing)))
        return text_between(trailer.at + 1, closing);

    const char *opening = end[-1] == '"' ? memrchr(trailer.at, '"', trailer.len - 1) : NULL;
    struct text list = opening != NULL ? text_between(opening + 1, end - 1) : trailer;
    struct text last = last_of_list(list);
    bool has_port = text_has_any(last, ":") && text_has_any(last, ".]") && *last.at != ':';
    return list_ends_in_address(list) && !has_port ? list : (struct text){0};
}

struct text entry_forwarded_for(const struct entry *entry)
{
    if (entry->fields[FIELD_FORWARDED].len > 0)
        return entry->fields[FIELD_FORWARDED];
    if (entry->fields[FIELD_TRAILER].len > 0)
        return find_list(entry->fields[FIELD_TRAILER]);
    /* A Common line with one more field looks like a Combined one that stops at its referer. */
    if (entry->fields[FIELD_GAP].at != NULL && entry->header_count == 1) {
        struct text last = {entry->headers[0].value, entry->headers[0].value_len};
        if (list_ends_in_address(last))
            return last;
    }
    return (struct text){0};
}

/* nginx writes X-Api-Key as x_api_key. */
static bool header_is(const ration_header *header, struct text name)
{
    if (header->name_len != name.len)
        return false;
    for (size_t i = 0; i < name.len; i++)
        if (tolower((unsigned char)header->name[i]) != tolower((unsigned char)name.at[i]) &&
            !(header->name[i] == '_' && name.at[i] == '-'))
            return false;
    return true;
}

bool entry_holds_header(const struct entry *entry, struct text name)
{
    if (text_is(name, "X-Forwarded-For") &&
        (entry->fields[FIELD_FORWARDED].at != NULL || entry_forwarded_for(entry).len > 0))
        return true;
    for (size_t i = 0; i < entry->header_count; i++)
        if (header_is(&entry->headers[i], name))
            return true;
    return entry->has_every_header && !text_is(name, "Authorization") &&
           !text_is(name, "Proxy-Authorization") && !text_is(name, "Cookie");
}

bool entry_holds_cookie(const struct entry *entry, struct text name)
{
    for (size_t i = 0; i < entry->header_count; i++) {
        struct text own = {entry->headers[i].name, entry->headers[i].name_len};
        if (text_skip(&own, "cookie_") && own.len == name.len &&
            memcmp(own.at, name.at, name.len) == 0)
            return true;
    }
    return entry_holds_header(entry, text_of("Cookie"));
}
