#include "fixture.h"

#include "http/http.h"

/* Sunday, 9 September 2029, 08:00:00 UTC. */
#define NOW_S INT64_C(1883635200)

struct response {
    int status;
    const char *headers;
    int64_t pause_ms;
};

static void assert_pauses(const struct response *responses, size_t count)
{
    for (const struct response *response = responses; response < responses + count; response++) {
        ration_header headers[8];
        size_t header_count = split_headers(response->headers, headers, COUNT(headers));
        int64_t pause_us =
            http_pause_us(response->status, headers, header_count, NOW_S * RATION_SECOND);
        if (pause_us != response->pause_ms * RATION_MILLISECOND)
            fail_test("%d with %s pauses for %lld us", response->status, response->headers,
                      (long long)pause_us);
    }
}

static void retry_after_is_read_in_seconds_or_as_a_date(void **state)
{
    (void)state;
    static const struct response responses[] = {
        {429, "Retry-After: 30", 30000},
        {503, "retry-after:  1.5 ", 1500},
        {429, "Retry-After: 1\nretry-after-ms: 250", 250},
        {429, "Retry-After: Sun, 09 Sep 2029 08:01:00 GMT", 60000},
        {429, "Retry-After: Sunday, 09-Sep-29 08:01:00 GMT", 60000},
        {429, "Retry-After: Sun Sep  9 08:01:00 2029", 60000},
        {429, "Retry-After: Sun, 09 Sep 2029 07:00:05 GMT\nDate: Sun, 09 Sep 2029 07:00:00 GMT",
         5000},
        {429, "Retry-After: Sun, 09 Sep 2029 07:00:00 GMT", 0},
        {429, "Retry-After: 2\nRateLimit: \"a\";r=0;t=50", 2000},
        {429, "Retry-After: soon\nRateLimit: \"a\";r=0;t=50", 50000},
        {202, "Retry-After: 30", 0},
        {429, "", 0},
    };
    assert_pauses(responses, COUNT(responses));
}

static void rate_limit_fields_pause_only_when_nothing_is_left(void **state)
{
    (void)state;
    static const struct response responses[] = {
        {200, "RateLimit: \"a\";r=0;t=50", 50000},
        {200, "RateLimit: \"a\";r=1;t=50", 0},
        {200, "RateLimit: \"a\";t=5;r=0, \"b\";r=9;t=60, \"c\";a=0;w=7", 7000},
        {200, "RateLimit: \"a;r=0;t=9,\";r=3;t=50, \"b\";r=0", 0},
        {200, "RateLimit: limit=10, reset=5, remaining=0", 5000},
        {200, "RateLimit-Remaining: 0\nRateLimit-Reset: 8", 8000},
        {200, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1883635290", 90000},
        {403, "x-rate-limit-remaining: 0\nx-rate-limit-reset: 1883635200500", 500},
        {200, "X-RateLimit-Remaining: 4\nX-RateLimit-Reset: 1883635290", 0},
        {200, "X-RateLimit-Remaining: 0.0\nX-RateLimit-Reset-After: 0.25", 250},
        {200,
         "x-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 6m0s\n"
         "x-ratelimit-remaining-requests: 5\nx-ratelimit-reset-requests: 1h",
         360000},
        {200, "a-ratelimit-b-remaining: 0\na-ratelimit-b-reset: 2029-09-09T10:00:09+02:00", 9000},
        {200, "X-RateLimit-Reset: 8", 0},
        {429, "X-RateLimit-Reset: 8", 8000},
    };
    assert_pauses(responses, COUNT(responses));
}

static void no_answer_pauses_for_more_than_a_day(void **state)
{
    (void)state;
    static const struct response responses[] = {
        {429, "Retry-After: 99999999999999999999999", 86400000},
        {429, "Retry-After: Fri, 31 Dec 9999 23:59:59 GMT", 86400000},
        {429, "X-RateLimit-Reset: 99999999999999999999999", 86400000},
        {429, "Retry-After: -5", 0},
    };
    assert_pauses(responses, COUNT(responses));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(retry_after_is_read_in_seconds_or_as_a_date),
        TEST(rate_limit_fields_pause_only_when_nothing_is_left),
        TEST(no_answer_pauses_for_more_than_a_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
