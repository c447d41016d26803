#include "rule/rule.h"

#include "base/scan.h"
#include "rule/zone.h"

#define MAX_UTC_OFFSET_MIN (24 * 60 - 1)

static ration_status unit_check(const ration_rule *rule, ration_error *error)
{
    static const char zeroes[RATION_UNIT_SIZE];
    const char *unit = rule->unit;
    size_t len = strnlen(unit, RATION_UNIT_SIZE - 1);
    if (memcmp(unit + len, zeroes, RATION_UNIT_SIZE - len) != 0)
        return fail(error, RATION_INVALID, "a unit's name has at most %d letters, and then zeroes",
                    RATION_UNIT_SIZE - 1);
    if (len == 0)
        return RATION_OK;
    if (!is_letter(*unit) || strspn(unit, "abcdefghijklmnopqrstuvwxyz0123456789_") != len)
        return fail(error, RATION_INVALID,
                    "the unit \"%s\" must start with a letter, and have only a-z, 0-9 and _",
                    SHOWN(unit));
    if (rule_kind(rule) == KIND_LEASE)
        return fail(error, RATION_INVALID, "a lease has no unit; write 3 concurrent, for example");
    return RATION_OK;
}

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

static ration_status calendar_check(const ration_rule *rule, ration_error *error)
{
    if (calendar_period_name(rule->period_us) == NULL)
        return fail(error, RATION_INVALID, CALENDAR_PERIODS);
    const ration_calendar *calendar = &rule->calendar;
    if (calendar->utc_offset_min < -MAX_UTC_OFFSET_MIN ||
        calendar->utc_offset_min > MAX_UTC_OFFSET_MIN)
        return fail(error, RATION_INVALID, "the offset from UTC must be less than a day");
    TRY(count_check("calendar's from_day", calendar->from_day, 0, UINT16_MAX, error));
    if (calendar->from_day != 0 && rule->period_us < RATION_WEEK)
        return fail(error, RATION_INVALID,
                    "from= says when a week, month or year starts; leave it out");
    if (calendar->zone == NULL)
        return RATION_OK;
    if (calendar->utc_offset_min != 0)
        return fail(error, RATION_INVALID, "a calendar has a zone or an offset from UTC, not both");
    return zone_load(calendar->zone, &(const char *){0}, error);
}

ration_status rule_check_extras(const ration_rule *rule, ration_error *error)
{
    if ((unsigned)rule->algorithm >= ALGORITHM_ROWS)
        return fail(error, RATION_INVALID, "there is no algorithm %u", (unsigned)rule->algorithm);
    TRY(unit_check(rule, error));
    if ((rule->flags & ~RATION_COUNTER) != 0)
        return fail(error, RATION_INVALID, "a rule has no flag but RATION_COUNTER");
    if (rule->flags != 0 && (!rule_is_counter(rule) || rule_has_unit(rule)))
        return fail(error, RATION_INVALID,
                    "only a fixed or renewable window without a unit can be a counter");
    if (rule->algorithm == RATION_CALENDAR)
        return calendar_check(rule, error);
    if (calendar_bits(&rule->calendar) != 0)
        return fail(error, RATION_INVALID, "only a RATION_CALENDAR rule has a calendar");
    return RATION_OK;
}
