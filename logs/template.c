/* Lines that follow an nginx log_format string, such as '$remote_addr [$time_local] "$request"'. */
#include "logs/split.h"

#include <ctype.h>

/* ---- Where a value ends ---------------------------------------------------------------------- */

/* Where the literal ends if it stands at `at`, else NULL. */
static inline const char *skip_literal(const char *literal, const char *at, const char *end)
{
    for (; *literal != '\0'; literal++) {
        if (at == end || (*at != *literal && !(*literal == ' ' && char_is_blank(*at))))
            return NULL;
        at = *literal == ' ' ? skip_blanks(at + 1, end) : at + 1;
    }
    return at;
}

/* A list counts as one word, though its commas have spaces after them. */
static const char *end_of_word(const char *literal, const char *start, const char *end)
{
    (void)literal;
    const char *at = skip_word(start, end);
    while (at > start && at < end && at[-1] == ',')
        at = skip_word(skip_blanks(at, end), end);
    return at;
}

static const char *end_of_words(const char *literal, const char *start, const char *end)
{
    const char *at = end_of_word(literal, start, end);
    while (at < end && skip_literal(literal, at, end) == NULL)
        at = end_of_word(literal, skip_blanks(at, end), end);
    return at;
}

static bool is_escaped(const char *start, const char *mark)
{
    const char *before = mark;
    while (before > start && before[-1] == '\\')
        before--;
    return (mark - before) % 2 != 0;
}

/* Before a literal that starts with no space, or none. Servers escape a quote within a value. */
static const char *end_of_text(const char *literal, const char *start, const char *end)
{
    if (*literal == '\0')
        return end;
    for (const char *at = start; (at = memchr(at, *literal, (size_t)(end - at))) != NULL; at++) {
        /* A line may stop at a closing quote. */
        if ((at + 1 == end || skip_literal(literal, at, end) != NULL) &&
            !(*literal == '"' && is_escaped(start, at)))
            return at;
    }
    return end;
}

/* A time has colons, dashes and spaces of its own. */
static const char *end_of_time(const char *literal, const char *start, const char *end)
{
    size_t len = timestamp_read(text_between(start, end), &(struct timestamp){0});
    if (len > 0)
        return start + len;
    return *literal == ' ' || *literal == '\0' ? end_of_word(literal, start, end)
                                               : end_of_text(literal, start, end);
}

/* A user's name is the client's to choose, and may hold brackets and even a time. But a quote in it
 * is escaped, so the real time is in the last brackets before the request's opening quote. */
static const char *end_of_user(const char *literal, const char *start, const char *end)
{
    const char *mark = memchr(start, ']', (size_t)(end - start));
    while (mark != NULL && (*mark != '"' || mark[-1] == '\\'))
        mark = memchr(mark + 1, '"', (size_t)(end - mark - 1));
    const char *bracket = memrchr(start, '[', (size_t)((mark != NULL ? mark : end) - start));
    if (bracket == NULL)
        return end;
    return *literal == ' ' && bracket > start ? bracket - 1 : bracket;
}

/* IPv6 has colons of its own, so a port follows the last. */
static const char *end_of_address_before_port(const char *literal, const char *start,
                                              const char *end)
{
    const char *at = start;
    while (at < end && (isxdigit((unsigned char)*at) || char_is_in(*at, ".:[]")))
        at++;
    const char *colon = memrchr(start, *literal, (size_t)(at - start));
    return colon != NULL ? colon : start;
}

static const char *end_of_number(const char *literal, const char *start, const char *end)
{
    (void)literal;
    while (start < end && (char_is_digit(*start) || char_is_in(*start, ".+-")))
        start++;
    return start;
}

static const char *end_of_bare_request(const char *literal, const char *start, const char *end)
{
    struct text rest = text_between(start, end);
    text_next_word(&rest);
    text_next_word(&rest);
    return text_starts_with(text_next_word(&rest), "HTTP/") ? rest.at
                                                            : end_of_word(literal, start, end);
}

static bool is_one_word(enum field field)
{
    return field == FIELD_CLIENT || field == FIELD_STATUS || field == FIELD_METHOD ||
           field == FIELD_HOST || field == FIELD_TARGET;
}

