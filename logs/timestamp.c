/* strptime() and timegm() are not used: they would take most of a replay's time. */
#include "logs/timestamp.h"

#define DAYS_FROM_YEAR_0_TO_1970 719468 /* from 1 March */

struct cursor {
    const char *at;
    const char *end;
};

struct date {
    int year;
    int month; /* 1 to 12 */
    int day;
};

static bool read_mark(struct cursor *cursor, char mark)
{
    bool found = cursor->at < cursor->end && *cursor->at == mark;
    cursor->at += found;
    return found;
}

static bool at_digit(const struct cursor *cursor)
{
    return cursor->at < cursor->end && char_is_digit(*cursor->at);
}

static bool read_number(struct cursor *cursor, int min_digits, int max_digits, int *number)
{
    int digits = 0;
    for (*number = 0; digits < max_digits && at_digit(cursor); digits++)
        *number = *number * 10 + (*cursor->at++ - '0');
    return digits >= min_digits;
}

/* In millionths; 0 if there is no fraction. */
static int64_t read_fraction(struct cursor *cursor, char point)
{
    struct cursor ahead = *cursor;
    if (!read_mark(&ahead, point) || !at_digit(&ahead))
        return 0;
    int64_t millionths = 0;
    for (int64_t weight = 100000; at_digit(&ahead); weight /= 10)
        millionths += weight * (*ahead.at++ - '0');
    *cursor = ahead;
    return millionths;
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

static bool read_date(struct cursor *cursor, struct date *date)
{
    struct cursor start = *cursor;
    if (read_number(cursor, 1, 2, &date->day) && read_mark(cursor, '/'))
        return read_month_name(cursor, &date->month) && read_mark(cursor, '/') &&
               read_number(cursor, 4, 4, &date->year);
    *cursor = start;
    return read_number(cursor, 4, 4, &date->year) &&
           (read_mark(cursor, '-') || read_mark(cursor, '/')) &&
           read_number(cursor, 2, 2, &date->month) &&
           (read_mark(cursor, '-') || read_mark(cursor, '/')) &&
           read_number(cursor, 2, 2, &date->day);
}

/* Counts years from March, so that a leap day is the last of its year. A 13th month is allowed. */
static int64_t days_since_1970(struct date date)
{
    int year = date.year - (date.month <= 2);
    int month = date.month + (date.month <= 2 ? 9 : -3);
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1 -
           DAYS_FROM_YEAR_0_TO_1970;
}

static bool date_exists(struct date date)
{
    if (date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    struct date next_month = {date.year, date.month + 1, 1};
    return date.day <= 28 || days_since_1970(date) < days_since_1970(next_month);
}

static bool read_time_of_day(struct cursor *cursor, int64_t *time_us)
{
    int hour;
    int minute;
    int second;
    if (!(read_number(cursor, 1, 2, &hour) && read_mark(cursor, ':') &&
          read_number(cursor, 2, 2, &minute) && read_mark(cursor, ':') &&
          read_number(cursor, 2, 2, &second)))
        return false;
    *time_us = hour * RATION_HOUR + minute * RATION_MINUTE + second * RATION_SECOND +
               read_fraction(cursor, '.');
    return hour < 24 && minute < 60 && second <= 60;
}

/* Leaves the cursor alone if there is no zone. */
static bool read_zone(struct cursor *cursor, int64_t *offset_us)
{
    struct cursor ahead = *cursor;
    read_mark(&ahead, ' ');
    bool behind = read_mark(&ahead, '-');
    if (behind || read_mark(&ahead, '+')) {
        int hours;
        int minutes = 0;
        if (!read_number(&ahead, 2, 2, &hours) || hours > 23)
            return false;
        if ((read_mark(&ahead, ':') || at_digit(&ahead)) &&
            (!read_number(&ahead, 2, 2, &minutes) || minutes > 59))
            return false;
        *offset_us = (hours * RATION_HOUR + minutes * RATION_MINUTE) * (behind ? -1 : 1);
        *cursor = ahead;
        return true;
    }
    struct text name = text_between(ahead.at, ahead.end);
    if (!text_skip(&name, "Z") && !text_skip(&name, "UTC") && !text_skip(&name, "GMT"))
        return false;
    cursor->at = name.at;
    return true;
}

static bool read_date_and_time(struct cursor *cursor, struct timestamp *timestamp)
{
    struct date date;
    int64_t time_of_day_us;
    int64_t offset_us = 0;
    if (!read_date(cursor, &date) || !date_exists(date) ||
        !(read_mark(cursor, ':') || read_mark(cursor, 'T') || read_mark(cursor, ' ')) ||
        !read_time_of_day(cursor, &time_of_day_us))
        return false;
    timestamp->has_zone = read_zone(cursor, &offset_us);
    timestamp->time_us = days_since_1970(date) * RATION_DAY + time_of_day_us - offset_us;
    return timestamp->time_us >= 0;
}

/* 1.7092836001e+09, after its first digit. */
static bool read_scientific_time(struct cursor *cursor, int64_t first, struct timestamp *timestamp)
{
    int64_t weight_us = 1000000000 * RATION_SECOND;
    *timestamp = (struct timestamp){.time_us = first * weight_us};
    if (!read_mark(cursor, '.'))
        return false;
    while (at_digit(cursor))
        timestamp->time_us += (weight_us /= 10) * (*cursor->at++ - '0');
    return read_mark(cursor, 'e') && read_mark(cursor, '+') && read_mark(cursor, '0') &&
           read_mark(cursor, '9');
}

/* Ten digits of seconds reach from 2001 to 2286, so the number of digits tells the unit. */
static bool read_unix_time(struct cursor *cursor, struct timestamp *timestamp)
{
    const char *start = cursor->at;
    int64_t time_us = 0;
    for (; at_digit(cursor); cursor->at++)
        if (cursor->at - start < 16)
            time_us = time_us * 10 + (*cursor->at - '0');
    ptrdiff_t digits = cursor->at - start;
    if (digits == 1)
        return read_scientific_time(cursor, time_us, timestamp);
    int64_t fraction = read_fraction(cursor, '.');
    if (digits == 9 || digits == 10)
        time_us = time_us * RATION_SECOND + fraction;
    else if (digits == 13)
        time_us = time_us * RATION_MILLISECOND + fraction / 1000;
    else if (digits != 16 && digits != 19)
        return false;
    *timestamp = (struct timestamp){.time_us = time_us};
    return true;
}

size_t timestamp_read(struct text text, struct timestamp *timestamp)
{
    struct cursor cursor = {text.at, text_end(text)};
    if (read_date_and_time(&cursor, timestamp))
        return (size_t)(cursor.at - text.at);
    cursor.at = text.at;
    return read_unix_time(&cursor, timestamp) ? (size_t)(cursor.at - text.at) : 0;
}
