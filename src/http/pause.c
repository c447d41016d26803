/* How long someone else's response asks its client to hold back. */
#include "base/numbers.h"
#include "http/http.h"
#include "http/visit.h"

#include <stdio.h>
#include <time.h>

#define NOT_GIVEN INT64_MIN
#define LONGEST_TEXT 96

/* A reset beyond the first is a Unix time, and beyond the second one in milliseconds. */
#define LEAST_UNIX_SECONDS INT64_C(1000000000)
#define LEAST_UNIX_MILLISECONDS (1000 * LEAST_UNIX_SECONDS)

struct response {
    const ration_header *headers;
    size_t count;
    int64_t now_us; /* by the sender's clock, if it gives that */
};

/* In lower case and with a NUL; "" if it is too long to be a name or a time. */
static const char *text_of(struct span span, char text[LONGEST_TEXT])
{
    span.to = span_len(span) < LONGEST_TEXT ? span.to : span.from;
    text[span_len(span_lower(span, text))] = '\0';
    return text;
}

/* The value of the last header of that name, or "". */
static const char *field(const struct response *response, const char *name, char text[LONGEST_TEXT])
{
    for (size_t i = response->count; i-- > 0;)
        if (span_is(header_name(&response->headers[i]), name))
            return text_of(header_value(&response->headers[i]), text);
    return "";
}

/* ---- Times ----------------------------------------------------------------------------------- */

/* "1.5" as 1 and 500,000 millionths. False if more follows than a comma and a repetition. */
static bool read_decimal(const char *text, int64_t *whole, int64_t *millionths)
{
    *millionths = 0;
    if (!scan_number(&text, whole))
        return false;
    if (*text == '.')
        for (int64_t worth = RATION_SECOND / 10; is_digit(*++text); worth /= 10)
            *millionths += worth * (*text - '0');
    return *text == '\0' || *text == ',';
}

/* HTTP's three forms, and RFC 3339's. strptime() knows the English names in any locale. */
static int64_t read_date(const char *text)
{
    static const char *const forms[] = {"%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a %b %d %T %Y",
                                        "%Y-%m-%dt%T"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        struct tm date = {0};
        const char *rest = strptime(text, forms[i], &date);
        if (rest == NULL)
            continue;
        int64_t seconds = timegm(&date);
        struct tm offset = {0};
        rest += strspn(rest, " .0123456789");
        if ((*rest == '+' || *rest == '-') && (strptime(rest + 1, "%H:%M", &offset) != NULL ||
                                               strptime(rest + 1, "%H%M", &offset) != NULL))
            seconds -= (*rest == '+' ? 60L : -60L) * (60 * offset.tm_hour + offset.tm_min);
        return seconds * RATION_SECOND;
    }
    return NOT_GIVEN;
}

/* The time until a moment that is given in seconds from now, as a Unix time, as a date or as a
 * duration such as "6m0s". It is negative for one that has passed. */
static int64_t time_until(const struct response *response, const char *text)
{
    int64_t whole;
    int64_t part;
    if (read_decimal(text, &whole, &part)) {
        if (whole >= LEAST_UNIX_MILLISECONDS)
            return least(whole, INT64_MAX / 2000) * RATION_MILLISECOND - response->now_us;
        return whole * RATION_SECOND + part - (whole >= LEAST_UNIX_SECONDS ? response->now_us : 0);
    }
    int64_t time_us = read_date(text);
    if (time_us != NOT_GIVEN)
        return time_us - response->now_us;
    return ration_duration_parse(text, &time_us, NULL) == RATION_OK ? time_us : NOT_GIVEN;
}

/* ---- Fields ---------------------------------------------------------------------------------- */

static int64_t retry_after(const struct response *response)
{
    char text[LONGEST_TEXT];
    int64_t whole;
    int64_t part;
    if (read_decimal(field(response, "retry-after-ms", text), &whole, &part))
        return least(whole, HTTP_MAX_PAUSE_US) * RATION_MILLISECOND;
    if (read_decimal(field(response, "retry-after", text), &whole, &part))
        return least(whole, HTTP_MAX_PAUSE_US) * RATION_SECOND + part;
    return time_until(response, field(response, "retry-after", text));
}

