/* The C library reads these files only for the zone in $TZ, which a library must not change.
 *
 * A file lists transitions, twice: with 32-bit times, which are skipped, and with 64-bit ones. It
 * ends in a line such as "PST8PDT,M3.2.0,M11.1.0", the rule for all the years after the list. */
#include "rule/zone_file.h"

#include "base/numbers.h"
#include "base/scan.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define HOUR_S INT64_C(3600)
#define DAY_S (24 * HOUR_S)
#define HEADER_SIZE 44
#define TYPE_SIZE 6

static bool add(struct transitions *transitions, int64_t at_s, int64_t offset_s)
{
    if (transitions->count == MAX_TRANSITIONS || offset_s < -DAY_S || offset_s > DAY_S)
        return false;
    if (transitions->count == 0 || at_s >= transitions->list[transitions->count - 1].at_s)
        transitions->list[transitions->count++] = (struct transition){at_s, offset_s};
    return true;
}

/* ---- The rule for later years ---------------------------------------------------------------- */

/* When summer time starts or ends. */
struct change {
    char form; /* 'M' for a weekday of a month, 'J' for a day from 1 to 365, or 0 for one from 0 */
    int64_t month, week, day;
    int64_t time_s; /* on the clock as it was before the change */
};

/* "PST", or "<-03>". */
static bool skip_abbreviation(const char **text)
{
    const char *start = *text;
    if (scan_mark(text, '<')) {
        *text += strcspn(*text, ">");
        return scan_mark(text, '>');
    }
    while (is_letter(**text))
        ++*text;
    return *text != start;
}

static bool scan_up_to(const char **text, int64_t max, int64_t *number)
{
    return scan_number(text, number) && *number <= max;
}

/* "2", "-1" or "2:45". */
static bool scan_time(const char **text, int64_t *time_s)
{
    int64_t sign = !scan_mark(text, '+') && scan_mark(text, '-') ? -1 : 1;
    int64_t unit_s = HOUR_S;
    *time_s = 0;
    do {
        int64_t number;
        if (!scan_up_to(text, 167, &number))
            return false;
        *time_s += sign * number * unit_s;
        unit_s /= 60;
    } while (scan_mark(text, ':'));
    return true;
}

static bool scan_change(const char **text, struct change *change)
{
    *change = (struct change){.time_s = 2 * HOUR_S};
    if (!scan_mark(text, ','))
        return false;
    if (**text == 'M' || **text == 'J')
        change->form = *(*text)++;
    if (change->form == 'M' && !(scan_up_to(text, 12, &change->month) && scan_mark(text, '.') &&
                                 scan_up_to(text, 5, &change->week) && scan_mark(text, '.')))
        return false;
    return scan_up_to(text, change->form == 'M' ? 6 : 365, &change->day) &&
           (!scan_mark(text, '/') || scan_time(text, &change->time_s));
}

/* The month and the day count from 1, and may overflow into the next. */
static int64_t day_number(int year, int64_t month, int64_t day)
{
    struct tm date = {.tm_year = year - 1900, .tm_mon = (int)month - 1, .tm_mday = (int)day};
    return timegm(&date) / DAY_S;
}

static int64_t day_of_change(const struct change *change, int year)
{
    if (change->form == 0)
        return day_number(year, 1, change->day + 1);
    if (change->form == 'J') /* which never counts 29 February */
        return change->day < 60 ? day_number(year, 1, change->day)
                                : day_number(year, 3, change->day - 59);
    /* The week that the day lies in, of which 5 is the month's last. Day 0 was a Thursday. */
    int64_t first = change->week == 5 ? day_number(year, change->month + 1, -6)
                                      : day_number(year, change->month, 7 * change->week - 6);
    return first + ((change->day - first - 4) % 7 + 7) % 7;
}

