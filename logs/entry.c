#include "logs/entry.h"

#include <ctype.h>
#include <stdio.h>

#define MAX_NAMES 10
#define MAX_TIME_LEN 40

/* The names of each field, the most telling first. Letter case does not matter. */
static const char *const names[FIELD_COUNT][MAX_NAMES + 1] = {
    [FIELD_CLIENT] = {"client_ip", "remote_addr", "remote_ip", "ClientHost", "ClientAddr", "c-ip"},
    [FIELD_FORWARDED] = {"X-Forwarded-For", "x_forwarded_for", "proxy_add_x_forwarded_for"},
    [FIELD_TIME] = {"msec", "StartUTC", "StartLocal", "time_iso8601", "time_local", "ts",
                    "timestamp", "@timestamp", "time", "time-local"},
    [FIELD_DATE] = {"date", "date-local"},
    [FIELD_REQUEST] = {"request"},
    [FIELD_METHOD] = {"request_method", "RequestMethod", "cs-method", "method"},
    /* CloudFront's cs(Host) is its own domain, and x-host-header the one that was asked for. */
    [FIELD_HOST] = {"x-host-header", "RequestHost", "host", "cs-host", "server_name"},
    [FIELD_TARGET] = {"request_uri", "RequestPath", "cs-uri"},
    [FIELD_PATH] = {"uri", "document_uri", "cs-uri-stem", "path"},
    [FIELD_QUERY] = {"args", "query_string", "cs-uri-query"},
    [FIELD_STATUS] = {"status", "DownstreamStatus", "sc-status", "response_code", "status_code",
                      "response_status"},
    [FIELD_USER] = {"remote_user"},
    [FIELD_CAPTURES] = {"_captures"},
    [FIELD_NUMBER] = {"_number"},
    [FIELD_GAP] = {"_gap"},
    [FIELD_TRAILER] = {"_trailer"},
};

static struct meaning look_up(struct text name)
{
    for (enum field field = 0; field < FIELD_COUNT; field++)
        for (unsigned rank = 0; names[field][rank] != NULL; rank++)
            if (text_is(name, names[field][rank]))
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

static bool find_peer(struct entry *entry)
{
    struct text *forwarded = &entry->fields[FIELD_FORWARDED];
    bool has_own_field = entry->fields[FIELD_CLIENT].len > 0;
    struct text list = has_own_field ? entry->fields[FIELD_CLIENT] : *forwarded;
    if (list.len == 0)
        return false;
    struct text peer = entry->peer = text_last_item(&list);
    if (list.len > 0 || !has_own_field)
        *forwarded = list;
    entry->peer_is_address = text_to_address(peer, &entry->address);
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
