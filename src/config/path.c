#include "config/path.h"

#define DOT_QUESTIONS (KEEPS_DOT_SEGMENTS | KEEPS_EMPTY_NAMES | TRIMS_NAMES)

static bool is_space_or_control(char c)
{
    return (uint8_t)c <= ' ';
}

/* Whether a name could end at this byte, under some reading. */
static bool may_end_name(char c)
{
    return c == '/' || c == '\\' || c == ';' || c == '#' || c == '%' || is_space_or_control(c);
}

/* Of a decoded byte, given the one after it as it was sent. */
static unsigned questions_of_byte(char c, char next)
{
    switch (c) {
    case '.':
        return may_end_name(next) ? DOT_QUESTIONS : 0;
    case '\\':
        return PARTS_AT_BACKSLASH;
    case ';':
        return KEEPS_PARAMETERS;
    case ' ':
        return may_end_name(next) ? TRIMS_NAMES : 0;
    default:
        return is_space_or_control(c) ? TRIMS_NAMES : 0;
    }
}

static bool is_mark(int c)
{
    return c == '/' || c == '\\' || c == ';';
}

unsigned path_questions(struct span path)
{
    unsigned questions = 0;
    while (path.from < path.to) {
        char c = *path.from;
        if (is_letter(c) || c == '/') {
            path.from++;
            continue;
        }
        int escaped = span_escape(path);
        path.from += escaped >= 0 ? 3 : 1;
        if (escaped >= 0) {
            c = (char)escaped;
            questions |= is_mark(c) ? KEEPS_ENCODED_MARKS : c == '.' ? KEEPS_ENCODED_DOTS : 0;
        } else if (c == '#') {
            questions |= KEEPS_FRAGMENT;
        }
        /* A second decoding can bring any byte to light. */
        if (c == '%')
            questions |= DECODES_TWICE | DOT_QUESTIONS | PARTS_AT_BACKSLASH | KEEPS_PARAMETERS;
        questions |= questions_of_byte(c, path.from < path.to ? *path.from : '/');
    }
    return questions;
}

/* Decodes the escapes that take part in the path's structure under this reading, or else all. */
static char *decode(struct span path, unsigned reading, char *out)
{
    while (path.from < path.to) {
        int escaped = span_escape(path);
        bool kept = (reading & KEEPS_ENCODED_MARKS && is_mark(escaped)) ||
                    (reading & KEEPS_ENCODED_DOTS && escaped == '.');
        if (escaped < 0 || kept) {
            *out++ = ascii_lower(*path.from++);
        } else {
            *out++ = ascii_lower((char)escaped);
            path.from += 3;
        }
    }
    return out;
}

/* As servlet containers do, before they decode anything. */
static char *drop_parameters(struct span path, char *out)
{
    bool dropping = false;
    for (const char *c = path.from; c < path.to; c++) {
        dropping = *c == ';' || (dropping && *c != '/');
        if (!dropping)
            *out++ = *c;
    }
    return out;
}

static bool is_dots(struct span name, size_t count)
{
    return span_len(name) == count && memcmp(name.from, "..", count) == 0;
}

static bool is_dots_or_empty(struct span name)
{
    return span_len(name) <= 2 && is_dots(name, span_len(name));
}

/* What is left of a segment without its parameters and, if the reading says so, trimmed. */
static struct span name_of(struct span segment, unsigned reading)
{
    struct span name = {segment.from, span_find(segment, ';')};
    if (reading & KEEPS_PARAMETERS && is_dots_or_empty(name))
        name = segment;
    while (reading & TRIMS_NAMES && !is_dots_or_empty(name) &&
           (name.to[-1] == '.' || is_space_or_control(name.to[-1])))
        name.to--;
    return name;
}

/* Writes each name that stays, with a slash after it, over the path itself. */
static char *resolve(char *first, char *end, unsigned reading)
{
    char *out = first;
    for (struct span rest = {first, end}; !span_is_empty(rest);) {
        struct span name = name_of(span_cut(&rest, '/'), reading);
        bool resolves = !(reading & KEEPS_DOT_SEGMENTS);
        if (resolves && is_dots(name, 2)) {
            out -= out > first;
            while (out > first && out[-1] != '/')
                out--;
        } else if (span_is_empty(name) ? reading & KEEPS_EMPTY_NAMES
                                       : !(resolves && is_dots(name, 1))) {
            memmove(out, name.from, span_len(name));
            out += span_len(name);
            *out++ = '/';
        }
    }
    return out;
}

/* `first` follows a slash. */
static char *merge_slashes(char *first, const char *end)
{
    char *out = first;
    for (const char *c = first; c < end; c++)
        if (*c != '/' || out[-1] != '/')
            *out++ = *c;
    return out;
}

struct span path_read(struct span path, unsigned reading, char *out)
{
    char *first = out + 1;
    *out = '/';
    path.from += path.from < path.to && *path.from == '/';
    if (!(reading & KEEPS_FRAGMENT))
        path.to = span_find(path, '#');
    if (!(reading & KEEPS_PARAMETERS) && span_has(path, ';'))
        path = (struct span){first, drop_parameters(path, first)};

    /* From here on each step works in place, and none makes the text longer. */
    char *end = decode(path, reading, first);
    if (reading & DECODES_TWICE)
        end = decode((struct span){first, end}, reading, first);
    if (reading & TRIMS_NAMES)
        end = first + strnlen(first, (size_t)(end - first));
    for (char *c = first; reading & PARTS_AT_BACKSLASH && c < end; c++)
        *c = (char)(*c == '\\' ? '/' : *c);
    end = resolve(first, end, reading);
    if (reading & (KEEPS_ENCODED_MARKS | KEEPS_ENCODED_DOTS))
        end = decode((struct span){first, end}, 0, first);
    if (reading & (KEEPS_ENCODED_MARKS | KEEPS_EMPTY_NAMES))
        end = merge_slashes(first, end);
    return (struct span){out, end};
}
