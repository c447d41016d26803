#include "rule/duration.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct unit {
    int64_t us;
    const char *written;
    const char *read;
} units[] = {
    {RATION_WEEK, NULL, "w wk week weeks"},
    {RATION_DAY, "d", "d day days"},
    {RATION_HOUR, "h", "h hr hrs hour hours"},
    {RATION_MINUTE, "min", "m min mins minute minutes"},
    {RATION_SECOND, "s", "s sec secs second seconds"},
    {RATION_MILLISECOND, "ms", "ms msec millisecond milliseconds"},
    {1, "us", "us usec microsecond microseconds"},
};
#define UNIT_COUNT (sizeof units / sizeof *units)

static int64_t scan_unit_us(const char **text)
{
    if (scan_peek(text) == 'M' && !is_letter((*text)[1]))
        return 0;
    for (size_t i = 0; i < UNIT_COUNT; i++)
        if (scan_word(text, units[i].read))
            return units[i].us;
    return 0;
}

int64_t scan_month_or_year(const char **text)
{
    return scan_word(text, "mo mon month months") ? RATION_MONTH
           : scan_word(text, "y yr year years")   ? RATION_YEAR
                                                  : 0;
}

/* `lead` is what stands before the duration, for the suggestion. */
static ration_status explain_unit(const char *text, const char *lead, const char *number,
                                  int number_len, ration_error *error)
{
    int64_t many = least(most(strtoll(number, NULL, 10), 1), RATION_MAX_COUNT);
    int64_t uneven_us = scan_month_or_year(&text);
    if (uneven_us != 0)
        return fail(error, RATION_INVALID, "%s differ in length; write %s%" PRId64 "d%s",
                    uneven_us == RATION_YEAR ? "years" : "months", lead,
                    many * (uneven_us == RATION_YEAR ? 365 : 30),
                    *lead != '\0' && many == 1 ? ", or add the word calendar" : "");
    if (*text == 'M' && !is_letter(text[1]))
        return fail(error, RATION_INVALID,
                    "M could be minutes or months; write %s%.*smin or %s%" PRId64 "d", lead,
                    number_len, number, lead, many * 30);
    if (*text == ',' && is_digit(text[1]))
        return fail(error, RATION_INVALID,
                    "a comma in a number is ambiguous; write %s1.5s or %s1500ms", lead, lead);
    if (*text == '\0')
        return fail(error, RATION_INVALID, "the unit of time is missing; write %s%.*ss", lead,
                    number_len, number);
    return fail(error, RATION_INVALID, "\"%s\" is not a unit of time; use ms, s, min, h or d",
                SHOWN(text));
}

/* A unit with an optional number before it: "min", "15m", "1.5 s". */
static ration_status scan_term(const char **text, const char *lead, wide *total_us,
                               ration_error *error)
{
    int64_t whole = scan_peek(text) == '.' ? 0 : 1;
    const char *number = *text;
    scan_number(text, &whole);
    int64_t fraction = 0;
    int64_t scale = 1;
    if (**text == '.' && is_digit((*text)[1])) {
        for (++*text; is_digit(**text) && scale < INT64_MAX / 10; ++*text) {
            fraction = fraction * 10 + (**text - '0');
            scale *= 10;
        }
    }
    int number_len = (int)least(*text - number, 20);
    int64_t unit_us = scan_unit_us(text);
    if (unit_us == 0)
        return explain_unit(*text, lead, number, number_len, error);
    if (product(fraction, unit_us) % (uint64_t)scale != 0)
        return fail(error, RATION_INVALID, "time is kept to the microsecond; use fewer decimals");
    *total_us += product(whole, unit_us) + product(fraction, unit_us) / (uint64_t)scale;
    if (*total_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "the longest period or wait is 2147483647 s");
    return RATION_OK;
}

/* A number and a unit, as opposed to the number that starts another rule. */
static bool starts_term(const char *text)
{
    int64_t number;
    return scan_number(&text, &number) && scan_unit_us(&text) != 0;
}

ration_status scan_duration(const char **text, const char *lead, int64_t *duration_us,
                            ration_error *error)
{
    if (scan_peek(text) == '-')
        return fail(error, RATION_INVALID, "a length of time cannot be negative");
    wide total_us = 0;
    do
        TRY(scan_term(text, lead, &total_us, error));
    while (starts_term(*text));
    *duration_us = (int64_t)total_us;
    return RATION_OK;
}

static ration_status scan_whole_duration(const char *text, int64_t *duration_us,
                                         ration_error *error)
{
    const char *zero = text;
    if (scan_mark(&zero, '0') && scan_peek(&zero) == '\0')
        return RATION_OK;
    if (is_letter(scan_peek(&text)) || *text == '\0')
        return fail(error, RATION_INVALID, "write a number and a unit, as in 100ms or 1.5s");
    int64_t read_us;
    TRY(scan_duration(&text, "", &read_us, error));
    if (scan_peek(&text) != '\0')
        return fail(error, RATION_INVALID, "\"%s\" is not understood", SHOWN(text));
    *duration_us = read_us;
    return RATION_OK;
}

ration_status ration_duration_parse(const char *text, int64_t *duration_us, ration_error *error)
{
    if (text == NULL || duration_us == NULL)
        return fail(error, RATION_INVALID, "the text or the duration is NULL");
    *duration_us = 0;
    ration_status status = scan_whole_duration(text, duration_us, error);
    return fail_within(error, status, "duration \"%s\": ", SHOWN(text));
}

/* In the largest unit that divides it. */
char *ration_duration_format(int64_t duration_us, char text[RATION_TEXT_SIZE])
{
    const struct unit *unit = units;
    while (unit->written == NULL ||
           (duration_us != 0 ? duration_us : RATION_SECOND) % unit->us != 0)
        unit++;
    snprintf(text, RATION_TEXT_SIZE, "%" PRId64 "%s", duration_us / unit->us, unit->written);
    return text;
}

int64_t ration_seconds(int64_t duration_us)
{
    return duration_us / RATION_SECOND + (duration_us % RATION_SECOND > 0);
}

int64_t ration_milliseconds(int64_t duration_us)
{
    return duration_us / RATION_MILLISECOND + (duration_us % RATION_MILLISECOND > 0);
}
