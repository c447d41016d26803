#include "http/path.h"

#define DOT_AMBIGUITIES (KEEPS_DOT_SEGMENTS | KEEPS_EMPTY_NAMES | TRIMS_NAMES)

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
static unsigned ambiguities_of_byte(char c, char next)
{
    switch (c) {
    case '.':
        return may_end_name(next) ? DOT_AMBIGUITIES : 0;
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

static bool is_mark(char c)
{
    return c == '/' || c == '\\' || c == ';';
}

/* The questions that a byte raises by being encoded. */
static unsigned ambiguities_of_escape(char c)
{
    return is_mark(c) ? KEEPS_ENCODED_MARKS : c == '.' ? KEEPS_ENCODED_DOTS : 0;
}

/* A "%" has been found, bare or decoded, and `*rest` follows it. If a second decoding would make a
 * byte of the two, cuts that byte's digits off and returns it; else returns the "%". */
static char decode_again(struct span *rest, unsigned *ambiguities)
{
    /* The digits may be encoded themselves. */
    struct span after = *rest;
    char digits[2] = {0};
    for (size_t i = 0; i < sizeof digits && !span_is_empty(after); i++)
        digits[i] = span_cut_decoded(&after, '+');
    int c = span_hex(span_at(digits, sizeof digits));
    if (c < 0)
        return '%';
    if (c == '%' || after.from != rest->from + sizeof digits)
        *ambiguities |= ALL_AMBIGUITIES & ~(unsigned)KEEPS_FRAGMENT;
    *rest = after;
    *ambiguities |= DECODES_TWICE | ambiguities_of_escape((char)c);
    return (char)c;
}

unsigned path_ambiguities(struct span path)
{
    unsigned ambiguities = 0;
    while (path.from < path.to) {
        char c = *path.from;
        if (is_letter(c) || is_digit(c) || c == '/') {
            path.from++;
            continue;
        }
        int escaped = span_escape(path);
        path.from += escaped >= 0 ? 3 : 1;
        if (escaped >= 0) {
            c = (char)escaped;
            ambiguities |= ambiguities_of_escape(c);
        } else if (c == '#') {
            ambiguities |= KEEPS_FRAGMENT;
        }
        if (c == '%')
            c = decode_again(&path, &ambiguities);
        ambiguities |= ambiguities_of_byte(c, (char)(path.from < path.to ? *path.from : '/'));
    }
    return ambiguities;
}

/* Decodes either the escapes that the reading keeps as parts of a name, or all the others. */
static char *decode(struct span path, unsigned reading, bool the_kept, char *out)
{
    while (path.from < path.to) {
        int escaped = span_escape(path);
        if (escaped >= 0 && the_kept == ((reading & ambiguities_of_escape((char)escaped)) != 0)) {
            *out++ = ascii_lower((char)escaped);
            path.from += 3;
        } else {
            *out++ = ascii_lower(*path.from++);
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
    char *end = decode(path, reading, false, first);
    if (reading & DECODES_TWICE)
        end = decode((struct span){first, end}, reading, false, first);
    if (reading & TRIMS_NAMES)
        end = first + strnlen(first, (size_t)(end - first));
    for (char *c = first; reading & PARTS_AT_BACKSLASH && c < end; c++)
        *c = (char)(*c == '\\' ? '/' : *c);
    end = resolve(first, end, reading);
    if (reading & (KEEPS_ENCODED_MARKS | KEEPS_ENCODED_DOTS))
        end = decode((struct span){first, end}, reading, true, first);
    if (reading & (KEEPS_ENCODED_MARKS | KEEPS_EMPTY_NAMES))
        end = merge_slashes(first, end);
    return (struct span){out, end};
}

bool path_is_plain(struct span path)
{
    if (span_is_empty(path) || *path.from != '/')
        return false;
    for (const char *c = path.from + 1; c < path.to; c++) {
        if ((*c >= 'a' && *c <= 'z') || is_digit(*c) || *c == '-' || *c == '_')
            continue;
        if ((*c != '/' && *c != '.') || c[-1] == '/' || c[-1] == '.')
            return false;
    }
    return path.to[-1] != '.';
}

struct span path_words(struct span path, char *out)
{
    *out = '/';
    /* No reading decodes more often. */
    for (int i = 0; i < 3; i++)
        path = (struct span){out + 1, decode(path, 0, false, out + 1)};
    return (struct span){out, path.to};
}

/* ---- Aliases --------------------------------------------------------------------------------- */

#define SCRIPT_END ".php/"

bool path_has_script(struct span path)
{
    return memmem(path.from, span_len(path), SCRIPT_END, strlen(SCRIPT_END) - 1) != NULL;
}

static bool is_static_file(struct span suffix)
{
    static const char suffixes[] = " css js mjs map png jpg jpeg gif svg ico webp avif bmp woff "
                                   "woff2 ttf otf eot mp3 mp4 ogg webm wasm webmanifest ";
    const char *end = suffixes + sizeof suffixes;
    for (const char *c = suffixes;
         (c = memmem(c, (size_t)(end - c), suffix.from, span_len(suffix))) != NULL; c++)
        if (c > suffixes && c[-1] == ' ' && c + span_len(suffix) < end &&
            c[span_len(suffix)] == ' ')
            return true;
    return false;
}

/* What an alias leaves out of the path, which may be nothing. */
static struct span left_out(struct span path, unsigned step, struct span method)
{
    struct span nothing = {path.to, path.to};
    const char *last = path.to - 1;
    if (step == WITHOUT_FORMAT) {
        const char *dot = memrchr(path.from, '.', span_len(path));
        if (dot == NULL || dot[-1] == '/' || dot + 1 == last ||
            span_has((struct span){dot, last}, '/'))
            return nothing;
        bool reads = span_is(method, "GET") || span_is(method, "HEAD");
        return reads && is_static_file((struct span){dot + 1, last}) ? nothing
                                                                     : (struct span){dot, last};
    }
    const char *suffix = memmem(path.from, span_len(path), SCRIPT_END, strlen(SCRIPT_END));
    if (suffix == NULL)
        return nothing;
    struct span script = {memrchr(path.from, '/', (size_t)(suffix - path.from)),
                          suffix + strlen(SCRIPT_END) - 1};
    if (step == SCRIPT_ALONE)
        return (struct span){script.to, last};
    return script.to < last || span_is(script, "/index.php") ? script : nothing;
}

struct span path_alias(struct span path, unsigned step, struct span method, char *out)
{
    struct span gap = left_out(path, step, method);
    size_t before = (size_t)(gap.from - path.from);
    size_t after = (size_t)(path.to - gap.to);
    if (span_is_empty(gap))
        return path;
    memmove(out, path.from, before);
    memmove(out + before, gap.to, after);
    return span_at(out, before + after);
}
