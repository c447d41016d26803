/* Text that need not end in a NUL, as the parts of an HTTP request do not. All of it is ASCII to
 * these functions, whatever the locale. */
#ifndef RATION_SPAN_H
#define RATION_SPAN_H

#include "base/scan.h"

#include <string.h>

struct span {
    const char *from;
    const char *to;
};

/* NULL is the empty span. */
static inline struct span span_at(const char *text, size_t len)
{
    const char *from = text != NULL ? text : "";
    return (struct span){from, from + (text != NULL ? len : 0)};
}

static inline struct span span_of(const char *text)
{
    return span_at(text, text != NULL ? strlen(text) : 0);
}

static inline size_t span_len(struct span span)
{
    return (size_t)(span.to - span.from);
}

static inline bool span_is_empty(struct span span)
{
    return span.from == span.to;
}

/* The first `mark`, or the span's end. */
static inline const char *span_find(struct span span, char mark)
{
    const char *found = memchr(span.from, mark, span_len(span));
    return found != NULL ? found : span.to;
}

static inline bool span_has(struct span span, char mark)
{
    return span_find(span, mark) != span.to;
}

/* Returns what precedes the first `mark`, and leaves what follows it. */
static inline struct span span_cut(struct span *span, char mark)
{
    struct span first = {span->from, span_find(*span, mark)};
    span->from = first.to + (first.to != span->to);
    return first;
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline struct span span_trim(struct span span)
{
    size_t len = span_len(span);
    for (; len > 0 && is_blank(*span.from); len--)
        span.from++;
    while (len > 0 && is_blank(span.from[len - 1]))
        len--;
    span.to = span.from + len;
    return span;
}

static inline bool spans_are_equal(struct span a, struct span b)
{
    return span_len(a) == span_len(b) && memcmp(a.from, b.from, span_len(a)) == 0;
}

/* The same, in any letter case. From the end, since so many headers' names begin alike. */
static inline bool spans_are_alike(struct span a, struct span b)
{
    if (span_len(a) != span_len(b))
        return false;
    if (spans_are_equal(a, b))
        return true;
    for (size_t i = span_len(a); i-- > 0;)
        if (ascii_lower(a.from[i]) != ascii_lower(b.from[i]))
            return false;
    return true;
}

static inline bool span_is(struct span span, const char *word)
{
    return spans_are_alike(span, span_of(word));
}

/* Letters, digits and - _ . alone, as in the name of a host or a header. */
static inline bool span_is_name(struct span span)
{
    for (const char *c = span.from; c < span.to; c++)
        if (!is_letter(*c) && !is_digit(*c) && *c != '-' && *c != '_' && *c != '.')
            return false;
    return !span_is_empty(span);
}

/* Whether that can name a policy, a tier or a namespace. Such names go into URLs, HTTP fields,
 * metric labels and Redis keys, and are safe in all as they are. */
#define SCOPE_MAX_NAME_LEN 64
static inline bool is_scope_name(const char *name)
{
    return (is_letter(*name) || is_digit(*name)) && strlen(name) <= SCOPE_MAX_NAME_LEN &&
           span_is_name(span_of(name));
}

static inline char ascii_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

static inline int hex_digit(char c)
{
    c = ascii_lower(c);
    return is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* The byte that the span starts with as two hex digits, or -1. */
static inline int span_hex(struct span span)
{
    int high = span_len(span) >= 2 ? hex_digit(span.from[0]) : -1;
    int low = high >= 0 ? hex_digit(span.from[1]) : -1;
    return low >= 0 ? 16 * high + low : -1;
}

/* The same for %XX. */
static inline int span_escape(struct span span)
{
    return !span_is_empty(span) && *span.from == '%'
               ? span_hex((struct span){span.from + 1, span.to})
               : -1;
}

/* Cuts the next byte off the text, decoded. A "+" reads as `plus`. */
static inline char span_cut_decoded(struct span *text, char plus)
{
    int escaped = span_escape(*text);
    char c = *text->from;
    text->from += escaped >= 0 ? 3 : 1;
    return (char)(escaped >= 0 ? escaped : c == '+' ? plus : c);
}

/* These two write to `out`, which may be the text's own place. */
static inline struct span span_decode(struct span text, char plus, char *out)
{
    char *end = out;
    while (!span_is_empty(text))
        *end++ = span_cut_decoded(&text, plus);
    return (struct span){out, end};
}

static inline struct span span_lower(struct span text, char *out)
{
    size_t len = span_len(text);
    for (size_t i = 0; i < len; i++)
        out[i] = ascii_lower(text.from[i]);
    return (struct span){out, out + len};
}

/* Cuts `start` off, if the span starts with it. */
static inline bool span_skip(struct span *span, const char *start)
{
    size_t len = strlen(start);
    if (span_len(*span) < len || memcmp(span->from, start, len) != 0)
        return false;
    span->from += len;
    return true;
}

#endif