/* Most values end where the next literal begins. Some may hold that literal themselves. */
static void choose_end(struct variable *variable, bool strict)
{
    enum field field = variable->meaning.field;
    const char *literal = variable->literal;
    if (field == FIELD_NUMBER)
        variable->find_end = end_of_number;
    else if (field == FIELD_TIME && *literal != ']')
        variable->find_end = end_of_time;
    else if (field == FIELD_CLIENT && *literal == ':')
        variable->find_end = end_of_address_before_port;
    else if (field == FIELD_USER && strcmp(literal + (*literal == ' '), "[") == 0)
        variable->find_end = end_of_user;
    else if (field == FIELD_REQUEST && *literal == ' ')
        variable->find_end = end_of_bare_request;
    else if (*literal == '\0' && is_one_word(field))
        variable->find_end = end_of_word;
    else if (*literal == ' ')
        variable->find_end = strict || field == FIELD_CLIENT ? end_of_word : end_of_words;
    else
        variable->find_end = end_of_text;
}

static bool ends_before(char mark, const char *value_end, const char *end)
{
    if (value_end == end)
        return mark == ' ';
    return *value_end == mark || (mark == ' ' && char_is_blank(*value_end));
}

bool template_split(const struct template *template, struct text line, struct entry *entry)
{
    const struct meaning *last = &template->variables[template->count - 1].meaning;
    const char *end = text_end(line);
    const char *at = skip_literal(template->literals, line.at, end);
    size_t count = 0;
    while (at != NULL && count < template->count) {
        const struct variable *variable = &template->variables[count++];
        const char *value_end = variable->find_end(variable->literal, at, end);
        if (variable->meaning.field != FIELD_IGNORED)
            entry_add(entry, &variable->meaning, text_between(at, value_end));
        /* The last value that is required must be seen to end. */
        if (count == template->required && *variable->literal != '\0' &&
            !ends_before(*variable->literal, value_end, end))
            return false;
        at = skip_literal(variable->literal, value_end, end);
        /* Fields may be added to a line that stops short, as Common does of Combined. */
        if (at == NULL && *variable->literal == ' ' && last->field == FIELD_TRAILER &&
            value_end < end)
            entry_add(entry, last, text_trim(text_between(value_end, end)));
    }
    return count >= template->required;
}

/* ---- Reading the format ---------------------------------------------------------------------- */

/* Copies up to the next variable as a string, and returns the place after it. A tab and a quote may
 * be written as in nginx's files. */
static char *read_literal(const char **format, char *out)
{
    const char *at = *format;
    for (; *at != '\0' && *at != '$'; at++) {
        if (*at == '\\' && char_is_in(at[1], "t\""))
            *out++ = *++at == 't' ? (char)'\t' : (char)'"';
        else if (*at != ' ' || at[1] != ' ')
            *out++ = *at;
    }
    *format = at;
    *out = '\0';
    return out + 1;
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

static const char *read_variables(const char *format, bool strict, struct template *template)
{
    char *room = read_literal(&format, template->literals);
    template->count = 0;
    for (struct variable *last = NULL; *format != '\0';) {
        struct text name = read_name(&format);
        if (name.len == 0)
            return "a $ has no name after it";
        if (last != NULL && *last->literal == '\0') {
            if (!join(&last->meaning, meaning_of_name(name)))
                return "two variables have nothing between them that tells them apart";
        } else if (template->count < TEMPLATE_MAX_VARIABLES) {
            last = &template->variables[template->count++];
            last->meaning = meaning_of_name(name);
        } else {
            return "it has over 128 variables; stop after the last field that you need";
        }
        last->literal = room;
        room = read_literal(&format, room);
        choose_end(last, strict);
    }
    return NULL;
}

/* Makes the last variable for that field required. False if there is none. */
static bool require(struct template *template, enum field field)
{
    size_t reach = template->count;
    while (reach > 0 && template->variables[reach - 1].meaning.field != field)
        reach--;
    if (reach > template->required)
        template->required = reach;
    return reach > 0;
}

const char *template_compile(const char *format, bool strict, struct template *template)
{
    if (strlen(format) > TEMPLATE_MAX_LEN)
        return "it is over 4096 bytes long; stop after the last field that you need";
    const char *fault = read_variables(format, strict, template);
    if (fault != NULL)
        return fault;
    template->required = 0;
    if (!require(template, FIELD_CLIENT) && !require(template, FIELD_FORWARDED))
        return "it has no client; write $remote_addr where the client stands, in single quotes "
               "so that the shell leaves it alone";
    bool has_date = require(template, FIELD_DATE);
    if (!require(template, FIELD_TIME) && !has_date)
        return "it has no time; write $time_local, $time_iso8601 or $msec where the time stands";
    if (strict)
        require(template, FIELD_NUMBER);
    return NULL;
}
