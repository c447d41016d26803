#include "logs/reader.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct format {
    const char *name;
    const char *template; /* NULL if its lines name their fields */
    bool is_common;       /* its time needs a zone, but its client may be a name */
    bool lists_peer;      /* at the end of its forwarded list */
};

/* $remote_user stands for IDENT and USER. */
#define COMMON                                                                                     \
    "$remote_addr $remote_user[$time_local]$_gap\"$request\" $status $bytes \"$http_referer\" "    \
    "\"$http_user_agent\" $_trailer"
#define HAPROXY                                                                                    \
    "$remote_addr:$port [$time_local] $frontend $backend "                                         \
    "$_number/$_number/$_number/$_number/$_number $status $_captures\"$request\""
#define ELB                                                                                        \
    "$time_iso8601 $balancer $remote_addr:$port $backend $_number $_number $_number $status "      \
    "$_number $_number $_number \"$request\" \"$http_user_agent\""

#define ENVOY_START "[$time_iso8601] \"$request\" $status $flags "
#define ENVOY_END                                                                                  \
    "$_number $_number $_number $upstream_time \"$http_x_forwarded_for\" \"$http_user_agent\" "    \
    "\"$http_x_request_id\" \"$host\" \"$upstream\""
#define PROXY_MANAGER(upstream_status, upstream)                                                   \
    "[$time_local] " upstream_status "$status - $request_method $scheme $host \"$request_uri\" "   \
    "[Client $remote_addr] [Length $bytes] [Gzip $ratio] " upstream                                \
    "\"$http_user_agent\" \"$http_referer\""

enum { GIVEN, W3C, FIRST_JSON, FIRST_GUESS = FIRST_JSON + JSON_WRITERS };

static const struct format known[] = {
    [GIVEN] = {.name = "as given"},
    [W3C] = {.name = "W3C"},
    [FIRST_JSON + JSON_BY_CADDY] = {.name = "Caddy JSON"},
    [FIRST_JSON + JSON_BY_TRAEFIK] = {.name = "Traefik JSON"},
    [FIRST_JSON + JSON_BY_ENVOY] = {.name = "Envoy JSON", .lists_peer = true},
    [FIRST_JSON + JSON_BY_NGINX] = {.name = "nginx JSON"},
    [FIRST_GUESS] = {"Common or Combined", COMMON, .is_common = true},
    {"Common or Combined after a virtual host", "$host " COMMON, .is_common = true},
    {"Common or Combined after a virtual host and a dash", "$host - " COMMON, .is_common = true},
    {"Common or Combined after a forwarded list", "\"$http_x_forwarded_for\" " COMMON,
     .is_common = true},
    {"HAProxy", .template = HAPROXY},
    {"Envoy", .template = ENVOY_START ENVOY_END},
    {"Istio",
     ENVOY_START "$details $termination \"$failure\" " ENVOY_END
                 " $cluster $source $listener $remote_addr ",
     .lists_peer = true},
    {"Nginx Proxy Manager",
     .template = PROXY_MANAGER("$cache $upstream_status ", "[Sent-to $server] ")},
    {"Nginx Proxy Manager after a redirect",
     .template = PROXY_MANAGER("$cache $first : $upstream_status ", "[Sent-to $server] ")},
    {"Nginx Proxy Manager without an upstream", .template = PROXY_MANAGER("", "")},
    {"AWS Application Load Balancer", .template = "$type " ELB},
    {"AWS Classic Load Balancer", .template = ELB},
    {"AWS Network Load Balancer",
     .template =
         "tls $version $time_iso8601 $balancer $listener $remote_addr:$port $destination $_number"},
    {"Amazon S3",
     .template =
         "$owner $bucket [$time_local] $remote_addr $requester $id $interface.$operation "
         "$key\"$request\" $status $error $bytes $size $total_time $turnaround \"$http_referer\" "
         "\"$http_user_agent\""},
};
#define FORMAT_COUNT (sizeof known / sizeof *known)

struct formats {
    bool given;
    bool seen[FORMAT_COUNT][WRAPPER_COUNT]; /* by the outermost wrapper */
    struct template templates[FORMAT_COUNT];
};

struct formats *formats_create(const char *given, const char **fault)
{
    struct formats *formats = calloc(1, sizeof *formats);
    *fault = formats == NULL ? "out of memory" : NULL;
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
    static const char *const wrappers[WRAPPER_COUNT] = {
        [WRAPPER_NONE] = "",
        [WRAPPER_RUNTIME] = " in a container's log",
        [WRAPPER_JSON] = " in a JSON log",
        [WRAPPER_NAME] = " after a container's name",
        [WRAPPER_TIME] = " after a time",
        [WRAPPER_SYSLOG] = " in syslog",
        [WRAPPER_RFC_5424] = " in RFC 5424 syslog",
        [WRAPPER_CONSOLE] = " in console form",
    };
    names[0] = '\0';
    for (size_t i = 0, len = 0; i < FORMAT_COUNT; i++)
        for (size_t wrapper = 0; wrapper < WRAPPER_COUNT && len < FORMAT_NAMES_SIZE; wrapper++)
            if (formats->seen[i][wrapper])
                len += (size_t)snprintf(names + len, FORMAT_NAMES_SIZE - len, "%s%s%s",
                                        len > 0 ? ", " : "", known[i].name, wrappers[wrapper]);
    return names;
}

/* Envoy logs X-Forwarded-For after it has added its peer, whom this takes off again. */
static void drop_peer_from_list(struct entry *entry)
{
    struct text list = entry->fields[FIELD_FORWARDED];
    ration_address last;
    if (list.len > 0 && text_to_address(text_last_item(&list), &last) &&
        address_is(last, entry->address))
        entry->fields[FIELD_FORWARDED] = list;
}

