/* Time zones, compared with what the C library makes of the same data. */
#include "algorithm/calendar.h"
#include "rule/zone.h"
#include "rule/zone_file.h"
#include "support/check.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIRECTORY "/usr/share/zoneinfo/"
#define DAY_S INT64_C(86400)
#define YEAR_S (CYCLE_S / CYCLE_YEARS)

static int64_t libc_offset_s(time_t unix_s)
{
    struct tm date;
    return localtime_r(&unix_s, &date)->tm_gmtoff;
}

static void set_libc_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static int64_t next_start_s(const ration_rule *rule, int64_t unix_s)
{
    return calendar_next_start_us(rule, unix_s * RATION_SECOND) / RATION_SECOND;
}

static int64_t libc_day(int64_t unix_s)
{
    return (unix_s + libc_offset_s(unix_s)) / DAY_S;
}

/* Each day around the time ends when the clock first shows a later date, wherever in it one asks.
 */
static void check_days_around(const ration_rule *rule, int64_t unix_s)
{
    int64_t start_s = next_start_s(rule, unix_s - 2 * DAY_S);
    while (start_s <= unix_s) {
        int64_t end_s = next_start_s(rule, start_s);
        int64_t day = libc_day(start_s);
        bool right = libc_day(end_s) > day && libc_day(end_s - 1) <= day &&
                     next_start_s(rule, end_s - 1) == end_s;
        for (int64_t near_s = unix_s - 1; near_s <= unix_s; near_s++)
            if (near_s >= start_s && near_s < end_s)
                right &= libc_day(near_s) <= day && next_start_s(rule, near_s) == end_s;
        if (!right)
            fail_test("%s: the day from %" PRId64 " does not end at %" PRId64, rule->calendar.zone,
                      start_s, end_s);
        start_s = end_s;
    }
}

/* Returns how many transitions there were in those years, counted from 1970. */
static int check_years(const ration_rule *rule, int64_t from_year, int64_t to_year)
{
    int transitions = 0;
    for (int64_t time_s = from_year * YEAR_S; time_s < to_year * YEAR_S;) {
        struct zone_span span = zone_span_at(&rule->calendar, time_s);
        assert_true(span.from_s <= time_s && time_s < span.until_s);
        int64_t last_s =
            span.until_s < time_s + 120 * DAY_S ? span.until_s - 1 : time_s + 120 * DAY_S - 1;
        if (span.offset_s != libc_offset_s(time_s) || span.offset_s != libc_offset_s(last_s))
            fail_test("%s: wrong offset from %" PRId64, rule->calendar.zone, time_s);
        if (span.from_s == time_s) {
            check_days_around(rule, time_s);
            transitions++;
        }
        time_s = last_s + 1;
    }
    return transitions;
}

static void every_zone_agrees_with_the_c_library(void **unused)
{
    (void)unused;
    FILE *table = fopen(DIRECTORY "zone1970.tab", "re");
    assert_non_null(table);
    int transitions = 0;
    char line[512];
    char name[64];
    while (fgets(line, sizeof line, table) != NULL) {
        if (*line == '#' || sscanf(line, "%*s %*s %63s", name) != 1)
            continue;
        ration_rule rule = *rule_of(text_of("1/day calendar tz=%s", name));
        set_libc_zone(name);
        transitions += check_years(&rule, 1, 75) + check_years(&rule, 465, 475);
    }
    fclose(table);
    assert_true(transitions > 10000);
}

/* Reads the zone from a directory of its own, and removes its file again. */
static ration_status parse_with_file(const char *name, const void *bytes, size_t len,
                                     ration_rule *rule)
{
    const char *path = text_of("%s/%s", scratch_directory(), name);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, len, file), len);
    fclose(file);
    setenv("TZDIR", scratch_directory(), 1);
    ration_status status =
        ration_rule_parse(text_of("1/day calendar tz=%s", name), rule, &test_error);
    unsetenv("TZDIR");
    remove(path);
    return status;
}

/* A file that lists no transition. */
static ration_status parse_with_later_years(const char *name, const char *later_years,
                                            ration_rule *rule)
{
    enum { SECTION = 44 + 6 };
    char bytes[256] = "TZif2";
    bytes[39] = 1; /* type of time */
    memcpy(bytes + SECTION, bytes, SECTION);
    int len = snprintf(bytes + 2 * SECTION, sizeof bytes - 2 * SECTION, "\n%s\n", later_years);
    return parse_with_file(name, bytes, 2 * SECTION + (size_t)len, rule);
}

