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
        {"10 rps", "10/s"},
        {"600RPM sliding", "600/min sliding"},
        {"100 hits/min", "100/min"},
        {"100 calls per minute", "100/min"},
        {"5-S", "5/s"},
        {"1000-H", "1000/h"},
        {"5 attempts/min", "5/min"},
        {"100 queries per hour", "100/h"},
        {"90000 Tokens / min", "90000 tokens/min"},
        {"9 output_tokens per s bucket burst=20", "9 output_tokens/s bucket burst=20"},
        {"1000000000000000 bytes/30d", "1000000000000000 bytes/30d"},
        {"3 concurrent", "3 concurrent lease=30s"},
        {"3 Concurrent requests lease = 1m30s", "3 concurrent lease=90s"},
        {"1000/day calendar", "1000/day calendar"},
        {"1000/24h calendar tz=UTC", "1000/day calendar"},
        {"5/week calendar tz=+5:30", "5/week calendar tz=+05:30"},
        {"5/1mo calendar tz=UTC-0800", "5/month calendar tz=-08:00"},
        {"1000000000000000 abcdefghijklmno/month calendar from=2024-1-31 tz=-00:30",
         "1000000000000000 abcdefghijklmno/month calendar tz=-00:30 from=2024-01-31"},
        {"5/day calendar tz=GMT0", "5/day calendar tz=GMT0"},
        {"100/min Counter", "100/min counter"},
        {"10/15m counter renew", "10/15min renew counter"},
        {"5/day calendar tz = America/Los_Angeles ", "5/day calendar tz=America/Los_Angeles"},
        {"5/day tz=Etc/GMT+5\xc2\xa0"
         "calendar",
         "5/day calendar tz=Etc/GMT+5"},
        {"1000000000000000 abcdefghijklmno/month calendar from=2024-1-31 "
         "tz=America/North_Dakota/New_Salem",
         "1000000000000000 abcdefghijklmno/month calendar tz=America/North_Dakota/New_Salem "
         "from=2024-01-31"},
        {"5 per year calendar from=2024-02-29", "5/year calendar from=2024-02-29"},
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
        {"0.1/s", "write 1/10s"},
        {".25/min", "write 1/4min"},
        {"0.125/s", "write 1/8s"},
        {"1.5 rpm", "write 3/2min"},
        {"1,5 per hour", "write 3/2h"},
        {"1,00,000/h", "without separators"},
        {"49.99 usd/month", "count cents: write 4999 cents in place of 49.99 usd"},
        {"49.9 USD per month calendar", "write 4990 cents in"},
        {"49,99 eur/day", "write 4999 cents in place of 49,99 eur"},
        {"50.00 usd/day", "without decimals: 50"},
        {"0.0025 usd/min", "a smaller unit than usd"},
        {"1.5 gb/day", "a smaller unit than gb"},
        {"49.99/month", "round it, or count cents"},
        {"1.5/day calendar", "round it"},
        {"2.5 concurrent", "round it"},
        {"0.0000001/30d", "round it"},
        {"99999999999999999999.5/s", "round it"},
        {"60,1", "write 60/min"},
        {"100,15", "write 100/15min"},
        {"10-M", "write 10/min or 10/30d"},
        {"20/5m;100/h", "give \"100/h\" as a second rule"},
        {"1e6/h", "without an exponent"},
        {"100 in 5m", "write 100/5m"},
        {"100 every 5 min", "write 100/5 min"},
        {"5 input-tokens/min", "write _ in its place"},
        {"5 million/day", "in full"},
        {"5M/day", "in full"},
        {"5 abcdefghijklmnop/s", "at most 15"},
        {"5/month", "add the word calendar"},
        {"5/31d calendar", "one second, minute"},
        {"5/2h calendar", "one second, minute"},
        {"5/day calendar tz=Europe/Atlantis", "no time zone Europe/Atlantis in /"},
        {"5/day calendar tz=Europe", "no time zone Europe in"},
        {"5/day calendar tz=Europe/Berlin/Mitte", "no time zone"},
        {"5/day calendar tz=PST", "such as America/Los_Angeles"},
        {"5/day calendar tz=europe/berlin", "with its capitals"},
        {"5/day calendar tz=/etc/localtime", "not the name of a time zone"},
        {"5/day calendar tz=Europe/../Europe/Berlin", "not the name of a time zone"},
        {"5/day calendar tz=Europe//Berlin", "not the name of a time zone"},
        {"5/day calendar tz=localtime", "not the name of a time zone"},
        {"5/day calendar tz=Europe/Abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz",
         "not the name"},
        {"5/day calendar tz=Europe/\x1b[2J", "\"Europe/\\x1b[2J\" is not the name"},
        {"5/day calendar tz=", "write a zone"},
        {"5/day calendar tz=Europe/Berlin tz=+01:00", "two zones"},
        {"5/day tz=Europe/Berlin", "add the word calendar"},
        {"5/min sliding counter", "only a fixed or renewable window"},
        {"5/day calendar counter", "only a fixed or renewable window"},
        {"5 tokens/min counter", "without a unit"},
        {"3 concurrent counter", "only a fixed or renewable window"},
        {"5/day calendar tz=5", "with its sign"},
        {"5/day calendar tz=+24:00", "with its sign"},
        {"5/day calendar tz=+05:3", "with its sign"},
        {"5/day tz=+01:00", "add the word calendar"},
        {"5/day calendar from=2024-01-31", "a week, month or year"},
        {"5/month calendar from=2023-02-29", "no day 2023-02-29"},
        {"5/month calendar from=31-01-2024", "year first"},
        {"3/s concurrent", "write 3 concurrent"},
        {"3/s lease=5s", "write 3 concurrent"},
        {"3 concurrent lease=30", "write lease=30s"},
        {"3 concurrent lease=0s", "the lease must be"},
        {"3 concurrent sliding", "two algorithms"},
        {"2147483648 tokens/s bucket", "1 to 2147483647"},
        {"1000000000000001 bytes/s", "1000000000000000"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ration_rule rule;
        assert_error(ration_rule_parse(cases[i][0], &rule, &test_error), RATION_INVALID,
                     cases[i][1]);
        assert_int_equal(rule.limit, 0);
    }
}