/* Judges a line that was split in this format. */
static enum verdict finish(struct reader *reader, const struct format *format, struct entry *entry)
{
    struct text *fields = entry->fields;
    enum verdict verdict = entry_finish(entry);
    if (verdict != LINE_READ)
        return verdict;
    if (format->is_common && !entry->timestamp.has_zone)
        return LINE_NO_TIME;
    if (!format->is_common && !entry->peer_is_address && format != &known[GIVEN])
        return LINE_NO_CLIENT;
    if (format->lists_peer && fields[FIELD_CLIENT].len > 0)
        drop_peer_from_list(entry);
    if (fields[FIELD_FORWARDED].len == 0) {
        struct text list = unnamed_forwarded_for(entry, reader->capture_scores);
        fields[FIELD_FORWARDED] = list.len > 0 ? list : fields[FIELD_FORWARDED];
    }
    /* Many a message has a word and a time in brackets. */
    if (format->is_common && !unnamed_client_is_certain(entry, format == reader->expected))
        return fields[FIELD_REQUEST].at != NULL ? LINE_AMBIGUOUS : LINE_UNKNOWN;
    reader->expected = format;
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

static enum verdict read_json(struct reader *reader, json_t *object, struct text outer_time,
                              struct entry *entry)
{
    if (object == NULL)
        return LINE_BAD_JSON;
    entry_clear(entry);
    enum json_writer writer;
    if (!json_line_split(object, entry, &writer))
        return LINE_UNKNOWN;
    entry_add(entry, &(struct meaning){.field = FIELD_TIME, .rank = UINT_MAX}, outer_time);
    return finish(reader, &known[FIRST_JSON + writer], entry);
}

static enum verdict read_text(struct reader *reader, struct text line, bool is_bare,
                              struct entry *entry)
{
    if (line.len == 0)
        return LINE_BLANK;
    if (*line.at == '#' && w3c_read_directive(&reader->w3c, line)) {
        reader->w3c_is_bare = is_bare;
        return LINE_BLANK;
    }
    if (reader->formats->given)
        return read_by_template(reader, &known[GIVEN], line, entry);
    if (*line.at == '#')
        return LINE_UNKNOWN;
    if (reader->w3c.count == 0)
        return read_by_guess(reader, line, entry);
    entry_clear(entry);
    return w3c_split(&reader->w3c, line, entry) ? finish(reader, &known[W3C], entry) : LINE_UNKNOWN;
}

static struct text from_first_word(struct text line)
{
    line = text_trim_start(line);
    text_skip(&line, BYTE_ORDER_MARK);
    return line;
}

/* Takes off one wrapper after another, and reads what is left. */
static enum verdict read_wrapped(struct reader *reader, struct text line, struct entry *entry,
                                 enum wrapper *outermost)
{
    const char *start = line.at;
    struct wrapped wrapped = {.line = line};
    for (size_t depth = 0; depth <= MAX_WRAPPERS; depth++) {
        enum wrapper wrapper = reader->w3c_is_bare ? WRAPPER_NONE : wrapper_remove(&wrapped);
        line = text_trim(wrapped.line);
        if (wrapper == WRAPPER_NONE && (line.len == 0 || *line.at != '{'))
            return read_text(reader, line, line.at == start, entry);
        if (wrapper == WRAPPER_NONE) {
            json_decref(reader->objects[depth]);
            json_t *object = reader->objects[depth] = json_line_parse(line);
            bool given = reader->formats->given;
            enum verdict verdict =
                given ? LINE_UNKNOWN : read_json(reader, object, wrapped.time, entry);
            if (verdict == LINE_READ || !json_line_unwrap(object, &wrapped))
                return given ? read_text(reader, line, line.at == start, entry) : verdict;
            wrapper = WRAPPER_JSON;
        }
        if (depth == 0)
            *outermost = wrapper;
        if ((wrapper == WRAPPER_RUNTIME || wrapper == WRAPPER_JSON) &&
            !pieces_join(&reader->pieces[wrapped.is_stderr], &wrapped))
            return LINE_BLANK;
        wrapped.line = from_first_word(wrapped.line);
    }
    return LINE_UNKNOWN;
}

static bool fits_given(struct reader *reader, struct text line, struct entry *entry)
{
    return reader->formats->given &&
           read_by_template(reader, &known[GIVEN], text_trim(line), entry) == LINE_READ;
}

enum verdict reader_read(struct reader *reader, struct text line, struct entry *entry)
{
    line = from_first_word(line);
    enum wrapper outermost = WRAPPER_NONE;
    enum verdict verdict = LINE_READ;
    /* A given format may include the wrapper, or may take a word of it for a client's name. */
    if (!fits_given(reader, line, entry) || !entry->peer_is_address)
        verdict = read_wrapped(reader, line, entry, &outermost);
    if (verdict > LINE_BLANK && outermost != WRAPPER_NONE && fits_given(reader, line, entry) &&
        entry->peer.at != line.at)
        verdict = LINE_READ;
    if (verdict == LINE_READ)
        reader->formats->seen[reader->expected - known][outermost] = true;
    return verdict;
}

bool reader_take_rest(struct reader *reader, struct text *line)
{
    struct pieces *pieces = &reader->pieces[reader->pieces[0].len == 0];
    *line = (struct text){pieces->bytes, pieces->len};
    pieces->len = 0;
    return line->len > 0;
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
    for (size_t depth = 0; depth <= MAX_WRAPPERS; depth++)
        json_decref(reader->objects[depth]);
}