static bool is_nothing(const char *text)
{
    int64_t whole;
    int64_t part;
    return *text == '-' ? is_digit(text[1]) && text[1] != '1'
                        : read_decimal(text, &whole, &part) && whole == 0;
}

/* Cuts off what precedes the next "," or ";" that is not in quotes, and returns that mark. */
static char cut_member(struct span *list, struct span *member)
{
    const char *c = list->from;
    for (bool is_quoted = false; c < list->to && (is_quoted || (*c != ',' && *c != ';')); c++) {
        is_quoted ^= *c == '"';
        c += is_quoted && *c == '\\' && c + 1 < list->to;
    }
    *member = span_trim((struct span){list->from, c});
    list->from = c + (c < list->to);
    return (char)(c < list->to ? *c : ',');
}

/* The drafts' RateLimit: `"a";r=0;t=5, "b";a=9;w=60`, or `limit=9, remaining=0, reset=5`. */
static int64_t until_list_resets(const struct response *response, struct span list)
{
    int64_t pause_us = 0;
    int64_t reset_us = 0;
    bool is_spent = false;
    for (char mark = ','; !span_is_empty(list);) {
        bool is_parameter = mark == ';';
        struct span value;
        mark = cut_member(&list, &value);
        char name[LONGEST_TEXT];
        char text[LONGEST_TEXT];
        text_of(span_cut(&value, '='), name);
        if (!is_parameter && !is_one_of(name, "limit remaining reset")) {
            reset_us = 0;
            is_spent = false;
        } else if (is_one_of(name, "r a remaining")) {
            is_spent = is_nothing(text_of(value, text));
        } else if (is_one_of(name, "t w reset")) {
            reset_us = time_until(response, text_of(value, text));
        }
        if (mark == ',' && is_spent)
            pause_us = most(pause_us, reset_us);
    }
    return pause_us;
}

/* For a field such as X-RateLimit-Reset or x-ratelimit-reset-tokens, which has a twin that says
 * what remains. A refusal needs no twin. */
static int64_t until_reset(const struct response *response, const ration_header *header,
                           bool is_refusal)
{
    char name[LONGEST_TEXT];
    const char *word = strstr(text_of(header_name(header), name), "reset");
    if (word == NULL || (strstr(name, "ratelimit") == NULL && strstr(name, "rate-limit") == NULL))
        return 0;
    const char *after = word + strlen("reset");
    char twin[2 * LONGEST_TEXT];
    snprintf(twin, sizeof twin, "%.*sremaining%s", (int)(word - name), name,
             strcmp(after, "-after") == 0 ? "" : after);
    char text[LONGEST_TEXT];
    const char *remaining = field(response, twin, text);
    if (*remaining != '\0' ? !is_nothing(remaining) : !is_refusal)
        return 0;
    return time_until(response, text_of(header_value(header), text));
}

int64_t http_pause_us(int status, const ration_header *headers, size_t count, int64_t now_unix_us)
{
    struct response response = {headers, count, now_unix_us};
    /* A Date is cut to whole seconds, so it counts only if the two clocks disagree. */
    char text[LONGEST_TEXT];
    int64_t date_us = read_date(field(&response, "date", text));
    if (date_us != NOT_GIVEN && llabs(now_unix_us - date_us) > 2 * RATION_SECOND)
        response.now_us = date_us;

    /* On a success or a redirect, Retry-After speaks of that resource alone. */
    int64_t pause_us = status >= 200 && status < 400 ? NOT_GIVEN : retry_after(&response);
    for (size_t i = 0, end = pause_us == NOT_GIVEN ? count : 0; i < end; i++)
        pause_us = most(pause_us, span_is(header_name(&headers[i]), "RateLimit")
                                      ? until_list_resets(&response, header_value(&headers[i]))
                                      : until_reset(&response, &headers[i], status == 429));
    return pause_us <= 0 ? 0 : least(most(pause_us, RATION_MILLISECOND), HTTP_MAX_PAUSE_US);
}