static void a_list_of_rules_has_commas_or_semicolons(void **unused)
{
    (void)unused;
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
    const char *const pairs[][3] = {
        {"20/5m;100/h", "20/5min", "100/h"},
        {" '500/min', 90000 tokens/min, ", "500/min", "90000 tokens/min"},
        {"5/s bucket burst=10,900 tokens/h", "5/s bucket burst=10", "900 tokens/h"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        assert_ok(ration_rules_parse(pairs[i][0], rules, &count, &test_error));
        assert_int_equal(count, 2);
        assert_memory_equal(&rules[0], rule_of(pairs[i][1]), sizeof *rules);
        assert_memory_equal(&rules[1], rule_of(pairs[i][2]), sizeof *rules);
    }
    const char *const bad[][2] = {{"5/s, 1,000/h", "write 1000"},
                                  {" , ", "no rule"},
                                  {"1/s,1/s,1/s,1/s,1/s,1/s,1/s,1/s,1/s", "at most 8"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_error(ration_rules_parse(bad[i][0], rules, &count, &test_error), RATION_INVALID,
                     bad[i][1]);
}

static void a_size_counts_in_powers_of_1024(void **unused)
{
    (void)unused;
    uint64_t size;
    assert_ok(ration_size_parse("64 MiB", &size, &test_error));
    assert_int_equal(size, 64 << 20);
    assert_error(ration_size_parse("1.5G", &size, &test_error), RATION_INVALID, "such as 64M");
    assert_error(ration_size_parse("9999999999G", &size, &test_error), RATION_INVALID, "64M");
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
        cmocka_unit_test(a_list_of_rules_has_commas_or_semicolons),
        cmocka_unit_test(a_size_counts_in_powers_of_1024),
        cmocka_unit_test(a_duration_needs_a_unit_unless_it_is_zero),
        cmocka_unit_test(whole_units_round_up),
        cmocka_unit_test(a_receipt_with_any_character_changed_is_malformed),
        cmocka_unit_test(escaping_keeps_text_and_defuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
