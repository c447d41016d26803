/* Windows that close with the calendar. */
#include "contract/requests.h"

#include <time.h>

/* A time in UTC, such as "2027-02-28 12:00", counted from the start of the test. */
static int64_t time_of(const char *text)
{
    struct tm date = {0};
    assert_non_null(strptime(text, "%Y-%m-%d %H:%M", &date));
    return timegm(&date) * S - ORIGIN_US;
}

static void a_quota_closes_when_its_period_ends(void **unused)
{
    (void)unused;
    static const struct {
        const char *rule, *close;
    } cases[] = {
        {"1/minute calendar", "2027-01-15 08:21"},
        {"1/hour calendar", "2027-01-15 09:00"},
        {"1/day calendar", "2027-01-16 00:00"},
        {"1/week calendar", "2027-01-18 00:00"},
        {"1/month calendar", "2027-02-01 00:00"},
        {"1/year calendar", "2028-01-01 00:00"},
        {"1/hour calendar tz=+05:30", "2027-01-15 08:30"},
        {"1/day calendar tz=+05:30", "2027-01-15 18:30"},
        {"1/day calendar tz=-09:00", "2027-01-15 09:00"},
        {"1/month calendar tz=+14:00", "2027-01-31 10:00"},
        {"1/week calendar from=2024-01-07", "2027-01-17 00:00"},
        {"1/month calendar from=2024-03-15", "2027-02-15 00:00"},
        {"1/month calendar from=2024-03-15 tz=-09:00", "2027-01-15 09:00"},
        {"1/year calendar from=2024-02-29", "2027-02-28 00:00"},
    };
    at(20 * RATION_MINUTE + 250 * MS);
    assert_accepted(take("k", "1/second calendar", 1), 1, 0, 750 * MS);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *rule = cases[i].rule;
        assert_accepted(take(rule, rule, 1), 1, 0, time_of(cases[i].close) - now());
        assert_refused(take(rule, rule, 1), 1, 0, time_of(cases[i].close) - now());
    }
}

