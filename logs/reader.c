#include "logs/reader.h"

#include "logs/common_log.h"

#include <stdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct format {
    const char *name;
    const char *template; /* NULL if its lines name their fields */
    /* With this check the time needs a zone, and without it the client must be an address. */
    bool (*is_certain)(const struct entry *entry, bool expected);
};

/* $remote_user stands for IDENT and USER. */
#define COMMON                                                                                     \
    "$remote_addr $remote_user[$time_local]$_gap\"$request\" $status $bytes \"$http_referer\" "    \
    "\"$http_user_agent\" $_trailer"
#define HAPROXY                                                                                    \
    "$remote_addr:$port [$time_local] $frontend $backend "                                         \
    "$_number/$_number/$_number/$_number/$_number $status $others\"$request\""
#define ELB                                                                                        \
    "$time_iso8601 $balancer $remote_addr:$port $backend $_number $_number $_number $status "      \
    "$_number $_number $_number \"$request\" \"$http_user_agent\""

static bool is_certain_after_syslog(const struct entry *entry, bool expected)
{
    return entry->peer_is_address && common_log_is_certain(entry, expected);
}

enum { GIVEN, W3C, FIRST_JSON, FIRST_GUESS = FIRST_JSON + 3 };

static const struct format known[] = {
    [GIVEN] = {.name = "as given"},
    [W3C] = {.name = "W3C"},
    [FIRST_JSON + JSON_BY_CADDY] = {.name = "Caddy JSON"},
    [FIRST_JSON + JSON_BY_TRAEFIK] = {.name = "Traefik JSON"},
    [FIRST_JSON + JSON_BY_NGINX] = {.name = "nginx JSON"},
    [FIRST_GUESS] = {"Common or Combined", COMMON, common_log_is_certain},
    {"Common or Combined after a virtual host", "$host " COMMON, common_log_is_certain_after_host},
    {"Common or Combined after a virtual host and a dash", "$host - " COMMON,
     common_log_is_certain_after_host},
    {"Common or Combined after a forwarded list", "\"$http_x_forwarded_for\" " COMMON,
     common_log_is_certain},
    {"Common or Combined in syslog", "$syslog: " COMMON, is_certain_after_syslog},
    {"HAProxy", HAPROXY, NULL},
    {"HAProxy in syslog", "$syslog: " HAPROXY, NULL},
    {"HAProxy in RFC 5424 syslog", "<$priority>1 $sent $machine $program $pid $id $data " HAPROXY,
     NULL},
    {"AWS Application Load Balancer", "$type " ELB, NULL},
    {"AWS Classic Load Balancer", ELB, NULL},
    {"AWS Network Load Balancer",
     "tls $version $time_iso8601 $balancer $listener $remote_addr:$port $destination $_number",
     NULL},
    {"Amazon S3",
     "$owner $bucket [$time_local] $remote_addr $requester $id $interface.$operation "
     "$key\"$request\" $status $error $bytes $size $total_time $turnaround \"$http_referer\" "
     "\"$http_user_agent\"",
     NULL},
};
#define FORMAT_COUNT (sizeof known / sizeof *known)

struct formats {
    bool given;
    bool seen[FORMAT_COUNT];
    struct template templates[FORMAT_COUNT];
};

struct formats *formats_create(const char *given, const char **fault)
{
    *fault = NULL;
    struct formats *formats = calloc(1, sizeof *formats);
    if (formats == NULL)
        return NULL;
    formats->given = given != NULL;
    if (given != NULL)
        *fault = template_compile(given + strspn(given, " "), false, &formats->templates[GIVEN]);
    for (size_t i = FIRST_GUESS; given == NULL && i < FORMAT_COUNT && *fault == NULL; i++)
        *fault = template_compile(known[i].template, true, &formats->templates[i]);
    if (*fault == NULL)
        return formats;
    free(formats);
    return NULL;
}

