/* inih tells settings from comments and from nonsense. But it cuts lines at 200 bytes, headings at
 * 50 and values at " ;", joins an indented line to the one before, and does not report an empty
 * section. Its switches for all that are global, and so not a library's to set. It is therefore
 * shown the start of each line, and headings and values are taken from the line itself. */
#include "config/lines.h"

#include "base/error.h"
#include "base/scan.h"

#include <ini.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    const struct line_handlers *handlers;
    char *rest;
    char *current;
    int *line;
    ration_status status;
    ration_error *error;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of the space that the first `len` bytes end in, else 0. */
static size_t last_space_len(const char *text, size_t len)
{
    if (len >= 1 && (text[len - 1] == ' ' || text[len - 1] == '\t'))
        return 1;
    return len >= 2 && starts_with(text + len - 2, NO_BREAK_SPACE) ? 2 : 0;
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

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

char *unquote(char *text)
{
    char *closing = is_quote(*text) ? strchr(text + 1, *text) : NULL;
    if (closing == NULL || closing[1] != '\0')
        return text;
    *closing = '\0';
    return trim(text + 1);
}

/* A comment starts at a ";" or "#" that follows a space. */
static char *find_comment(char *text)
{
    char *mark = text + strcspn(text, ";#");
    while (*mark != '\0' && last_space_len(text, (size_t)(mark - text)) == 0)
        mark += 1 + strcspn(mark + 1, ";#");
    return mark;
}

static ration_status split_value(char *text, struct value *value, ration_error *error)
{
    const char *first = text;
    scan_peek(&first);
    if (starts_with(first, "\u201c") || starts_with(first, "\u201e") ||
        starts_with(first, "\u2018"))
        return fail(error, RATION_INVALID, "the value is in typographic quotes; use \" or none");
    char *closing = is_quote(*first) ? strchr(first + 1, *first) : text;
    if (closing == NULL)
        return fail(error, RATION_INVALID, "the quote is not closed; a value stays on one line");
    char *comment = find_comment(closing);
    if (*comment != '\0')
        *(comment - last_space_len(text, (size_t)(comment - text))) = '\0';
    char *whole = trim(text);
    value->text = unquote(whole);
    value->quoted = value->text != whole;
    value->comment = comment;
    return RATION_OK;
}

static int on_setting(void *context, const char *section, const char *name, const char *cut_value)
{
    (void)section;
    (void)cut_value;
    struct reader *reader = context;
    struct value value;
    reader->status = split_value(strpbrk(reader->current, "=:") + 1, &value, reader->error);
    if (reader->status == RATION_OK)
        reader->status =
            reader->handlers->setting(reader->handlers->context, name, value, reader->error);
    return 1;
}

static ration_status read_heading(struct reader *reader)
{
    char *closing = strchr(reader->current, ']');
    if (closing == NULL)
        return fail(reader->error, RATION_INVALID, "the heading lacks its closing ]");
    const char *after = closing + 1;
    if (strchr(";#", scan_peek(&after)) == NULL)
        return fail(reader->error, RATION_INVALID,
                    "text follows the heading; put each setting on a line of its own");
    *closing = '\0';
    return reader->handlers->heading(reader->handlers->context, trim(reader->current + 1),
                                     reader->error);
}

static char *next_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    if (reader->status != RATION_OK || *reader->rest == '\0')
        return NULL;
    ++*reader->line;
    char *line = reader->rest;
    char *end = line + strcspn(line, "\r\n");
    reader->rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    reader->current = trim(line + (starts_with(line, BYTE_ORDER_MARK) ? 3 : 0));

    /* To inih, other bytes could be indentation: which ones depends on the program's locale. */
    char first = *reader->current;
    const char *shown = "";
    if (first == '[')
        reader->status = read_heading(reader);
    else if (first == '\0' || (first > ' ' && first <= '~'))
        shown = reader->current;
    else
        reader->status = fail(reader->error, RATION_INVALID,
                              "the line starts with \"%s\", which cannot start a name; remove that",
                              SHOWN_BYTES(reader->current, 1));
    snprintf(buffer, (size_t)size, "%.*s\n", size - 3, shown);
    return buffer;
}

ration_status lines_read(char *text, const struct line_handlers *handlers, int *line,
                         ration_error *error)
{
    struct reader reader = {.handlers = handlers, .rest = text, .line = line, .error = error};
    int nonsense_line = ini_parse_stream(next_line, &reader, on_setting, &reader);
    if (nonsense_line == 0)
        return reader.status;
    if (nonsense_line < 0)
        return fail_no_memory(error);
    /* The line is not quoted: it may hold a secret. */
    *line = nonsense_line;
    return fail(error, RATION_INVALID, NOT_A_SETTING);
}