/* The cases are in order of time, as the clock cannot go back. */
static void a_quota_follows_the_clocks_of_its_zone(void **unused)
{
    (void)unused;
    static const struct {
        const char *period, *zone, *start, *close;
    } cases[] = {
        {"hour", "Asia/Kathmandu", "2027-02-01 00:15", "2027-02-01 01:15"},
        {"month", "America/Los_Angeles", "2027-03-01 08:00", "2027-04-01 07:00"},
        /* A midnight that comes twice, after 23:59 and after 00:59, starts one day of 25 hours. */
        {"day", "America/Havana", "2027-11-07 04:00", "2027-11-08 05:00"},
        {"day", "America/Los_Angeles", "2028-03-12 08:00", "2028-03-13 07:00"}, /* 23 hours */
        /* The clock goes from 02:00 back to 01:30, and later from 02:00 on to 02:30. */
        {"hour", "Australia/Lord_Howe", "2028-04-01 14:00", "2028-04-01 15:30"},
        {"hour", "Australia/Lord_Howe", "2028-09-30 15:30", "2028-09-30 16:00"},
        {"day", "America/Los_Angeles", "2028-11-05 07:00", "2028-11-06 08:00"}, /* 25 hours */
        /* It goes from 23:59 to 01:00, so the day that has no midnight starts with the jump. */
        {"day", "America/Santiago", "2029-09-01 04:00", "2029-09-02 04:00"},
        {"day", "America/Santiago", "2029-09-02 04:00", "2029-09-03 03:00"},
        /* The hour from 01:00 comes twice, and each is a period. */
        {"hour", "America/Los_Angeles", "2029-11-04 08:00", "2029-11-04 09:00"},
        {"hour", "America/Los_Angeles", "2029-11-04 09:00", "2029-11-04 10:00"},
        /* No zone file lists a year this late. */
        {"week", "Europe/Berlin", "2060-03-21 23:00", "2060-03-28 22:00"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *rule = text_of("2/%s calendar tz=%s", cases[i].period, cases[i].zone);
        int64_t close_us = time_of(cases[i].close);
        at(time_of(cases[i].start));
        assert_accepted(take(rule, rule, 2), 2, 0, close_us - now());
        at(close_us - MS);
        assert_refused(take(rule, rule, 1), 2, 0, MS);
        at(close_us);
        assert_accepted(peek(rule, rule, 1), 0, 2, 0);
    }
}

static void quotas_of_two_zones_in_one_take_keep_their_own_closes(void **unused)
{
    (void)unused;
    ask(request_for("k", "5/day calendar tz=Asia/Tokyo, 5/day calendar tz=Europe/London"));
    ration_request *swapped =
        request_for("k", "5/day calendar tz=Europe/London, 5/day calendar tz=Asia/Tokyo");
    ask(swapped);
    assert_accepted(swapped->each[0], 2, 3, 16 * RATION_HOUR);
    assert_accepted(swapped->each[1], 2, 3, 7 * RATION_HOUR);
}

static void a_quota_is_back_at_exactly_midnight(void **unused)
{
    (void)unused;
    at(time_of("2027-01-16 00:00") - MS);
    assert_accepted(take("k", "5/day calendar", 5), 5, 0, MS);
    assert_refused(take("k", "5/day calendar", 1), 5, 0, MS);
    at(time_of("2027-01-16 00:00"));
    assert_accepted(take("k", "5/day calendar", 1), 1, 4, RATION_DAY);
}

static void a_billing_date_falls_on_a_short_months_last_day(void **unused)
{
    (void)unused;
    const char *closes[] = {"2027-01-31", "2027-02-28", "2027-03-31", "2027-04-30", "2027-05-31",
                            "2027-06-30", "2027-07-31", "2027-08-31", "2027-09-30", "2027-10-31",
                            "2027-11-30", "2027-12-31", "2028-01-31", "2028-02-29", "2028-03-31"};
    for (size_t i = 0; i < sizeof closes / sizeof *closes; i++) {
        int64_t close_us = time_of(text_of("%s 00:00", closes[i]));
        assert_accepted(take("k", "9/month calendar from=2024-01-31", 9), 9, 0, close_us - now());
        at(close_us);
    }
}

static void a_quota_counts_apart_from_other_windows(void **unused)
{
    (void)unused;
    take("k", "5/day", 4);
    assert_accepted(take("k", "5/day calendar", 2), 2, 3, 16 * RATION_HOUR);
    assert_accepted(peek("k", "5/day", 1), 4, 1, RATION_DAY);
    clear("k");
    assert_int_equal(peek("k", "5/day calendar", 1).used, 0);
}

static void a_quota_counts_exactly_up_to_ten_to_the_fifteenth(void **unused)
{
    (void)unused;
    const char *rule = "1000000000000000/day calendar";
    const int64_t all = RATION_MAX_QUOTA;
    assert_accepted(take("k", rule, all - 1), all - 1, 1, 16 * RATION_HOUR);
    assert_refused(take("k", rule, 2), all - 1, 1, 16 * RATION_HOUR);
    assert_accepted(take("k", rule, 1), all, 0, 16 * RATION_HOUR);
    assert_accepted(ask(forced(request_for("k", rule))), all, 0, 16 * RATION_HOUR);
    assert_true(give_back("k", rule, all - 3));
    assert_int_equal(peek("k", rule, 1).used, 3);
}

static void a_receipt_does_not_refund_the_next_day(void **unused)
{
    (void)unused;
    ration_request *request = request_for("k", "5/day calendar");
    ask(request);
    at(16 * RATION_HOUR);
    take("k", "5/day calendar", 5);
    assert_false(refund(request));
}

static void a_waiter_passes_when_the_period_ends(void **unused)
{
    (void)unused;
    at(45 * S);
    take("k", "1/minute calendar", 1);
    assert_int_equal(wait_for("k", "1/minute calendar", RATION_MINUTE).waited_us, 15 * S);
}

int test_calendar(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_quota_closes_when_its_period_ends),
        CASE(a_quota_follows_the_clocks_of_its_zone),
        CASE(quotas_of_two_zones_in_one_take_keep_their_own_closes),
        CASE(a_quota_is_back_at_exactly_midnight),
        CASE(a_billing_date_falls_on_a_short_months_last_day),
        CASE(a_quota_counts_apart_from_other_windows),
        CASE(a_quota_counts_exactly_up_to_ten_to_the_fifteenth),
        CASE(a_receipt_does_not_refund_the_next_day),
        CASE(a_waiter_passes_when_the_period_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
