/* A piece of a line: any bytes, with no NUL at the end. */
#ifndef LOGS_TEXT_H
#define LOGS_TEXT_H

#include "ration.h"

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

static inline struct text text_after(struct text text, size_t len)
{
    return (struct text){text.at + len, text.len - len};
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

static inline struct text text_trim_start(struct text text)
{
    return text_between(skip_blanks(text.at, text_end(text)), text_end(text));
}

static inline struct text text_trim(struct text text)
{
    text = text_trim_start(text);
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

/* Takes off `*text` what comes before the first `mark`, or all of it, and that mark. */
static inline struct text text_next_item(struct text *text, char mark)
{
    const char *at = memchr(text->at, mark, text->len);
    struct text item = at != NULL ? text_between(text->at, at) : *text;
    *text = text_after(*text, item.len + (at != NULL));
    return item;
}

/* Takes the last item off a list with commas, and returns it without blanks. */
static inline struct text text_last_item(struct text *list)
{
    const char *comma = memrchr(list->at, ',', list->len);
    struct text item = comma != NULL ? text_between(comma + 1, text_end(*list)) : *list;
    list->len -= item.len + (comma != NULL);
    return text_trim(item);
}

static inline bool text_ends_with(struct text text, char mark)
{
    return text.len > 0 && text.at[text.len - 1] == mark;
}

/* These two ignore letter case, and need a string that is not empty. Most fail at its first byte.
 */
static inline bool text_starts_with(struct text text, const char *start)
{
    return text.len > 0 && (*text.at | ' ') == (*start | ' ') && text.len >= strlen(start) &&
           strncasecmp(text.at, start, strlen(start)) == 0;
}

static inline bool text_is(struct text text, const char *string)
{
    return text_starts_with(text, string) && text.len == strlen(string);
}

/* Takes `start` off `*text`, if it is there. */
static inline bool text_skip(struct text *text, const char *start)
{
    if (!text_starts_with(*text, start))
        return false;
    *text = text_after(*text, strlen(start));
    return true;
}

static inline bool text_has_any(struct text text, const char *set)
{
    for (; *set != '\0' && text.len > 0; set++)
        if (memchr(text.at, *set, text.len) != NULL)
            return true;
    return false;
}

static inline bool text_to_address(struct text text, ration_address *address)
{
    /* Many a field is a dash. */
    return text.len > 1 && ration_address_parse(text.at, text.len, address, NULL) == RATION_OK;
}

static inline bool text_is_address(struct text text)
{
    return text_to_address(text, &(ration_address){0});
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
