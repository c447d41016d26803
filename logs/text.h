/* A piece of a line: any bytes, with no NUL at the end. */
#ifndef LOGS_TEXT_H
#define LOGS_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct text {
    const char *at;
    size_t len;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_between(const char *from, const char *to)
{
    return (struct text){from, (size_t)(to - from)};
}

static inline const char *text_end(struct text text)
{
    return text.at + text.len;
}

static inline bool char_is_blank(char c)
{
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\r');
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_in(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static inline const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && char_is_blank(*at))
        at++;
    return at;
}

static inline const char *skip_word(const char *at, const char *end)
{
    while (at < end && !char_is_blank(*at))
        at++;
    return at;
}

static inline struct text text_trim(struct text text)
{
    text = text_between(skip_blanks(text.at, text_end(text)), text_end(text));
    while (text.len > 0 && char_is_blank(text.at[text.len - 1]))
        text.len--;
    return text;
}

/* Takes the first word off `*text`. It is empty if there is none. */
static inline struct text text_next_word(struct text *text)
{
    const char *end = text_end(*text);
    const char *word = skip_blanks(text->at, end);
    *text = text_between(skip_word(word, end), end);
    return text_between(word, text->at);
}

/* These two ignore letter case. */
static inline bool text_starts_with(struct text text, const char *start)
{
    return text.len >= strlen(start) && strncasecmp(text.at, start, strlen(start)) == 0;
}

static inline bool text_is(struct text text, const char *string)
{
    return text.len == strlen(string) && text_starts_with(text, string);
}

/* Takes `start` off `*text`, if it is there. */
static inline bool text_skip(struct text *text, const char *start)
{
    if (!text_starts_with(*text, start))
        return false;
    *text = text_between(text->at + strlen(start), text_end(*text));
    return true;
}

static inline bool text_has_any(struct text text, const char *set)
{
    for (; *set != '\0' && text.len > 0; set++)
        if (memchr(text.at, *set, text.len) != NULL)
            return true;
    return false;
}

/* FNV-1a, which is the same in every process. */
static inline uint64_t text_hash(uint64_t seed, struct text text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ seed;
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.at[i]) * UINT64_C(0x100000001b3);
    return hash;
}

#endif
