#include "base/page.h"
#include "rule/rule.h"
#include "rule/zone.h"

#include <stdlib.h>
#include <time.h>

static void put_calendar(struct page *page, ration_calendar calendar)
{
    int offset_min = abs(calendar.utc_offset_min % (24 * 60));
    if (calendar.zone != NULL)
        page_printf(page, " tz=%.*s", MAX_ZONE_NAME_LEN, calendar.zone);
    else if (offset_min != 0)
        page_printf(page, " tz=%c%02d:%02d", calendar.utc_offset_min < 0 ? '-' : '+',
                    offset_min / 60, offset_min % 60);
    time_t from_s = calendar.from_day * (RATION_DAY / RATION_SECOND);
    struct tm day;
    if (from_s != 0 && gmtime_r(&from_s, &day) != NULL)
        page_printf(page, " from=%d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

/* The rule may be invalid: messages show such rules too. */
char *ration_rule_format(const ration_rule *rule, char text[RATION_TEXT_SIZE])
{
    struct page page = {.text = text, .size = RATION_TEXT_SIZE};
    const char *period = ration_duration_format(rule->period_us, (char[RATION_TEXT_SIZE]){0});
    if (rule->algorithm == RATION_CONCURRENT)
        return page_printf(&page, "%" PRId64 " concurrent lease=%s", rule->limit, period);
    period += period[0] == '1' && !is_digit(period[1]);
    const char *calendar_period =
        rule->algorithm == RATION_CALENDAR ? calendar_period_name(rule->period_us) : NULL;
    const char *algorithm =
        (size_t)rule->algorithm < ALGORITHM_ROWS ? algorithms[rule->algorithm].written : "?";
    page_printf(&page, "%" PRId64 "%s%.15s/%s%s%s", rule->limit, rule_has_unit(rule) ? " " : "",
                rule->unit, calendar_period != NULL ? calendar_period : period,
                *algorithm != '\0' ? " " : "", algorithm);
    if (calendar_period != NULL)
        put_calendar(&page, rule->calendar);
    else if (rule_is_counter(rule))
        page_put(&page, " counter");
    else if (rule->burst != 0)
        page_printf(&page, " burst=%" PRId64, rule->burst);
    return page_end(&page);
}
