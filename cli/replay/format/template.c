#include "replay/format/template.h"

#include <ctype.h>

/* ---- Reading the format ---------------------------------------------------------------------- */

static struct text read_literal(const char **format)
{
    struct text literal = {*format, strcspn(*format, "$")};
    *format += literal.len;
    return literal;
}

/* Reads $name or ${name}. */
static struct text read_name(const char **format)
{
    bool braces = (*format)[1] == '{';
    const char *name = *format + 1 + braces;
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    *format = end + (braces && *end == '}');
    return text_between(name, end);
}

/* Two variables with nothing between them are read as one, as in $host$uri$is_args$args. */
static bool join(struct meaning *first, struct meaning second)
{
    if (first->field == FIELD_HOST && (second.field == FIELD_TARGET || second.field == FIELD_PATH))
        *first = second;
    else if (first->field == FIELD_PATH && second.field == FIELD_QUERY)
        first->field = FIELD_TARGET;
    else
        return second.field == FIELD_IGNORED || second.field == FIELD_QUERY;
    return true;
}

/* One more than the place of the last variable for that field; 0 if there is none. */
static size_t reach_of(const struct template *template, enum field field)
{
    size_t reach = template->count;
    while (reach > 0 && template->variables[reach - 1].meaning.field != field)
        reach--;
    return reach;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

const char *template_compile(const char *format, struct template *template)
{
    template->start = read_literal(&format);
    template->count = 0;
    template->one_word_each = false;
    for (struct variable *last = NULL; *format != '\0'; last->literal = read_literal(&format)) {
        struct text name = read_name(&format);
        if (name.len == 0)
            return "a $ has no name after it";
        if (last != NULL && last->literal.len == 0) {
            if (!join(&last->meaning, meaning_of_name(name)))
                return "two variables have nothing between them that tells them apart";
        } else if (template->count < TEMPLATE_MAX_VARIABLES) {
            last = &template->variables[template->count++];
            last->meaning = meaning_of_name(name);
        } else {
            return "it has over 128 variables";
        }
    }
    size_t client = reach_of(template, FIELD_CLIENT);
    size_t time = larger(reach_of(template, FIELD_TIME), reach_of(template, FIELD_DATE));
    if (client == 0)
        client = reach_of(template, FIELD_FORWARDED);
    if (client == 0)
        return "it has no client; write $remote_addr where the client stands, in single quotes "
               "so that the shell leaves it alone";
    if (time == 0)
        return "it has no time; write $time_local, $time_iso8601 or $msec where the time stands";
    template->required = larger(client, time);
    return NULL;
}

/* ---- Splitting a line ------------------------------------------------------------------------ */

/* Takes one character off a literal, in which \t and \" are written as in nginx's files. */
static char next_mark(struct text *literal)
{
    bool escaped = literal->len > 1 && *literal->at == '\\' && char_is_in(literal->at[1], "t\"");
    char mark = literal->at[escaped];
    *literal = text_between(literal->at + 1 + escaped, text_end(*literal));
    return escaped && mark == 't' ? (char)'\t' : mark;
}

static char first_mark(struct text literal)
{
    return next_mark(&literal);
}

/* Where the literal ends if it stands at `at`, else NULL. Spaces stand for any run of blanks. */
static const char *skip_literal(struct text literal, const char *at, const char *end)
{
    for (char previous = '\0', mark; literal.len > 0; previous = mark) {
        mark = next_mark(&literal);
        if (mark == ' ' && previous == ' ')
            continue;
        if (at == end || (mark == ' ' ? !char_is_blank(*at) : *at != mark))
            return NULL;
        at = mark == ' ' ? skip_blanks(at, end) : at + 1;
    }
    return at;
}

static bool is_escaped(const char *start, const char *mark)
{
    const char *before = mark;
    while (before > start && before[-1] == '\\')
        before--;
    return (mark - before) % 2 != 0;
}

/* The next blank, but for those after the commas of a list. */
static const char *end_of_list(const char *start, const char *end)
{
    const char *at = skip_word(start, end);
    while (at > start && at < end && at[-1] == ',')
        at = skip_word(skip_blanks(at, end), end);
    return at;
}

/* The first place where the literal stands; `end` if there is none. */
static const char *find_literal(struct text literal, const char *start, const char *end)
{
    char mark = first_mark(literal);
    for (const char *at = start; at < end; at++) {
        at = mark == ' ' ? end_of_list(at, end) : memchr(at, mark, (size_t)(end - at));
        if (at == NULL || at == end)
            break;
        if (skip_literal(literal, at, end) != NULL && !(mark == '"' && is_escaped(start, at)))
            return at;
        if (mark == ' ')
            at = skip_blanks(at, end) - 1;
    }
    return end;
}

/* A user's name is the client's to choose, and may hold brackets and even a time. But a quote in it
 * is escaped, so the real time is in the last brackets before the request's opening quote. */
static const char *end_of_user(struct text literal, const char *start, const char *end)
{
    const char *mark = memchr(start, ']', (size_t)(end - start));
    while (mark != NULL && (*mark != '"' || mark[-1] == '\\'))
        mark = memchr(mark + 1, '"', (size_t)(end - mark - 1));
    const char *bracket = memrchr(start, '[', (size_t)((mark != NULL ? mark : end) - start));
    if (bracket == NULL)
        return end;
    return *literal.at == ' ' && bracket > start ? bracket - 1 : bracket;
}

/* IPv6 has colons of its own, so a port follows the last. */
static const char *end_of_address_before_port(const char *start, const char *end)
{
    const char *at = start;
    while (at < end && (isxdigit((unsigned char)*at) || char_is_in(*at, ".:[]")))
        at++;
    const char *colon = memrchr(start, ':', (size_t)(at - start));
    return colon != NULL ? colon : start;
}

static const char *end_of_number(const char *at, const char *end)
{
    while (at < end && (char_is_digit(*at) || char_is_in(*at, ".+-")))
        at++;
    return at;
}

/* Of a request that has no quotes around it. */
static const char *end_of_request(const char *start, const char *end)
{
    struct text rest = text_between(start, end);
    text_next_word(&rest);
    text_next_word(&rest);
    return text_starts_with(text_next_word(&rest), "HTTP/") ? rest.at : skip_word(start, end);
}

/* Most values end where the next literal begins. Some may hold that literal themselves. */
static const char *end_of_value(const struct template *template, const struct variable *variable,
                                const char *at, const char *end)
{
    enum field field = variable->meaning.field;
    struct text literal = variable->literal;
    char mark = literal.len > 0 ? first_mark(literal) : (char)'\0';
    if (field == FIELD_NUMBER)
        return end_of_number(at, end);
    if (field == FIELD_TIME && mark != ']') {
        size_t len = timestamp_read(text_between(at, end), &(struct timestamp){0});
        if (len > 0)
            return at + len;
    }
    if (field == FIELD_CLIENT && mark == ':')
        return end_of_address_before_port(at, end);
    if (field == FIELD_USER && (text_is(literal, "[") || text_is(literal, " [")))
        return end_of_user(literal, at, end);
    if (field == FIELD_REQUEST && mark == ' ')
        return end_of_request(at, end);
    if (literal.len == 0)
        return field == FIELD_CLIENT || field == FIELD_TIME ? end_of_list(at, end) : end;
    if (mark == ' ' && (template->one_word_each || field == FIELD_CLIENT))
        return end_of_list(at, end);
    return find_literal(literal, at, end);
}

bool template_split(const struct template *template, struct text line, struct entry *entry)
{
    const char *end = text_end(line);
    const char *at = skip_literal(template->start, line.at, end);
    size_t count = 0;
    for (; at != NULL && count < template->count; count++) {
        const struct variable *variable = &template->variables[count];
        const char *value_end = end_of_value(template, variable, at, end);
        entry_add(entry, &variable->meaning, text_between(at, value_end));
        at = skip_literal(variable->literal, value_end, end);
        /* The last value that is required must be seen to end. */
        if (at == NULL && count + 1 == template->required && variable->literal.len > 0)
            return value_end < end ? *value_end == first_mark(variable->literal)
                                   : first_mark(variable->literal) == ' ';
    }
    return count >= template->required;
}
