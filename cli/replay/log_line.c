#include "replay/log_line.h"

#include "byte_order_mark.h"

#include <string.h>
#include <time.h>

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_spaces(const char *text, const char *end)
{
    while (text < end && is_space(*text))
        text++;
    return text;
}

static const char *skip_field(const char *text, const char *end)
{
    while (text < end && !is_space(*text))
        text++;
    return text;
}

/* A user's name is the client's to choose, and may hold brackets and even a time. But a quote in it
 * is escaped, so the real time is the last one before the request's opening quote. */
static const char *find_stamp(const char *text, const char *end)
{
    const char *mark = memchr(text, ']', (size_t)(end - text));
    while (mark != NULL && (*mark != '"' || mark[-1] == '\\'))
        mark = memchr(mark + 1, '"', (size_t)(end - mark - 1));
    return memrchr(text, '[', (size_t)((mark != NULL ? mark : end) - text));
}

static bool convert_stamp(const char stamp[LOG_MAX_STAMP_LEN + 1], int64_t *time_s)
{
    struct tm fields = {0};
    const char *rest = strptime(stamp, "%d/%b/%Y:%H:%M:%S %z", &fields);
    if (rest == NULL || *rest != '\0')
        return false;
    /* Without its seconds, so that a leap second does not look like a day that the month lacks. */
    struct tm minute = fields;
    minute.tm_sec = 0;
    *time_s = timegm(&minute) + fields.tm_sec - fields.tm_gmtoff;
    return minute.tm_mday == fields.tm_mday && *time_s >= 0;
}

static bool read_time(const char *text, const char *end, struct log_line *line)
{
    const char *closing = memchr(text, ']', (size_t)(end - text));
    char stamp[sizeof line->stamp] = "";
    if (closing == NULL || closing == text || closing - text > LOG_MAX_STAMP_LEN ||
        memchr(text, '\0', (size_t)(closing - text)) != NULL)
        return false;
    memcpy(stamp, text, (size_t)(closing - text));
    if (memcmp(stamp, line->stamp, sizeof stamp) == 0)
        return true;
    int64_t time_s;
    if (!convert_stamp(stamp, &time_s))
        return false;
    line->time_s = time_s;
    memcpy(line->stamp, stamp, sizeof stamp);
    return true;
}

/* More than IDENT and USER is a name with spaces, if IDENT is "-". Otherwise the first field is a
 * virtual host or a syslog date, and taking it for the client would give figures that look right.
 */
static bool has_extra_fields(const char *text, const char *stamp)
{
    const char *ident = skip_spaces(text, stamp);
    const char *user = skip_field(ident, stamp);
    if (user - ident == 1 && *ident == '-')
        return false;
    return skip_spaces(skip_field(skip_spaces(user, stamp), stamp), stamp) < stamp;
}

enum log_verdict log_line_read(const char *text, size_t len, struct log_line *line)
{
    const char *end = text + len;
    text += byte_order_mark_len(text, len);
    line->client = skip_spaces(text, end);
    if (line->client == end)
        return LOG_BLANK;
    const char *rest = skip_field(line->client, end);
    line->client_len = (size_t)(rest - line->client);

    const char *stamp = find_stamp(rest, end);
    if (stamp == NULL)
        return LOG_NO_TIME;
    if (!read_time(stamp + 1, end, line))
        return LOG_BAD_TIME;
    if (has_extra_fields(rest, stamp))
        return LOG_EXTRA_FIELDS;
    return line->client_len <= LOG_MAX_CLIENT_LEN && *line->client != '#' ? LOG_READ
                                                                          : LOG_BAD_CLIENT;
}

const char *log_verdict_cause(enum log_verdict verdict)
{
    switch (verdict) {
    case LOG_BAD_TIME:
        return "its time is not like [01/Aug/1995:06:00:00 +0000]";
    case LOG_EXTRA_FIELDS:
        return "more than CLIENT IDENT USER stands before its time (cut off a virtual host with "
               "cut -d ' ' -f 2-)";
    case LOG_BAD_CLIENT:
        return "its first field is not an address or a host name";
    default:
        return "it has no [time] after its first field";
    }
}
