#include "logs/wrapper.h"

#include "logs/timestamp.h"

#include <ctype.h>

#define ESCAPE '\x1b'

/* 2024-03-01T09:00:00Z */
static bool is_iso_time(struct text word)
{
    return word.len > 18 && word.at[10] == 'T' &&
           timestamp_read(word, &(struct timestamp){0}) == word.len;
}

static struct text without_colour(struct text text)
{
    while (text.len > 0 && *text.at == ESCAPE && text_has_any(text, "m"))
        text_next_item(&text, 'm');
    return text;
}

/* A terminal's return to its own colour, and the NUL that some senders to syslog add. */
static struct text without_ending(struct text line)
{
    static const char reset[] = "\x1b[0m";
    size_t len = strlen(reset);
    if (line.len >= len && memcmp(text_end(line) - len, reset, len) == 0)
        line.len -= len;
    line.len -= text_ends_with(line, '\0');
    return line;
}

/* The flag may have further tags after a colon. Only one space follows it: more are the line's. */
static bool skip_stream(struct text *rest, struct wrapped *wrapped)
{
    struct text after = *rest;
    struct text stream = text_next_word(&after);
    if (!text_is(stream, "stdout") && !text_is(stream, "stderr"))
        return false;
    struct text flag = text_next_word(&after);
    if (flag.len == 0 || !char_is_in(*flag.at, "FP") || (flag.len > 1 && flag.at[1] != ':'))
        return false;
    wrapped->is_stderr = text_is(stream, "stderr");
    wrapped->is_partial = *flag.at == 'P';
    text_skip(&after, " ");
    after.len -= text_ends_with(after, '\r');
    *rest = after;
    return true;
}

/* "nginx:" or "haproxy[812]:", with or without a machine's name before it. */
static bool skip_tag(struct text *rest, size_t max_words)
{
    struct text after = *rest;
    while (max_words-- > 0) {
        struct text word = text_next_word(&after);
        if (word.len == 0 || char_is_in(*word.at, "[{#\""))
            return false;
        if (text_ends_with(word, ':') && !text_is_address(word)) {
            *rest = after;
            return true;
        }
    }
    return false;
}

/* The machine, program, process and message id, and then a dash or [structured data]. */
static struct text after_rfc_5424_fields(struct text rest)
{
    for (int i = 0; i < 4; i++)
        text_next_word(&rest);
    const char *end = text_end(rest);
    const char *at = skip_blanks(rest.at, end);
    if (at == end || *at != '[')
        return text_between(skip_word(at, end), end);
    while (at < end && !(*at == ']' && (at + 1 == end || at[1] != '[')))
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return text_between(at + (at < end), end);
}

/* The rest of "Mar  1 09:00:00". */
static bool skip_day_and_time(struct text *rest)
{
    struct text after = *rest;
    struct text day = text_next_word(&after);
    struct text time = text_next_word(&after);
    if (day.len == 0 || day.len > 2 || !char_is_digit(*day.at) || time.len < 8 || time.at[2] != ':')
        return false;
    *rest = after;
    return true;
}

/* A Classic Load Balancer's own time is followed by its name, CLIENT:PORT, a back end and a
 * duration, which is -1 after a failure. */
static bool is_load_balancer(struct text rest)
{
    text_next_word(&rest);
    struct text client = text_next_word(&rest);
    text_next_word(&rest);
    struct text duration = text_next_word(&rest);
    return (text_is(duration, "-1") || (duration.len > 0 && char_is_digit(*duration.at))) &&
           text_has_any(client, ":") && text_is_address(client);
}

static bool skip_console(struct text *rest, struct wrapped *wrapped)
{
    static const char logger[] = "http.log.access";
    struct text line = wrapped->line;
    const char *json = text_ends_with(text_trim(line), '}') ? memchr(line.at, '{', line.len) : NULL;
    if (json == NULL)
        return false;
    struct text front = text_between(line.at, json);
    if (text_has_any(front, "\"") || memmem(front.at, front.len, logger, strlen(logger)) == NULL)
        return false;
    size_t time_len = timestamp_read(front, &(struct timestamp){0});
    if (time_len > 0)
        wrapped->time = (struct text){front.at, time_len};
    *rest = text_between(json, text_end(line));
    return true;
}

/* `first` is the line's first word, and `*rest` what follows it. */
static enum wrapper skip_prefix(struct text first, struct text *rest, struct wrapped *wrapped)
{
    const char *priority_end = *first.at == '<' ? memchr(first.at, '>', first.len) : NULL;
    if (priority_end != NULL) {
        first = text_between(priority_end + 1, text_end(first));
        if (text_is(first, "1")) {
            wrapped->time = text_next_word(rest);
            *rest = after_rfc_5424_fields(*rest);
            return WRAPPER_RFC_5424;
        }
    }
    if (is_iso_time(first)) {
        enum wrapper wrapper = skip_stream(rest, wrapped) ? WRAPPER_RUNTIME
                               : skip_tag(rest, 2)        ? WRAPPER_SYSLOG
                               : is_load_balancer(*rest)  ? WRAPPER_NONE
                                                          : WRAPPER_TIME;
        wrapped->time = first;
        return wrapper;
    }
    if (first.len == 3 && isalpha((unsigned char)*first.at) && skip_day_and_time(rest))
        return skip_tag(rest, 3) ? WRAPPER_SYSLOG : WRAPPER_NONE;
    if (priority_end != NULL) {
        *rest = text_between(first.at, text_end(*rest));
        return WRAPPER_SYSLOG;
    }
    if (text_ends_with(first, ':') && !text_is_address(first))
        return WRAPPER_SYSLOG;
    if (text_starts_with(first, "[pod/") && text_ends_with(first, ']'))
        return WRAPPER_NAME;
    struct text after = text_trim_start(*rest);
    if (text_skip(&after, "|") && !text_is_address(first)) {
        *rest = without_colour(after);
        return WRAPPER_NAME;
    }
    return skip_console(rest, wrapped) ? WRAPPER_CONSOLE : WRAPPER_NONE;
}

enum wrapper wrapper_remove(struct wrapped *wrapped)
{
    struct text rest = wrapped->line = without_ending(without_colour(wrapped->line));
    struct text first = text_next_word(&rest);
    if (first.len == 0 || char_is_in(*first.at, "{#\""))
        return WRAPPER_NONE;
    enum wrapper wrapper = skip_prefix(first, &rest, wrapped);
    if (wrapper != WRAPPER_NONE)
        wrapped->line = rest;
    return wrapper;
}

bool pieces_join(struct pieces *pieces, struct wrapped *wrapped)
{
    if (pieces->len == 0 && !wrapped->is_partial)
        return true;
    size_t room = sizeof pieces->bytes - pieces->len;
    size_t len = wrapped->line.len < room ? wrapped->line.len : room;
    memmove(pieces->bytes + pieces->len, wrapped->line.at, len);
    pieces->len += len;
    if (wrapped->is_partial)
        return false;
    wrapped->line = (struct text){pieces->bytes, pieces->len};
    pieces->len = 0;
    return true;
}
