#include "algorithm/calendar.h"

#include "base/numbers.h"
#include "rule/zone.h"

#include <time.h>

#define DAY_S (RATION_DAY / RATION_SECOND)
#define FIRST_MONDAY 4 /* 1970-01-05 */

static int64_t multiple_above(int64_t value, int64_t step)
{
    return value - (value % step + step) % step + step;
}

static struct tm date_of(time_t time_s)
{
    struct tm date;
    return *gmtime_r(&time_s, &date);
}

/* That day of the month, or its last if the month is too short. `month` may be over 11. */
static int64_t day_start_s(int year, int month, int day)
{
    struct tm wanted = {.tm_year = year, .tm_mon = month, .tm_mday = day};
    struct tm last = {.tm_year = year, .tm_mon = month + 1, .tm_mday = 0};
    return least(timegm(&wanted), timegm(&last));
}

/* Both times are readings of the rule's own clock. */
static int64_t next_local_start_s(const ration_rule *rule, int64_t local_s)
{
    int64_t from_s = rule->calendar.from_day * DAY_S;
    if (rule->period_us <= RATION_WEEK) {
        int64_t origin_s = from_s != 0 ? from_s : FIRST_MONDAY * DAY_S;
        return origin_s + multiple_above(local_s - origin_s, rule->period_us / RATION_SECOND);
    }
    struct tm from = date_of(from_s);
    struct tm today = date_of(local_s);
    bool monthly = rule->period_us == RATION_MONTH;
    int month = monthly ? today.tm_mon : from.tm_mon;
    int64_t start_s = day_start_s(today.tm_year, month, from.tm_mday);
    return start_s > local_s ? start_s
                             : day_start_s(today.tm_year, month + (monthly ? 1 : 12), from.tm_mday);
}

int64_t calendar_next_start_us(const ration_rule *rule, int64_t unix_us)
{
    const ration_calendar *calendar = &rule->calendar;
    int64_t unix_s = multiple_above(unix_us, RATION_SECOND) / RATION_SECOND - 1;
    struct zone_span span = zone_span_at(calendar, unix_s);
    int64_t local_s = unix_s + span.offset_s;

    /* A clock that is put back repeats hours, each of which is a period. It repeats no day: one
     * that has begun goes on, even if the clock has returned to the evening before. */
    bool repeats = rule->period_us < RATION_DAY;
    if (!repeats && unix_s - span.from_s < DAY_S)
        local_s = most(local_s, span.from_s - 1 + zone_span_at(calendar, span.from_s - 1).offset_s);

    int64_t start_s = next_local_start_s(rule, local_s);
    while (start_s - span.offset_s >= span.until_s) {
        span = zone_span_at(calendar, span.until_s);
        if (repeats)
            start_s = least(start_s, next_local_start_s(rule, span.from_s - 1 + span.offset_s));
    }
    /* If the clock jumps over the start, the period starts with the jump. */
    return most(start_s - span.offset_s, span.from_s) * RATION_SECOND;
}
