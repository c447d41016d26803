#include "algorithm/calendar.h"

#include "base/numbers.h"

#include <time.h>

#define FIRST_MONDAY 4 /* 1970-01-05 */

static int64_t multiple_above(int64_t value, int64_t step)
{
    return value - (value % step + step) % step + step;
}

static struct tm date_of(int64_t time_us)
{
    struct tm date;
    time_t seconds = (multiple_above(time_us, RATION_SECOND) - RATION_SECOND) / RATION_SECOND;
    return *gmtime_r(&seconds, &date);
}

/* That day of the month, or its last if the month is too short. `month` may be over 11. */
static int64_t day_start_us(int year, int month, int day)
{
    struct tm wanted = {.tm_year = year, .tm_mon = month, .tm_mday = day};
    struct tm last = {.tm_year = year, .tm_mon = month + 1, .tm_mday = 0};
    return least(timegm(&wanted), timegm(&last)) * RATION_SECOND;
}

/* Both times are in the rule's own zone. */
static int64_t next_local_start_us(const ration_rule *rule, int64_t local_us)
{
    int64_t from_us = rule->calendar.from_day * RATION_DAY;
    if (rule->period_us <= RATION_WEEK) {
        int64_t origin_us = from_us != 0 ? from_us : FIRST_MONDAY * RATION_DAY;
        return origin_us + multiple_above(local_us - origin_us, rule->period_us);
    }
    struct tm from = date_of(from_us);
    struct tm today = date_of(local_us);
    bool monthly = rule->period_us == RATION_MONTH;
    int month = monthly ? today.tm_mon : from.tm_mon;
    int64_t start_us = day_start_us(today.tm_year, month, from.tm_mday);
    return start_us > local_us
               ? start_us
               : day_start_us(today.tm_year, month + (monthly ? 1 : 12), from.tm_mday);
}

int64_t calendar_next_start_us(const ration_rule *rule, int64_t unix_us)
{
    int64_t offset_us = rule->calendar.utc_offset_min * RATION_MINUTE;
    return next_local_start_us(rule, unix_us + offset_us) - offset_us;
}
