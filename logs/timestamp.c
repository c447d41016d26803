/* strptime() and timegm() are not used: they would take most of a replay's time. */
#include "logs/timestamp.h"

#define DAYS_FROM_YEAR_0_TO_1970 719468 /* from 1 March */

struct cursor {
    const char *at;
    const char *end;
};

static inline bool read_mark(struct cursor *cursor, char mark)
{
    bool found = cursor->at < cursor->end && *cursor->at == mark;
    cursor->at += found;
    return found;
}

static inline bool at_digit(const struct cursor *cursor)
{
    return cursor->at < cursor->end && char_is_digit(*cursor->at);
}

static inline bool read_number(struct cursor *cursor, int min_digits, int max_digits, int *number)
{
    int digits = 0;
    for (*number = 0; digits < max_digits && at_digit(cursor); digits++)
        *number = *number * 10 + (*cursor->at++ - '0');
    return digits >= min_digits;
}

/* Reads any digits, of which the first is worth `weight`, and each further one a tenth as much. */
static int64_t read_digits(struct cursor *cursor, int64_t weight)
{
    int64_t sum = 0;
    for (; at_digit(cursor); weight /= 10)
        sum += weight * (*cursor->at++ - '0');
    return sum;
}

/* Its share of `whole`; 0 if there is no fraction. */
static int64_t read_fraction(struct cursor *cursor, int64_t whole)
{
    if (cursor->end - cursor->at < 2 || !char_is_digit(cursor->at[1]) || !read_mark(cursor, '.'))
        return 0;
    return read_digits(cursor, whole / 10);
}

static bool read_month_name(struct cursor *cursor, int *month)
{
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    char name[4] = "";
    for (size_t len = 0; cursor->at < cursor->end && *cursor->at >= 'A'; cursor->at++)
        if (len < 3)
            name[len++] = (char)(*cursor->at | ('a' - 'A'));
    for (*month = 1; *month <= 12; ++*month)
        if (memcmp(name, names[*month - 1], sizeof name) == 0)
            return true;
    return false;
}

/* Counts years from March, so that a leap day is the last of its year. A 13th month is allowed. */
static int64_t days_since_1970(int year, int month, int day)
{
    year -= month <= 2;
    month += month <= 2 ? 9 : -3;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1 -
           DAYS_FROM_YEAR_0_TO_1970;
}

static bool read_date(struct cursor *cursor, int64_t *days)
{
    int year;
    int month;
    int day;
    bool starts_with_day =
        cursor->end - cursor->at > 2 && (cursor->at[1] == '/' || cursor->at[2] == '/');
    bool is_read = starts_with_day ? read_number(cursor, 1, 2, &day) && read_mark(cursor, '/') &&
                                         read_month_name(cursor, &month) &&
                                         read_mark(cursor, '/') && read_number(cursor, 4, 4, &year)
                                   : read_number(cursor, 4, 4, &year) &&
                                         (read_mark(cursor, '-') || read_mark(cursor, '/')) &&
                                         read_number(cursor, 2, 2, &month) &&
                                         (read_mark(cursor, '-') || read_mark(cursor, '/')) &&
                                         read_number(cursor, 2, 2, &day);
    if (!is_read || month < 1 || month > 12 || day < 1)
        return false;
    *days = days_since_1970(year, month, day);
    return day <= 28 || *days < days_since_1970(year, month + 1, 1);
}

/* Leaves the cursor alone if there is no zone. */
static bool read_zone(struct cursor *cursor, int64_t *time_us)
{
    struct cursor ahead = *cursor;
    read_mark(&ahead, ' ');
    struct text name = text_between(ahead.at, ahead.end);
    bool behind = read_mark(&ahead, '-');
    if (behind || read_mark(&ahead, '+')) {
        int hours;
        int minutes = 0;
        if (!read_number(&ahead, 2, 2, &hours) || hours > 23)
            return false;
        if ((read_mark(&ahead, ':') || at_digit(&ahead)) &&
            (!read_number(&ahead, 2, 2, &minutes) || minutes > 59))
            return false;
        *time_us += (hours * RATION_HOUR + minutes * RATION_MINUTE) * (behind ? 1 : -1);
        *cursor = ahead;
        return true;
    }
    if (!text_skip(&name, "Z") && !text_skip(&name, "UTC") && !text_skip(&name, "GMT"))
        return false;
    cursor->at = name.at;
    return true;
}

static bool read_date_and_time(struct cursor *cursor, struct timestamp *timestamp)
{
    int64_t days;
    int hour;
    int minute;
    int second;
    if (!(read_date(cursor, &days) &&
          (read_mark(cursor, ':') || read_mark(cursor, 'T') || read_mark(cursor, ' ')) &&
          read_number(cursor, 1, 2, &hour) && read_mark(cursor, ':') &&
          read_number(cursor, 2, 2, &minute) && read_mark(cursor, ':') &&
          read_number(cursor, 2, 2, &second)))
        return false;
    timestamp->time_us = days * RATION_DAY + hour * RATION_HOUR + minute * RATION_MINUTE +
                         second * RATION_SECOND + read_fraction(cursor, RATION_SECOND);
    timestamp->has_zone = read_zone(cursor, &timestamp->time_us);
    return hour < 24 && minute < 60 && second <= 60 && timestamp->time_us >= 0;
}

/* Ten digits of seconds reach from 2001 to 2286, so the number of digits tells the unit. In any
 * unit the first is then worth 10^9 seconds, as it is in 1.7e+09. */
static bool read_unix_time(struct cursor *cursor, struct timestamp *timestamp)
{
    const char *start = cursor->at;
    int64_t time_us = read_digits(cursor, 1000000000 * RATION_SECOND);
    ptrdiff_t digits = cursor->at - start;
    if (digits == 1)
        time_us += read_fraction(cursor, 1000000000 * RATION_SECOND);
    else if (digits == 9 || digits == 10)
        time_us = time_us / (digits == 9 ? 10 : 1) + read_fraction(cursor, RATION_SECOND);
    else if (digits == 13 || digits == 16 || digits == 19)
        time_us += read_fraction(cursor, digits == 13 ? RATION_MILLISECOND : 0);
    else
        return false;
    *timestamp = (struct timestamp){.time_us = time_us};
    return digits > 1 || (read_mark(cursor, 'e') && read_mark(cursor, '+') &&
                          read_mark(cursor, '0') && read_mark(cursor, '9'));
}

size_t timestamp_read(struct text text, struct timestamp *timestamp)
{
    struct cursor cursor = {text.at, text_end(text)};
    if (read_date_and_time(&cursor, timestamp))
        return (size_t)(cursor.at - text.at);
    cursor.at = text.at;
    return read_unix_time(&cursor, timestamp) ? (size_t)(cursor.at - text.at) : 0;
}
