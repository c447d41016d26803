#include "base/scan.h"

#include "base/error.h"

char scan_peek(const char **text)
{
    for (;;) {
        *text += strspn(*text, " \t\r\n");
        if (strncmp(*text, "\xc2\xa0", 2) != 0)
            return **text;
        *text += 2;
    }
}

bool scan_mark(const char **text, char mark)
{
    if (scan_peek(text) != mark)
        return false;
    ++*text;
    return true;
}

bool scan_word(const char **text, const char *words)
{
    scan_peek(text);
    while (*words != '\0') {
        size_t len = strcspn(words, " ");
        size_t same = 0;
        while (same < len && ascii_lower((*text)[same]) == words[same])
            same++;
        if (same == len && !is_letter((*text)[len])) {
            *text += len;
            return true;
        }
        words += len + (words[len] == ' ');
    }
    return false;
}

bool scan_number(const char **text, int64_t *number)
{
    if (!is_digit(scan_peek(text)))
        return false;
    for (*number = 0; is_digit(**text); ++*text)
        *number = *number >= INT64_MAX / 10 ? INT64_MAX : *number * 10 + (**text - '0');
    return true;
}

bool is_one_of(const char *text, const char *words)
{
    return scan_word(&text, words) && *text == '\0';
}

bool is_number_within(const char *text, int64_t min, int64_t max, int64_t *number)
{
    return scan_number(&text, number) && *text == '\0' && *number >= min && *number <= max;
}

int index_of_word(const char *text, const char *const *words)
{
    for (int i = 0; words[i] != NULL; i++)
        if (is_one_of(text, words[i]))
            return i;
    return -1;
}

ration_status ration_size_parse(const char *text, uint64_t *size, ration_error *error)
{
    if (text == NULL || size == NULL)
        return fail(error, RATION_INVALID, "the text or the size is NULL");
    *size = 0;
    const char *rest = text;
    int64_t number = 0;
    bool has_number = scan_number(&rest, &number);
    int shift = scan_word(&rest, "k kb kib")   ? 10
                : scan_word(&rest, "m mb mib") ? 20
                : scan_word(&rest, "g gb gib") ? 30
                                               : 0;
    if (!has_number || scan_peek(&rest) != '\0' || number >= INT64_MAX >> shift)
        return fail(error, RATION_INVALID,
                    "size \"%s\": write a whole number of bytes, or one such as 64M", SHOWN(text));
    *size = (uint64_t)number << shift;
    return RATION_OK;
}