/* Lists the changes of one whole cycle after the last transition, and a margin around it. */
static bool add_cycle(struct transitions *transitions, const struct change changes[2],
                      const int64_t offsets_s[2])
{
    time_t last_s = most(transitions->list[transitions->count - 1].at_s, -400 * DAY_S);
    struct tm last;
    if (gmtime_r(&last_s, &last) == NULL || last.tm_year > 9999)
        return false;
    int first_year = last.tm_year + 1900;
    transitions->repeats_from_s = day_number(first_year + 2, 1, 1) * DAY_S + CYCLE_S;
    for (int year = first_year; year <= first_year + CYCLE_YEARS + 3; year++) {
        int64_t at_s[2];
        for (size_t i = 0; i < 2; i++)
            at_s[i] = day_of_change(&changes[i], year) * DAY_S + changes[i].time_s - offsets_s[i];
        bool ends_first = at_s[1] < at_s[0]; /* as it does in the south */
        if (!add(transitions, at_s[ends_first], offsets_s[!ends_first]) ||
            !add(transitions, at_s[!ends_first], offsets_s[ends_first]))
            return false;
    }
    return true;
}

/* Without summer time there is nothing to add: the last transition's offset stays. */
static bool add_later_years(struct transitions *transitions, const char *text)
{
    int64_t standard_s; /* west of UTC, as is the next */
    if (*text == '\0')
        return true;
    if (!skip_abbreviation(&text) || !scan_time(&text, &standard_s))
        return false;
    if (*text == '\0')
        return true;
    int64_t summer_s = standard_s - HOUR_S;
    struct change changes[2];
    return skip_abbreviation(&text) && (*text == ',' || scan_time(&text, &summer_s)) &&
           scan_change(&text, &changes[0]) && scan_change(&text, &changes[1]) && *text == '\0' &&
           add_cycle(transitions, changes, (int64_t[]){-standard_s, -summer_s});
}

/* ---- The list -------------------------------------------------------------------------------- */

static uint64_t big_endian(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

enum { UTC_MARKS, STANDARD_MARKS, LEAP_SECONDS, TIMES, TYPES, LETTERS, COUNTS };

/* Returns the size of the section with its header, or 0 if it is damaged. So is one that counts
 * leap seconds, as Unix time does not. */
static size_t read_header(const uint8_t *bytes, size_t len, size_t time_size,
                          uint64_t counts[COUNTS])
{
    if (len < HEADER_SIZE || memcmp(bytes, "TZif", 4) != 0)
        return 0;
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = big_endian(bytes + 20 + 4 * i, 4);
    uint64_t size = HEADER_SIZE + counts[TIMES] * (time_size + 1) + counts[TYPES] * TYPE_SIZE +
                    counts[LETTERS] + counts[STANDARD_MARKS] + counts[UTC_MARKS];
    return counts[LEAP_SECONDS] == 0 && counts[TYPES] > 0 && size < len ? size : 0;
}

bool zone_file_read(const uint8_t *bytes, size_t len, struct transitions *transitions)
{
    uint64_t counts[COUNTS];
    size_t skipped = read_header(bytes, len, 4, counts);
    size_t size = skipped > 0 ? read_header(bytes + skipped, len - skipped, 8, counts) : 0;
    if (size == 0)
        return false;
    const uint8_t *times = bytes + skipped + HEADER_SIZE;
    const uint8_t *type_numbers = times + 8 * counts[TIMES];
    const uint8_t *types = type_numbers + counts[TIMES];

    transitions->count = 0;
    transitions->repeats_from_s = FOREVER_S;
    if (!add(transitions, -FOREVER_S, (int32_t)big_endian(types, 4)))
        return false;
    for (size_t i = 0; i < counts[TIMES]; i++) {
        size_t type = type_numbers[i];
        int64_t at_s = (int64_t)big_endian(times + 8 * i, 8);
        if (type >= counts[TYPES] || at_s > FOREVER_S ||
            !add(transitions, at_s, (int32_t)big_endian(types + TYPE_SIZE * type, 4)))
            return false;
    }

    /* The rule stands between two line feeds. */
    size_t rule_at = skipped + size + 1;
    char rule[128];
    if (rule_at >= len || len - rule_at > sizeof rule || bytes[len - 1] != '\n')
        return false;
    snprintf(rule, len - rule_at, "%.*s", (int)(len - rule_at - 1), (const char *)bytes + rule_at);
    return add_later_years(transitions, rule);
}
