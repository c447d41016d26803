/* Reading typed text a word or a number at a time, in ASCII whatever the locale. Each function
 * skips spaces first, and moves `*text` past what it reads. */
#ifndef RATION_SCAN_H
#define RATION_SCAN_H

#include "ration.h"

#define DECIMAL_DIGITS "0123456789"

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* The next character, which is not consumed. A no-break space counts as a space. */
char scan_peek(const char **text);
bool scan_mark(const char **text, char mark);
/* A whole word, in any case, if it is one of `words`: lower case, with spaces between them. */
bool scan_word(const char **text, const char *words);
/* Digits. A number too large to hold reads as INT64_MAX. */
bool scan_number(const char **text, int64_t *number);

/* The same two for all of `text`, with nothing after the word or the number. */
bool is_one_of(const char *text, const char *words);
bool is_number_within(const char *text, int64_t min, int64_t max, int64_t *number);
/* The first of the `words`, which end in NULL, that all of `text` is one of. Else -1. */
int index_of_word(const char *text, const char *const *words);

#endif
