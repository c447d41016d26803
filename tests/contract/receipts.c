/* A receipt refunds what it paid for, once, and nobody else's hit. */
#include "contract/subject.h"

static ration_receipt pay(const char *key, const char *rule, int64_t cost)
{
    ration_receipt receipt;
    assert_true(book(key, rule, cost, 0, &receipt).accepted);
    return receipt;
}

static void a_receipt_refunds_its_own_cost_once(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/60s") {
        take(rule, rule, 1);
        ration_receipt receipt = pay(rule, rule, 5);
        pay(rule, rule, 3);
        assert_true(return_receipt(rule, rule, receipt));
        assert_false(return_receipt(rule, rule, receipt));
        assert_int_equal(peek(rule, rule, 1).used, 4);
    }
}

static void a_late_receipt_frees_nothing(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/60s") {
        ration_receipt receipt = pay(rule, rule, 5);
        at(now() + 61 * S);
        take(rule, rule, 10);
        at(now() + S);
        assert_false(return_receipt(rule, rule, receipt));
        assert_int_equal(peek(rule, rule, 1).used, 10);
    }
}

static void a_receipt_does_not_outlive_a_clear(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "10/60s") {
        ration_receipt receipt = pay(rule, rule, 1);
        clear(rule);
        pay(rule, rule, 10);
        assert_false(return_receipt(rule, rule, receipt));
        assert_false(take(rule, rule, 1).accepted);
    }
}

static void a_receipt_does_not_reach_past_a_shortened_period(void **unused)
{
    (void)unused;
    ration_receipt receipt = pay("k", "10/60s renew counter", 5);
    take("k", "10/1s renew counter", 1);
    at(2 * S);
    take("k", "10/60s renew counter", 10);
    assert_false(return_receipt("k", "10/60s renew counter", receipt));
}

static void a_renewal_leaves_receipts_good(void **unused)
{
    (void)unused;
    ration_receipt receipt = pay("k", "10/60s renew", 5);
    at(30 * S);
    take("k", "10/60s renew", 1);
    assert_true(return_receipt("k", "10/60s renew", receipt));
    assert_accepted(peek("k", "10/60s renew", 1), 1, 9, 60 * S);
}

static void a_receipt_is_good_for_its_own_key_alone(void **unused)
{
    (void)unused;
    ration_receipt receipt = pay("mine", "10/60s", 5);
    pay("theirs", "10/60s", 5);
    assert_false(return_receipt("theirs", "10/60s", receipt));
    assert_true(return_receipt("mine", "10/60s", receipt));
}

static void a_refusal_gives_a_receipt_for_nothing(void **unused)
{
    (void)unused;
    ration_receipt receipt = pay("k", "1/60s", 1);
    assert_false(book("k", "1/60s", 1, 0, &receipt).accepted);
    assert_false(return_receipt("k", "1/60s", receipt));
}

static void a_receipt_takes_its_own_hit_out_of_a_log(void **unused)
{
    (void)unused;
    const char *rule = "3/60s sliding";
    take("k", rule, 1);
    at(10 * S);
    ration_receipt receipt = pay("k", rule, 1);
    at(20 * S);
    take("k", rule, 1);
    assert_true(return_receipt("k", rule, receipt));
    assert_refused(take("k", rule, 2), 2, 1, 40 * S);
    assert_refused(take("k", rule, 3), 2, 1, 60 * S);
}

static void a_receipt_does_not_refund_tokens_that_have_refilled(void **unused)
{
    (void)unused;
    const char *rule = "10/10s bucket";
    ration_receipt receipt = pay("k", rule, 4);
    at(3 * S);
    take("k", rule, 9);
    assert_true(return_receipt("k", rule, receipt));
    assert_int_equal(peek("k", rule, 1).used, 9);
}

static void one_refund_does_not_inflate_the_next_in_a_bucket(void **unused)
{
    (void)unused;
    const char *rule = "2/20s bucket";
    ration_receipt first = pay("k", rule, 1);
    ration_receipt second = pay("k", rule, 1);
    return_receipt("k", rule, first);
    at(9 * S);
    take("k", rule, 1);
    return_receipt("k", rule, second);
    assert_accepted(peek("k", rule, 1), 1, 1, 10 * S);
}

static void a_receipt_travels_as_text_and_covers_every_limit(void **unused)
{
    (void)unused;
    ration_limit limits[] = {limit_of("k", "5/min"), limit_of("k", "9/h sliding"),
                             limit_of("k", "5/min")};
    ration_receipt receipt;
    ration_result result;
    ration_result each[2];
    ration_request request = {.limits = limits, .limit_count = 2, .cost = 2, .receipt = &receipt};
    assert_ok(ration_request_take(store, &request, &result, &test_error));

    char text[RATION_TEXT_SIZE];
    ration_receipt parsed;
    assert_ok(ration_receipt_parse(ration_receipt_format(&receipt, text), &parsed, &test_error));
    request = (ration_request){.limits = limits + 1, .limit_count = 2, .receipt = &parsed};
    assert_ok(ration_request_give_back(store, &request, NULL, &test_error));
    take_limits(limits, 2, each);
    assert_int_equal(each[0].used, 1);
    assert_int_equal(each[1].used, 1);
}

int test_receipts(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_receipt_refunds_its_own_cost_once),
        CASE(a_late_receipt_frees_nothing),
        CASE(a_receipt_does_not_outlive_a_clear),
        CASE(a_receipt_does_not_reach_past_a_shortened_period),
        CASE(a_renewal_leaves_receipts_good),
        CASE(a_receipt_is_good_for_its_own_key_alone),
        CASE(a_refusal_gives_a_receipt_for_nothing),
        CASE(a_receipt_takes_its_own_hit_out_of_a_log),
        CASE(a_receipt_does_not_refund_tokens_that_have_refilled),
        CASE(one_refund_does_not_inflate_the_next_in_a_bucket),
        CASE(a_receipt_travels_as_text_and_covers_every_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
