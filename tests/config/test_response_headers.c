#include "fixture.h"

#include <time.h>

static int64_t clock_us;
static ration_store *store;
static char fields[4096];

static int64_t read_clock(void *context)
{
    (void)context;
    return clock_us;
}

static void begin(const char *policies)
{
    assert_ok(try_parse(policies));
    ration_close(store);
    clock_us = 0;
    assert_ok(ration_open("memory:", &(ration_options){.now_us = read_clock}, &store, &test_error));
}

static void add(void *context, const char *name, const char *value)
{
    (void)context;
    size_t len = strlen(fields);
    snprintf(fields + len, sizeof fields - len, "%s: %s\n", name, value);
}

static const char *fields_of(ration_headers style, const ration_request *requests, size_t count,
                             ration_result result)
{
    fields[0] = '\0';
    ration_response_headers(style, requests, count, &result, add, NULL);
    return fields;
}

static const char *visit(ration_headers style, const char *headers)
{
    ration_result result;
    assert_ok(TRY_MATCH(.target = "/", .headers = headers));
    assert_ok(ration_take_all(store, match->requests, match->count, &result, NULL, &test_error));
    return fields_of(style, match->requests, match->count, result);
}

#define IETF RATION_HEADERS_IETF_11
#define ALL "[policy api]\nmatch = /*\n"

static void each_style_has_its_fields(void **state)
{
    (void)state;
    begin(ALL "limits = 3/min\n");
    assert_string_equal(visit(IETF, NULL),
                        "RateLimit: \"api\";r=2;t=60\nRateLimit-Policy: \"api\";q=3;w=60\n");
    clock_us = 1500000;
    assert_string_equal(visit(RATION_HEADERS_IETF_12, NULL),
                        "RateLimit: \"api\";a=1;w=59\nRateLimit-Policy: \"api\";q=3;w=60\n");
    static const char start[] =
        "X-RateLimit-Limit: 3\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: ";
    time_t before = time(NULL);
    assert_memory_equal(visit(RATION_HEADERS_X_RATELIMIT, NULL), start, strlen(start));
    assert_in_range(strtoll(fields + strlen(start), NULL, 10), before + 59, time(NULL) + 61);
    assert_string_equal(visit(RATION_HEADERS_NONE, NULL), "Retry-After: 59\n");
    assert_string_equal(
        visit(IETF, NULL),
        "Retry-After: 59\nRateLimit: \"api\";r=0;t=59\nRateLimit-Policy: \"api\";q=3;w=60\n");
}

static void the_time_is_that_until_more_is_available(void **state)
{
    (void)state;
    static const char *const rules[][2] = {{"6/min sliding", "r=3;t=55\n"},
                                           {"6/min bucket", "r=3;t=5\n"}};
    for (size_t i = 0; i < COUNT(rules); i++) {
        begin(text_of(ALL "limits = %s\n", rules[i][0]));
        visit(IETF, NULL);
        clock_us = 5 * RATION_SECOND;
        visit(IETF, NULL);
        assert_non_null(strstr(visit(IETF, NULL), rules[i][1]));
    }
}

static void a_quota_says_what_its_rule_allows(void **state)
{
    (void)state;
    static const char *const quotas[][2] = {
        {"10/100ms", "q=100;w=1"},
        {"10/300ms", "q=33;w=1"},
        {"5/1500ms", "q=6;w=2"},
        {"50/s bucket burst=100", "q=50;w=1"},
        {"1000/day calendar", "q=1000;w=86400"},
        {"1000/month calendar", "q=1000"},
        {"3 concurrent", "q=3;qu=\"concurrent-requests\""},
        {"900 tokens/min", "q=900;w=60;ration-unit=\"tokens\""},
        {"1000000000000000 bytes/1ms", "q=999999999999999;w=1;ration-unit=\"bytes\""},
    };
    for (size_t i = 0; i < COUNT(quotas); i++) {
        ration_limit limit = {"k", 1, .rule = *rule_of(quotas[i][0])};
        ration_request request = {.limits = &limit, .limit_count = 1};
        assert_string_equal(
            fields_of(IETF, &request, 1, (ration_result){.accepted = true, .limit = 1}),
            text_of("RateLimit: \"default\";r=0;t=0\nRateLimit-Policy: \"default\";%s\n",
                    quotas[i][1]));
    }
}