char *formats_seen(const struct formats *formats, char names[FORMAT_NAMES_SIZE])
{
    names[0] = '\0';
    for (size_t i = 0, len = 0; i < FORMAT_COUNT && len < FORMAT_NAMES_SIZE; i++)
        if (formats->seen[i])
            len += (size_t)snprintf(names + len, FORMAT_NAMES_SIZE - len, "%s%s",
                                    len > 0 ? ", " : "", known[i].name);
    return names;
}

/* Judges a line that was split in this format. */
static enum verdict finish(struct reader *reader, const struct format *format, struct entry *entry)
{
    enum verdict verdict = entry_finish(entry);
    if (verdict != LINE_READ)
        return verdict;
    if (format->is_certain != NULL) {
        if (!entry->timestamp.has_zone)
            return LINE_NO_TIME;
        if (!format->is_certain(entry, format == reader->expected))
            return LINE_AMBIGUOUS;
    } else if (!entry->peer_is_address && format != &known[GIVEN]) {
        return LINE_NO_CLIENT;
    }
    reader->expected = format;
    reader->formats->seen[format - known] = true;
    return LINE_READ;
}

static enum verdict read_by_template(struct reader *reader, const struct format *format,
                                     struct text line, struct entry *entry)
{
    entry_clear(entry);
    if (!template_split(&reader->formats->templates[format - known], line, entry))
        return LINE_UNKNOWN;
    return finish(reader, format, entry);
}

/* Of a line that fits none, the expected format knows best what is wrong, and else the one that
 * understood most. */
static enum verdict read_by_guess(struct reader *reader, struct text line, struct entry *entry)
{
    enum verdict as_expected = LINE_UNKNOWN;
    if (reader->expected != NULL && reader->expected->template != NULL)
        as_expected = read_by_template(reader, reader->expected, line, entry);
    if (as_expected == LINE_READ)
        return LINE_READ;
    enum verdict best = LINE_UNKNOWN;
    for (size_t i = FIRST_GUESS; i < FORMAT_COUNT; i++) {
        enum verdict verdict = read_by_template(reader, &known[i], line, entry);
        if (verdict == LINE_READ)
            return LINE_READ;
        best = verdict > best ? verdict : best;
    }
    return as_expected != LINE_UNKNOWN ? as_expected : best;
}

enum verdict reader_read(struct reader *reader, struct text line, struct entry *entry)
{
    if (line.len > 0 && *line.at == *BYTE_ORDER_MARK)
        text_skip(&line, BYTE_ORDER_MARK);
    line = text_trim(line);
    if (line.len == 0 || (*line.at == '#' && w3c_read_directive(&reader->w3c, line)))
        return LINE_BLANK;
    if (reader->formats->given)
        return read_by_template(reader, &known[GIVEN], line, entry);
    if (*line.at == '#')
        return LINE_UNKNOWN;
    if (*line.at != '{' && reader->w3c.count == 0)
        return read_by_guess(reader, line, entry);

    entry_clear(entry);
    if (*line.at != '{')
        return w3c_split(&reader->w3c, line, entry) ? finish(reader, &known[W3C], entry)
                                                    : LINE_UNKNOWN;
    enum verdict verdict = json_line_split(&reader->json, line, entry);
    return verdict == LINE_READ ? finish(reader, &known[FIRST_JSON + reader->json.writer], entry)
                                : verdict;
}

const char *reader_explain(const struct reader *reader, enum verdict verdict)
{
    switch (verdict) {
    case LINE_BAD_JSON:
        return "it is not valid JSON (nginx needs escape=json)";
    case LINE_NO_TIME:
        return "it has no time like 01/Aug/1995:06:00:00 +0000 or 1995-08-01T06:00:00Z";
    case LINE_NO_CLIENT:
        return "it has no client's address where one belongs";
    case LINE_AMBIGUOUS:
        return "more than one of its fields could be the client";
    default:
        return reader->formats->given ? "it does not fit --format"
                                      : "it is no request in a known format";
    }
}

void reader_free(struct reader *reader)
{
    json_line_free(&reader->json);
}
