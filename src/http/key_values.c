#include "http/key_values.h"

/* ---- Finding --------------------------------------------------------------------------------- */

/* To CGI and PHP, X-Api-Key and X_Api_Key are one header, and api.key and api_key one parameter. */
static char fold_name(char c)
{
    return (char)(c == '-' || c == '.' || c == ' ' ? '_' : ascii_lower(c));
}

static bool is_header_named(struct span name, struct span wanted)
{
    if (span_len(name) != span_len(wanted))
        return false;
    if (spans_are_equal(name, wanted))
        return true;
    for (size_t i = 0; i < span_len(name); i++)
        if (fold_name(name.from[i]) != fold_name(wanted.from[i]))
            return false;
    return true;
}

/* Some servers join the lines of a repeated header. "abc, abc" is then "abc". */
static struct span without_repeats(struct span value)
{
    struct span rest = value;
    struct span first = span_trim(span_cut(&rest, ','));
    while (!span_is_empty(rest))
        if (!spans_are_equal(span_trim(span_cut(&rest, ',')), first))
            return value;
    return first;
}

static bool next_header(const char *name, const ration_http_request *request,
                        struct key_value *value)
{
    struct span wanted = span_of(name);
    for (size_t i = value->position; i < request->header_count; i++) {
        if (!is_header_named(header_name(&request->headers[i]), wanted))
            continue;
        struct span text = without_repeats(header_value(&request->headers[i]));
        if (!span_is_empty(text)) {
            *value = (struct key_value){text, i + 1};
            return true;
        }
    }
    return false;
}

/* Cuts the next byte off a query's name or value, decoded. */
static char cut_query_byte(struct span *text)
{
    int escaped = span_escape(*text);
    char c = *text->from;
    text->from += escaped >= 0 ? 3 : 1;
    return (char)(escaped >= 0 ? escaped : c == '+' ? ' ' : c);
}

/* To PHP and Rails, key[] is the parameter key too. */
static bool is_parameter_named(struct span name, const char *wanted)
{
    for (; *wanted != '\0'; wanted++)
        if (span_is_empty(name) || fold_name(cut_query_byte(&name)) != fold_name(*wanted))
            return false;
    return span_is_empty(name) || cut_query_byte(&name) == '[';
}

/* Older back ends part a query at ";" as well, and some end it at "#". */
static bool next_parameter(const char *name, struct span query, struct key_value *value)
{
    for (const char *c = query.from + value->position; c < query.to;) {
        struct span pair = {c, c};
        while (pair.to < query.to && *pair.to != '&' && *pair.to != ';' && *pair.to != '#')
            pair.to++;
        c = pair.to + (pair.to < query.to);
        if (is_parameter_named(span_cut(&pair, '='), name) && !span_is_empty(pair)) {
            *value = (struct key_value){pair, (size_t)(c - query.from)};
            return true;
        }
    }
    return false;
}

/* Where ".." is a name, a path with one is another resource, and cannot dodge this one's count. */
static bool next_reading(const struct visit *visit, struct key_value *value)
{
    unsigned reading = (unsigned)value->position;
    if (!path_next_reading(visit->path_questions & ~(unsigned)KEEPS_DOT_SEGMENTS, &reading))
        return false;
    value->position = reading;
    return true;
}

bool key_value_next(const struct key_part *part, const struct visit *visit, struct key_value *value)
{
    switch (part->source) {
    case FROM_HEADER:
        return next_header(part->name, visit->request, value);
    case FROM_QUERY:
        return next_parameter(part->name, visit->query, value);
    case FROM_PATH:
        return next_reading(visit, value);
    case FROM_GLOBAL:
    case FROM_IP:
    case FROM_METHOD:
    case FROM_HOST:
        break;
    }
    return false;
}

struct key_value key_value_first(const struct key_part *part, const struct visit *visit)
{
    struct key_value value = {span_of(""), 0};
    switch (part->source) {
    case FROM_HEADER:
    case FROM_QUERY:
        key_value_next(part, visit, &value);
        break;
    case FROM_PATH:
        value.text = visit->path;
        break;
    case FROM_METHOD:
        value.text = visit->method;
        break;
    case FROM_HOST:
        value.text = visit->host;
        break;
    case FROM_GLOBAL:
    case FROM_IP:
        break;
    }
    return value;
}

/* ---- Spelling -------------------------------------------------------------------------------- */

static char *put_in_case(struct span text, char (*in_case)(char), char *out)
{
    while (!span_is_empty(text))
        *out++ = in_case(*text.from++);
    return out;
}

/* As "Bearer" is spelled, unless the scheme is known to be written otherwise. */
static char *put_scheme(struct span scheme, char *out)
{
    static const char *const irregular[] = {"ApiKey", "Api-Key", "AWS4-HMAC-SHA256", "DPoP", "JWT",
                                            "NTLM",   "OAuth"};
#pragma GCC unroll 8 /* so that their lengths are constants */
    for (size_t i = 0; i < sizeof irregular / sizeof *irregular; i++)
        if (span_is(scheme, irregular[i]))
            return mempcpy(out, irregular[i], span_len(scheme));
    *out = ascii_upper(*scheme.from++);
    return put_in_case(scheme, ascii_lower, out + 1);
}

/* HTTP ignores a scheme's letter case, and how many spaces follow it. */
static struct span spell_credentials(struct span text, char *room)
{
    struct span scheme = {text.from, span_find(text, ' ')};
    scheme.to = span_find(scheme, '\t');
    if (scheme.to == text.to || span_is_empty(scheme))
        return text;
    struct span secret = span_trim((struct span){scheme.to, text.to});
    char *end = put_scheme(scheme, room);
    *end++ = ' ';
    return (struct span){room, mempcpy(end, secret.from, span_len(secret))};
}

static struct span spell_parameter(struct span text, char *room)
{
    char *end = room;
    while (!span_is_empty(text))
        *end++ = cut_query_byte(&text);
    return span_trim((struct span){room, end});
}

static struct span spell_path(struct key_value value, char *room)
{
    struct span path = path_read(value.text, (unsigned)value.position, room);
    path.to -= span_len(path) > 1;
    return path;
}

struct span key_value_spell(const struct key_part *part, struct key_value value, char *room)
{
    if (span_is_empty(value.text))
        return value.text;
    switch (part->source) {
    case FROM_HEADER:
        return part->is_credentials ? spell_credentials(value.text, room) : value.text;
    case FROM_QUERY:
        return spell_parameter(value.text, room);
    case FROM_PATH:
        return spell_path(value, room);
    case FROM_METHOD:
        if (span_is(value.text, "HEAD"))
            return span_of("GET");
        return (struct span){room, put_in_case(value.text, ascii_upper, room)};
    case FROM_HOST:
        return (struct span){room, put_in_case(host_of_authority(value.text), ascii_lower, room)};
    case FROM_GLOBAL:
    case FROM_IP:
        break;
    }
    return value.text;
}