static void every_quota_is_listed_once_and_the_tightest_is_reported(void **state)
{
    (void)state;
    begin("[policy site]\nmatch = /*\nlimits = 100/min\n[policy trial]\nmatch = /*\nlimits = "
          "1/h\nshadow = on\n" ALL "limits = 9/s, 5/h\nkey = header:K\n");
    assert_string_equal(
        visit(IETF, "K: a\nK: b"),
        "RateLimit: \"api-2\";r=4;t=3600\n"
        "RateLimit-Policy: \"site\";q=100;w=60, \"api-1\";q=9;w=1, \"api-2\";q=5;w=3600\n");
}

static void a_long_list_of_quotas_fits_a_gateway_and_has_the_one_reported(void **state)
{
    (void)state;
    char *text = repeated("", "[policy %064zu]\nmatch = /*\nlimits = 9/s, 9/min, 9/h, 9/d\n", 31,
                          ALL "limits = 2/h\n");
    begin(text);
    assert_non_null(strstr(visit(IETF, NULL), ", \"api\";q=2;w=3600\n"));
    assert_in_range(strlen(fields), 800, 1200);
    free(text);
}

static void a_block_gives_its_own_time(void **state)
{
    (void)state;
    begin(ALL "limits = 1/min\npenalty = 1h\n");
    visit(IETF, NULL);
    assert_string_equal(
        visit(IETF, NULL),
        "Retry-After: 3600\nRateLimit: \"api\";r=0;t=3600\nRateLimit-Policy: \"api\";q=1;w=60\n");
}

static void there_are_no_figures_where_none_would_be_true(void **state)
{
    (void)state;
    begin(ALL "limits = 1/min\nshadow = true\n");
    visit(IETF, NULL);
    assert_string_equal(visit(IETF, NULL), "");
    begin(API "tier.free = unlimited\ntier.banned = deny\n");
    assert_string_equal(visit(IETF, NULL), "");
    static const char *const tiers[][2] = {{"free", ""}, {"banned", "Retry-After: 86400\n"}};
    ration_request request = ration_policy_request(NULL, "k", 1);
    for (size_t i = 0; i < COUNT(tiers); i++) {
        ration_result result;
        assert_ok(
            ration_policy_tier(policy_named("api"), tiers[i][0], &request.policy, &test_error));
        assert_ok(ration_take_all(store, &request, 1, &result, NULL, &test_error));
        assert_string_equal(fields_of(IETF, &request, 1, result), tiers[i][1]);
    }
    request.policy = policy_named("api");
    ration_result degraded = {.degraded = true, .limit = 5, .retry_after_us = RATION_SECOND};
    assert_string_equal(fields_of(IETF, &request, 1, degraded), "Retry-After: 1\n");
}

static void a_client_that_paces_itself_gets_all_of_a_period_under_a_second(void **state)
{
    (void)state;
    static const char *const rules[] = {"10/100ms", "10/100ms sliding", "10/100ms bucket"};
    for (size_t i = 0; i < COUNT(rules); i++) {
        begin(text_of(ALL "limits = %s\n", rules[i]));
        int passed = 0;
        for (; clock_us < 10 * RATION_SECOND; passed++) {
            assert_null(strstr(visit(IETF, NULL), "Retry-After"));
            char *rest;
            int64_t remaining = strtoll(strstr(fields, ";r=") + 3, &rest, 10);
            clock_us += strtoll(rest + 3, NULL, 10) * RATION_SECOND / remaining;
        }
        assert_in_range(passed, 890, 1000);
    }
    begin(ALL "limits = 10/100ms, 20/min\n");
    assert_non_null(strstr(visit(IETF, NULL), "\"api-1\";r=20;t=1\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_style_has_its_fields),
        TEST(the_time_is_that_until_more_is_available),
        TEST(a_quota_says_what_its_rule_allows),
        TEST(every_quota_is_listed_once_and_the_tightest_is_reported),
        TEST(a_long_list_of_quotas_fits_a_gateway_and_has_the_one_reported),
        TEST(a_block_gives_its_own_time),
        TEST(there_are_no_figures_where_none_would_be_true),
        TEST(a_client_that_paces_itself_gets_all_of_a_period_under_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
