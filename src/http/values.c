#include "http/values.h"

#include "base/glob.h"
#include "http/path.h"

/* To CGI and PHP, X-Api-Key and X_Api_Key are one header, and api.key and api_key one parameter. */
static char fold_name(char c)
{
    return (char)(c == '-' || c == '.' || c == ' ' ? '_' : ascii_lower(c));
}

/* ---- Headers --------------------------------------------------------------------------------- */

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

static bool next_header(struct span name, const ration_http_request *request,
                        struct key_value *value)
{
    for (size_t i = value->position; i < request->header_count; i++) {
        if (!is_header_named(header_name(&request->headers[i]), name))
            continue;
        struct span text = without_repeats(header_value(&request->headers[i]));
        if (!span_is_empty(text)) {
            value->text = text;
            value->position = i + 1;
            return true;
        }
    }
    return false;
}

struct span header_given_once(const ration_http_request *request, const char *name)
{
    struct span wanted = span_of(name);
    struct key_value value = {.text = span_of("")};
    bool is_once = next_header(wanted, request, &value) && !next_header(wanted, request, &value);
    return is_once ? value.text : span_of("");
}

bool headers_have(const ration_http_request *request, const struct named_glob *header, char *room)
{
    struct key_value value = {0};
    while (next_header(header->name, request, &value))
        if (glob_fits(header->value, span_lower(value.text, room)))
            return true;
    return value.position == 0 && span_is_empty(header->value);
}

/* ---- The query, and cookies ------------------------------------------------------------------ */

/* PHP drops spaces before a name. To it and Rails, key[] is the parameter key too. */
static bool is_parameter_named(struct span name, struct span wanted)
{
    bool has_begun = false;
    while (!span_is_empty(wanted)) {
        if (span_is_empty(name))
            return false;
        char c = span_cut_decoded(&name, ' ');
        has_begun |= c != ' ';
        if (has_begun && *wanted.from == '*')
            return true;
        if (has_begun && fold_name(c) != fold_name(*wanted.from++))
            return false;
    }
    if (span_is_empty(name))
        return true;
    char next = span_cut_decoded(&name, ' ');
    return next == '[' || next == '\0';
}

/* Older back ends part a query at ";" as well, and some end it at "#". */
static struct span cut_pair(struct span *query, bool at_any_mark)
{
    struct span pair = {query->from, query->from};
    while (pair.to < query->to && *pair.to != '&' &&
           !(at_any_mark && (*pair.to == ';' || *pair.to == '#')))
        pair.to++;
    query->from = pair.to + (pair.to < query->to);
    return pair;
}

static bool next_parameter(struct span name, struct span query, struct key_value *value)
{
    for (struct span rest = {query.from + value->position, query.to}; !span_is_empty(rest);) {
        struct span pair = cut_pair(&rest, true);
        if (is_parameter_named(span_cut(&pair, '='), name) && !span_is_empty(pair)) {
            value->text = pair;
            value->position = (size_t)(rest.from - query.from);
            return true;
        }
    }
    return false;
}

struct parameter_tally {
    bool fits;         /* under its name in some spelling */
    bool fits_exactly; /* under its very name */
    bool differs;
};

static struct parameter_tally tally(struct span query, const struct named_glob *parameter,
                                    bool at_any_mark, char *room)
{
    struct parameter_tally tally = {0};
    while (!span_is_empty(query)) {
        struct span value = cut_pair(&query, at_any_mark);
        struct span name = span_cut(&value, '=');
        if (!is_parameter_named(name, parameter->name))
            continue;
        bool fits = glob_fits(parameter->value, span_lower(span_decode(value, ' ', room), room));
        tally.fits |= fits;
        tally.differs |= !fits;
        tally.fits_exactly |= fits && glob_fits(parameter->name, span_decode(name, ' ', room));
    }
    return tally;
}

bool query_may_have(struct span query, const struct named_glob *parameter, char *room)
{
    return tally(query, parameter, false, room).fits || tally(query, parameter, true, room).fits;
}

bool query_surely_has(struct span query, const struct named_glob *parameter, char *room)
{
    struct parameter_tally plain =
        tally((struct span){query.from, span_find(query, '#')}, parameter, false, room);
    return plain.fits_exactly && !plain.differs && !tally(query, parameter, true, room).differs;
}

static bool next_cookie(struct span name, const ration_http_request *request,
                        struct key_value *value)
{
    struct key_value header = {.text = value->rest, .position = value->position};
    do {
        while (!span_is_empty(header.text)) {
            struct span pair = span_cut(&header.text, ';');
            if (is_parameter_named(span_trim(span_cut(&pair, '=')), name) &&
                !span_is_empty(span_trim(pair))) {
                *value = (struct key_value){span_trim(pair), header.position, header.text};
                return true;
            }
        }
    } while (next_header(span_of("Cookie"), request, &header));
    return false;
}

/* ---- Any part of a key ----------------------------------------------------------------------- */

/* Where ".." is a name, a path with one is another resource, and cannot dodge this one's count. */
static bool next_reading(const struct visit *visit, struct key_value *value)
{
    unsigned reading = (unsigned)value->position;
    if (!path_next_reading(visit->ambiguities & ~(unsigned)KEEPS_DOT_SEGMENTS, &reading))
        return false;
    value->position = reading;
    return true;
}

bool key_value_next(const ration_key_part *part, const struct visit *visit, struct key_value *value)
{
    if (part->source == RATION_KEY_HEADER)
        return next_header(span_of(part->name), visit->request, value);
    if (part->source == RATION_KEY_COOKIE)
        return next_cookie(span_of(part->name), visit->request, value);
    if (part->source == RATION_KEY_QUERY)
        return next_parameter(span_of(part->name), visit->query, value);
    return part->source == RATION_KEY_PATH && next_reading(visit, value);
}

static struct span variable_of(const ration_http_request *request, const char *name)
{
    if (name == NULL)
        return span_at(request->key, request->key_len);
    size_t len = 0;
    const char *text = request->variable(request->context, name, &len);
    return span_at(text, len);
}

struct key_value key_value_first(const ration_key_part *part, const struct visit *visit)
{
    struct key_value value = {span_of(""), 0, span_of("")};
    if (part->source == RATION_KEY_PATH)
        value.text = visit->path;
    else if (part->source == RATION_KEY_METHOD)
        value.text = visit->method;
    else if (part->source == RATION_KEY_HOST)
        value.text = visit->host;
    else if (part->source == RATION_KEY_VARIABLE)
        value.text = variable_of(visit->request, part->name);
    else
        key_value_next(part, visit, &value);
    return value;
}
