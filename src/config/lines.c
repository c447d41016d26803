#include "config/lines.h"

#include "base/error.h"
#include "base/scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of the space that the first `len` bytes end in, else 0. */
static size_t last_space_len(const char *text, size_t len)
{
    if (len >= 1 && (text[len - 1] == ' ' || text[len - 1] == '\t'))
        return 1;
    return len >= 2 && memcmp(text + len - 2, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

char *trim(char *text)
{
    const char *first = text;
    scan_peek(&first);
    text += first - text;
    size_t len = strlen(text);
    while (last_space_len(text, len) != 0)
        len -= last_space_len(text, len);
    text[len] = '\0';
    return text;
}

void use_plain_spaces(char *text)
{
    char *out = strstr(text, NO_BREAK_SPACE);
    if (out == NULL)
        return;
    for (const char *in = out; *in != '\0'; out++) {
        bool is_space = starts_with(in, NO_BREAK_SPACE);
        *out = (char)(is_space ? ' ' : *in);
        in += is_space ? strlen(NO_BREAK_SPACE) : 1;
    }
    *out = '\0';
}

char *cut_last_word(char *text)
{
    size_t start = strlen(text);
    while (start > 0 && last_space_len(text, start) == 0)
        start--;
    if (start == 0)
        return NULL;
    text[start - last_space_len(text, start)] = '\0';
    return text + start;
}

char *unquote(char *text)
{
    char *closing = is_quote(*text) ? strchr(text + 1, *text) : NULL;
    if (closing == NULL || closing[1] != '\0')
        return text;
    *closing = '\0';
    return trim(text + 1);
}

char *find_comment(char *text, const char *marks)
{
    char *mark = text + strcspn(text, marks);
    while (*mark != '\0' && last_space_len(text, (size_t)(mark - text)) == 0)
        mark += 1 + strcspn(mark + 1, marks);
    return mark;
}

static ration_status split_value(char *text, struct line *line, ration_error *error)
{
    const char *first = text;
    scan_peek(&first);
    if (starts_with(first, "\u201c") || starts_with(first, "\u201e") ||
        starts_with(first, "\u2018"))
        return fail(error, RATION_INVALID, "the value is in typographic quotes; use \" or none");
    char *closing = is_quote(*first) ? strchr(first + 1, *first) : text;
    if (closing == NULL)
        return fail(error, RATION_INVALID, "the quote is not closed; a value stays on one line");
    char *comment = find_comment(closing, ";#");
    if (*comment != '\0')
        *(comment - last_space_len(text, (size_t)(comment - text))) = '\0';
    char *whole = trim(text);
    line->value = unquote(whole);
    line->quoted = line->value != whole;
    line->comment = comment;
    return RATION_OK;
}

static ration_status split_heading(char *text, struct line *line, ration_error *error)
{
    char *closing = strchr(text, ']');
    if (closing == NULL)
        return fail(error, RATION_INVALID, "the heading lacks its closing ]");
    const char *after = closing + 1;
    if (strchr(";#", scan_peek(&after)) == NULL)
        return fail(error, RATION_INVALID,
                    "text follows the heading; put each setting on a line of its own");
    *closing = '\0';
    line->heading = trim(text + 1);
    return RATION_OK;
}

ration_status line_split(char *text, struct line *line, ration_error *error)
{
    *line = (struct line){0};
    if (*text == '\0' || *text == ';' || *text == '#')
        return RATION_OK;
    if (*text == '[')
        return split_heading(text, line, error);
    if (*text < ' ' || *text > '~')
        return fail(error, RATION_INVALID,
                    "the line starts with \"%s\", which cannot start a name; remove that",
                    SHOWN_BYTES(text, 1));
    /* The message does not quote the line, which may hold a secret. */
    char *sign = strpbrk(text, "=:");
    if (sign == NULL)
        return fail(error, RATION_INVALID, NOT_A_SETTING);
    TRY(split_value(sign + 1, line, error));
    while (sign > text && strchr(" \t\v\f", sign[-1]) != NULL)
        sign--;
    *sign = '\0';
    line->name = trim(text);
    return RATION_OK;
}

char *next_line(char **rest)
{
    char *line = *rest;
    if (*line == '\0')
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    /* Files that were joined end to end have a mark each. */
    return line + (starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}
