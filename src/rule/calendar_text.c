#include "rule/calendar_text.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/scan.h"
#include "rule/zone.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DAY_S (RATION_DAY / RATION_SECOND)

const char *calendar_period_name(int64_t period_us)
{
    static const struct {
        int64_t us;
        const char *name;
    } periods[] = {{RATION_SECOND, "second"}, {RATION_MINUTE, "minute"}, {RATION_HOUR, "hour"},
                   {RATION_DAY, "day"},       {RATION_WEEK, "week"},     {RATION_MONTH, "month"},
                   {RATION_YEAR, "year"}};
    for (size_t i = 0; i < sizeof periods / sizeof *periods; i++)
        if (periods[i].us == period_us)
            return periods[i].name;
    return NULL;
}

/* "5", "05", "05:30" or "0530". */
static bool scan_hours_and_minutes(const char **text, int64_t *total_min)
{
    size_t digits = strspn(*text, "0123456789");
    int64_t hours = 0;
    int64_t minutes = 0;
    if (digits == 3 || digits > 4 || !scan_number(text, &hours))
        return false;
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (**text == ':' && strspn(++*text, "0123456789") == 2) {
        scan_number(text, &minutes);
    }
    *total_min = hours * 60 + minutes;
    return hours < 24 && minutes < 60 && is_digit((*text)[-1]);
}

static ration_status scan_zone_name(const char **text, size_t len, ration_calendar *calendar,
                                    ration_error *error)
{
    char name[MAX_ZONE_NAME_LEN + 2]; /* so that one that is too long stays so */
    snprintf(name, sizeof name, "%.*s", (int)least((int64_t)len, sizeof name), *text);
    *text += len;
    return zone_load(name, &calendar->zone, error);
}

ration_status scan_time_zone(const char **text, ration_calendar *calendar, ration_error *error)
{
    char sign = scan_peek(text);
    size_t word_len = strcspn(*text, " \t\r\n,;\xc2");
    const char *rest = *text;
    bool utc = scan_word(&rest, "utc gmt z") && !is_digit(*rest); /* GMT0 is a zone */
    if (utc) {
        *text = rest;
        sign = scan_peek(text);
    } else if (word_len > 0 && sign != '+' && sign != '-' && !is_digit(sign)) {
        return scan_zone_name(text, word_len, calendar, error);
    }
    int64_t offset_min = 0;
    bool has_sign = scan_mark(text, '+') || scan_mark(text, '-');
    if (has_sign ? !scan_hours_and_minutes(text, &offset_min) : !utc)
        return fail(error, RATION_INVALID,
                    "write a zone, as in tz=Europe/Berlin, or the offset from UTC with its sign, "
                    "as in tz=+05:30");
    calendar->utc_offset_min = (int32_t)(sign == '-' ? -offset_min : offset_min);
    return RATION_OK;
}

ration_status scan_from_day(const char **text, ration_calendar *calendar, ration_error *error)
{
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    bool read = scan_number(text, &year) && scan_mark(text, '-') && scan_number(text, &month) &&
                scan_mark(text, '-') && scan_number(text, &day);
    if (!read || year < 1971 || year > 2148 || month > 12 || day > 31)
        return fail(error, RATION_INVALID,
                    "write a date from 1971 to 2148, year first, as in from=2024-01-31");
    struct tm date = {.tm_year = (int)year - 1900, .tm_mon = (int)month - 1, .tm_mday = (int)day};
    calendar->from_day = (int32_t)(timegm(&date) / DAY_S);
    /* timegm() has turned 30 February into a day of March. */
    if (date.tm_mon != month - 1 || date.tm_mday != day)
        return fail(error, RATION_INVALID, "there is no day %d-%02d-%02d", (int)year, (int)month,
                    (int)day);
    return RATION_OK;
}

char *calendar_format(ration_calendar calendar, char text[RATION_TEXT_SIZE])
{
    *text = '\0';
    int offset_min = abs(calendar.utc_offset_min % (24 * 60));
    if (calendar.zone != NULL)
        snprintf(text, RATION_TEXT_SIZE, " tz=%.*s", MAX_ZONE_NAME_LEN, calendar.zone);
    else if (offset_min != 0)
        snprintf(text, RATION_TEXT_SIZE, " tz=%c%02d:%02d", calendar.utc_offset_min < 0 ? '-' : '+',
                 offset_min / 60, offset_min % 60);
    size_t len = strlen(text);
    struct tm date;
    if (calendar.from_day != 0)
        strftime(text + len, RATION_TEXT_SIZE - len, " from=%Y-%m-%d",
                 gmtime_r(&(time_t){calendar.from_day * DAY_S}, &date));
    return text;
}
