/* Rules, durations, receipts and other people's text. */
#include "support/check.h"

#include <string.h>

#define S RATION_SECOND

static void rules_read_as_people_type_them(void **unused)
{
    (void)unused;
    const char *const cases[][2] = {
        {"100/min", "100/min"},
        {"100/minute", "100/min"},
        {"100 per minute", "100/min"},
        {"100r/m", "100/min"},
        {"100 requests per 2 hours", "100/2h"},
        {"5/1.5s", "5/1500ms"},
        {"1000/Hour", "1000/h"},
        {"2/500ms", "2/500ms"},
        {"1/30d", "1/30d"},
        {"1/week", "1/7d"},
        {" 10 / 15 m\tRENEW \r\n", "10/15min renew"},
        {"10\xc2\xa0/\xc2\xa0s", "10/s"},
        {"3/.5s", "3/500ms"},
        {"3/1h30m", "3/90min"},
        {"3/1h 30m", "3/90min"},
        {"3/s sliding window", "3/s sliding"},
        {"3/s Token Bucket", "3/s bucket"},
        {"2/1s sliding", "2/s sliding"},
        {"5/60s fixed", "5/min"},
        {"50/s bucket burst=100", "50/s bucket burst=100"},
        {"50/s burst = 100 bucket", "50/s bucket burst=100"},
        {"1/1.001ms", "1/1001us"},
        {"2147483647/2147483647s", "2147483647/2147483647s"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[RATION_TEXT_SIZE];
        assert_string_equal(ration_rule_format(rule_of(cases[i][0]), text), cases[i][1]);
        assert_memory_equal(rule_of(text), rule_of(cases[i][0]), sizeof(ration_rule));
    }
    const ration_rule *rule = rule_of("7/1.5s bucket burst=9");
    assert_true(rule->limit == 7 && rule->period_us == 1500000 &&
                rule->algorithm == RATION_BUCKET && rule->burst == 9);
}

static void a_bad_rule_gets_its_cause_and_a_fix(void **unused)
{
    (void)unused;
    const char *const cases[][2] = {
        {"100", "write 100/min"},
        {"1,000/h", "write 1000"},
        {"1.000/h", "write 1000"},
        {"1 000/h", "write 1000"},
        {"100/month", "rule \"100/month\": months differ in length; write 100/30d"},
        {"5/2 years", "write 5/730d"},
        {"5/60", "write 5/60s"},
        {"5/1.5", "write 5/1.5s"},
        {"1.5/s", "write 3/2s"},
        {"10k/h", "in full: 10000"},
        {"5/6M", "write 5/6min or 5/180d"},
        {"5/s 10/min", "each rule stands by itself"},
        {"5/1,5s", "comma"},
        {"5/fortnight", "\"fortnight\" is not a unit"},
        {"", "whole number"},
        {"0/s", "1 to 2147483647"},
        {"-1/s", "1 to 2147483647"},
        {"2147483648/s", "1 to 2147483647"},
        {"99999999999999999999999/s", "1 to 2147483647"},
        {"1/0s", "1 ms to"},
        {"1/0.5ms", "1 ms to"},
        {"1/-1s", "negative"},
        {"1/2147483648s", "longest"},
        {"1/99999999999999999999999d", "longest"},
        {"1/1.0000001s", "microsecond"},
        {"1/s slidng", "\"slidng\" is not understood"},
        {"1/s renew sliding", "two algorithms"},
        {"1/s burst=5", "add the word bucket"},
        {"1/s bucket burst=0", "the burst must"},
        {"1/s bucket burst=2 burst=3", "two bursts"},
        {"1/30d bucket burst=1000000", "refill"},
        {"1/s\x1b[2J", "\\x1b[2J"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ration_rule rule;
        assert_error(ration_rule_parse(cases[i][0], &rule, &test_error), RATION_INVALID,
                     cases[i][1]);
        assert_int_equal(rule.limit, 0);
    }
}

static void a_duration_needs_a_unit_unless_it_is_zero(void **unused)
{
    (void)unused;
    const struct {
        const char *text;
        int64_t us;
    } good[] = {
        {"0", 0},        {"0s", 0}, {"100ms", 100000}, {" 1.5 S ", 1500000}, {"2 hours", 7200 * S},
        {"0.05s", 50000}};
    int64_t us;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_ok(ration_duration_parse(good[i].text, &us, &test_error));
        assert_int_equal(us, good[i].us);
    }
    const char *const bad[][2] = {{"10", "write 10s"},          {"", "a number and a unit"},
                                  {"s", "a number and a unit"}, {"-1s", "negative"},
                                  {"1s x", "not understood"},   {"0.5", "unit of time is missing"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_error(ration_duration_parse(bad[i][0], &us, &test_error), RATION_INVALID, bad[i][1]);
}

static void whole_units_round_up(void **unused)
{
    (void)unused;
    assert_int_equal(ration_seconds(0), 0);
    assert_int_equal(ration_seconds(1), 1);
    assert_int_equal(ration_seconds(S), 1);
    assert_int_equal(ration_seconds(S + 1), 2);
    assert_int_equal(ration_milliseconds(1001), 2);
    assert_int_equal(ration_seconds(INT64_MAX), INT64_MAX / S + 1);
}

static void a_receipt_with_any_character_changed_is_malformed(void **unused)
{
    (void)unused;
    ration_store *store;
    ration_receipt receipt;
    ration_result result;
    ration_limit limit = {.key = "k", .key_len = 1, .rule = *rule_of("1/s")};
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = 1, .receipt = &receipt};
    assert_ok(ration_open("memory:", NULL, &store, &test_error));
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    char text[RATION_TEXT_SIZE];
    ration_receipt parsed;
    ration_receipt_format(&receipt, text);
    assert_ok(ration_receipt_parse(text_of(" %s\r\n", text), &parsed, &test_error));
    assert_memory_equal(&parsed, &receipt, sizeof receipt);
    for (int i = 0; text[i] != '\0'; i++) {
        const char *changed =
            text_of("%.*s%c%s", i, text, text[i] == '0' ? '2' : '0', text + i + 1);
        assert_error(ration_receipt_parse(changed, &parsed, &test_error), RATION_INVALID,
                     "malformed");
        assert_error(ration_receipt_parse(text_of("%.*s", i, text), &parsed, &test_error),
                     RATION_INVALID, "malformed");
    }
    receipt.opaque[1]++;
    assert_error(ration_request_give_back(store, &request, NULL, &test_error), RATION_INVALID,
                 "receipt");
    ration_close(store);
}

static void escaping_keeps_text_and_defuses_the_rest(void **unused)
{
    (void)unused;
    const char *const cases[][2] = {
        {"caf\xc3\xa9 \xe6\x97\xa5", "caf\xc3\xa9 \xe6\x97\xa5"},
        {"a\nb\x1b", "a\\x0ab\\x1b"},
        {"\"\\", "\\x22\\x5c"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xc0\xaf", "\\xc0\\xaf"},
        {"\xe6\x97", "\\xe6\\x97"},
        {"\xe2\x80\xa8", "\\xe2\\x80\\xa8"},
        {"123456789012345", "123456789012345"},
        {"1234567890123456", "123456789012..."},
        {"12345678901\xc3\xa9zzz", "12345678901..."},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(ration_escape(cases[i][0], strlen(cases[i][0]), (char[16]){0}, 16),
                            cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_read_as_people_type_them),
        cmocka_unit_test(a_bad_rule_gets_its_cause_and_a_fix),
        cmocka_unit_test(a_duration_needs_a_unit_unless_it_is_zero),
        cmocka_unit_test(whole_units_round_up),
        cmocka_unit_test(a_receipt_with_any_character_changed_is_malformed),
        cmocka_unit_test(escaping_keeps_text_and_defuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