static void each_form_of_a_rule_for_later_years_is_read(void **unused)
{
    (void)unused;
    const char *const forms[] = {"PST8PDT,M3.2.0,M11.1.0",
                                 "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
                                 "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
                                 "IST-1GMT0,M10.5.0,M3.5.0/1",
                                 "EET-2EEST,M3.4.4/50,M10.4.4/50",
                                 "NST3:30NDT,M4.1.0/0:01,M10.5.0/0:01",
                                 "<+0330>-3:30<+0430>,J79/24,J263/24",
                                 "AAA3BBB,J59,299/1:02:03"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        ration_rule rule;
        assert_ok(parse_with_later_years(text_of("Form%zu", i), forms[i], &rule));
        set_libc_zone(forms[i]);
        assert_int_equal(check_years(&rule, 1, 31) + check_years(&rule, 390, 410) +
                             check_years(&rule, 2000, 2010),
                         120);
    }
    ration_rule rule;
    assert_ok(parse_with_later_years("Summer", "EST5EDT,0/0,J365/25", &rule));
    set_libc_zone("EDT4");
    check_years(&rule, 1, 9);
}

static void a_damaged_file_is_an_error(void **unused)
{
    (void)unused;
    static uint8_t bytes[65536];
    static struct transitions transitions;
    FILE *file = fopen(DIRECTORY "Asia/Kathmandu", "re");
    assert_non_null(file);
    size_t len = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_true(zone_file_read(bytes, len, &transitions));
    for (size_t cut = 0; cut < len; cut++)
        assert_false(zone_file_read(bytes, cut, &transitions));
    ration_rule rule;
    assert_error(parse_with_file("Cut", bytes, len / 2, &rule), RATION_INVALID, "Cut is damaged");
    assert_error(parse_with_later_years("Odd", "PST8PDT,M13.2.0,M11.1.0", &rule), RATION_INVALID,
                 "Odd is damaged");
}

static void a_take_reads_no_file_once_the_zone_is_known(void **unused)
{
    (void)unused;
    ration_rule rule;
    assert_ok(parse_with_later_years("Gone", "PST8PDT,M3.2.0,M11.1.0", &rule));
    char own_copy[] = "Gone";
    rule.calendar.zone = own_copy;
    ration_store *store;
    ration_result result;
    assert_ok(ration_open("memory:", NULL, &store, &test_error));
    assert_ok(ration_take(store, "k", 1, &rule, 1, &result, &test_error));
    assert_true(result.accepted);

    rule.calendar.utc_offset_min = 60;
    assert_error(ration_take(store, "k", 1, &rule, 1, &result, &test_error), RATION_INVALID,
                 "not both");
    rule.calendar = (ration_calendar){.zone = "Never"};
    assert_error(ration_take(store, "k", 1, &rule, 1, &result, &test_error), RATION_INVALID,
                 "no time zone Never");
    rule.algorithm = RATION_FIXED;
    assert_error(ration_take(store, "k", 1, &rule, 1, &result, &test_error), RATION_INVALID,
                 "only a RATION_CALENDAR rule");
    ration_close(store);
}

enum { THREADS = 4, NAMES = 4 };
static const char *const names[NAMES] = {"Europe/Oslo", "Europe/Stockholm", "Europe/Copenhagen",
                                         "Europe/Amsterdam"};

static void *load_all(void *lasting_names)
{
    for (size_t i = 0; i < NAMES; i++)
        (void)zone_load(names[i], (const char **)lasting_names + i, NULL);
    return NULL;
}

static void threads_that_read_a_zone_at_once_get_the_same_one(void **unused)
{
    (void)unused;
    pthread_t threads[THREADS];
    const char *loaded[THREADS][NAMES] = {0};
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_all, loaded[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < NAMES; i++)
        assert_string_equal(loaded[0][i], names[i]);
    for (size_t i = 1; i < THREADS; i++)
        assert_memory_equal(loaded[i], loaded[0], sizeof *loaded);
}

int main(void)
{
    unsetenv("TZDIR");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_read_a_zone_at_once_get_the_same_one),
        cmocka_unit_test(every_zone_agrees_with_the_c_library),
        cmocka_unit_test(each_form_of_a_rule_for_later_years_is_read),
        cmocka_unit_test(a_damaged_file_is_an_error),
        cmocka_unit_test(a_take_reads_no_file_once_the_zone_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
