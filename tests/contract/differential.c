/* Long random sequences of every operation, through the reference model and a store under one
 * clock. The same seeds run on every store, which holds the C and the Lua algorithms together. */
#include "contract/model.h"
#include "contract/subject.h"

#include <inttypes.h>
#include <string.h>

#define STEPS 400
#define KEPT_RECEIPTS 8
#define MOST_LIMITS 3
#define BATCH 5

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ANY(array) (array)[random_below(&seed, COUNT(array))]

static const char *const keys[] = {"{t}a", "{t}b"};
static const char policy_name[] = "p";

static uint64_t seed;
static uint64_t round_number;
static int step;
static ration_config *config;
static const ration_policy *policy;

/* Each round sticks to a few rules, so that operations meet. */
static ration_rule rules[3];

/* One request, in the model's form and the library's. */
struct pair {
    ration_limit limits[MOST_LIMITS];
    struct model_request model;
    ration_receipt receipt;
    ration_result each[MOST_LIMITS];
};

static struct pair receipts[KEPT_RECEIPTS];
static int receipt_count;

static struct {
    int accepted, refused, booked, refunded_by_key, refunded_by_receipt;
} seen;

static bool one_in(uint64_t odds)
{
    return random_below(&seed, odds) == 0;
}

static ration_rule any_rule(void)
{
    static const int64_t limits[] = {1, 2, 3, 7, 10, 40, 10000, 1000000007, RATION_MAX_COUNT};
    static const int64_t periods_us[] = {7 * MS, S, S, S, 10 * S, 10 * S, 400 * RATION_DAY};
    ration_rule rule = {.limit = ANY(limits)};
    rule.period_us = ANY(periods_us);
    rule.algorithm = (ration_algorithm)random_below(&seed, ALGORITHM_COUNT);
    if (rule.algorithm == RATION_BUCKET && rule.limit < 100 && one_in(2))
        rule.burst = 1 + (int64_t)random_below(&seed, 12);
    return rule;
}

static bool shares_lane(const ration_limit *a, const ration_limit *b)
{
    bool windows = a->rule.algorithm <= RATION_RENEW && b->rule.algorithm <= RATION_RENEW;
    return a->key == b->key && a->rule.period_us == b->rule.period_us &&
           (windows || a->rule.algorithm == b->rule.algorithm);
}

static size_t any_limits(ration_limit *limits)
{
    size_t count = 0;
    for (uint64_t tries = one_in(3) ? MOST_LIMITS : 1; tries > 0; tries--) {
        limits[count] = (ration_limit){.key = one_in(4) ? keys[1] : keys[0], .key_len = 4};
        limits[count].rule = ANY(rules);
        bool clashes = false;
        for (size_t i = 0; i < count; i++)
            clashes |= shares_lane(&limits[i], &limits[count]);
        count += !clashes;
    }
    return count;
}

static size_t policy_limits(ration_limit *limits)
{
    size_t count;
    const ration_rule *own = ration_policy_rules(policy, &count);
    const char *key = ANY(keys);
    for (size_t i = 0; i < count; i++)
        limits[i] = (ration_limit){.key = key, .key_len = 4, .rule = own[i]};
    return count;
}

static void any_pair(struct pair *pair)
{
    *pair = (struct pair){.model.policy = one_in(8) ? policy_name : NULL};
    pair->model.count =
        pair->model.policy != NULL ? policy_limits(pair->limits) : any_limits(pair->limits);
    int64_t room = RATION_MAX_COUNT;
    for (size_t i = 0; i < pair->model.count; i++) {
        const ration_rule *rule = &pair->limits[i].rule;
        int64_t capacity = rule->burst != 0 ? rule->burst : rule->limit;
        room = capacity < room ? capacity : room;
    }
    pair->model.cost = one_in(2) ? 1 : 1 + (int64_t)random_below(&seed, (uint64_t)room);
    pair->model.wait_us = one_in(3) ? (int64_t)random_below(&seed, 30 * S) : 0;
}

static ration_request request_of(struct pair *pair)
{
    pair->model.limits = pair->limits;
    ration_request request = {.limits = pair->limits, .limit_count = pair->model.count};
    if (pair->model.policy != NULL)
        request = ration_policy_request(policy, pair->limits->key, pair->limits->key_len);
    request.cost = pair->model.cost;
    request.wait_us = pair->model.wait_us;
    request.receipt = pair->model.receipt != 0 ? &pair->receipt : NULL;
    request.each = pair->each;
    return request;
}

static void expect(const struct pair *pair, const char *what, int64_t got, int64_t wanted)
{
    if (got != wanted)
        fail_test("round %" PRIu64 ", step %d, %zu limits from %s, cost %" PRId64 ": %s is %" PRId64
                  ", but the model says %" PRId64,
                  round_number, step, pair->model.count,
                  ration_rule_format(&pair->limits->rule, (char[RATION_TEXT_SIZE]){0}),
                  pair->model.cost, what, got, wanted);
}

static void expect_result(const struct pair *pair, ration_result got, ration_result wanted)
{
#define FIELD(name) expect(pair, #name, got.name, wanted.name)
    FIELD(accepted);
    FIELD(binding);
    FIELD(limit);
    FIELD(used);
    FIELD(remaining);
    FIELD(reset_in_us);
    FIELD(retry_after_us);
    FIELD(delay_us);
}

static void compare_take(struct pair *pair, bool peek, ration_result result)
{
    ration_result each[MOST_LIMITS];
    expect_result(pair, result, model_take(&pair->model, peek, each));
    for (size_t i = 0; i < pair->model.count; i++)
        expect_result(pair, pair->each[i], each[i]);
    seen.accepted += result.accepted;
    seen.refused += !result.accepted;
    seen.booked += result.delay_us > 0;
    if (pair->model.receipt != 0 && result.accepted)
        receipts[random_below(&seed, KEPT_RECEIPTS)] = *pair;
}

static void do_takes(size_t count)
{
    struct pair pairs[BATCH];
    ration_request requests[BATCH];
    ration_result results[BATCH];
    for (size_t i = 0; i < count; i++) {
        any_pair(&pairs[i]);
        pairs[i].model.receipt = one_in(2) ? ++receipt_count : 0;
        requests[i] = request_of(&pairs[i]);
    }
    assert_ok(count == 1 ? ration_request_book(store, requests, results, &test_error)
                         : ration_take_batch(store, requests, count, results, NULL, &test_error));
    for (size_t i = 0; i < count; i++)
        compare_take(&pairs[i], false, results[i]);
}

static void do_plain_take(struct pair *pair)
{
    pair->model =
        (struct model_request){.limits = pair->limits, .count = 1, .cost = pair->model.cost};
    const ration_limit *limit = pair->limits;
    assert_ok(ration_take(store, limit->key, limit->key_len, &limit->rule, pair->model.cost,
                          pair->each, &test_error));
    compare_take(pair, false, pair->each[0]);
}

static void do_peek(struct pair *pair)
{
    ration_request request = request_of(pair);
    ration_result result;
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    compare_take(pair, true, result);
}

static bool do_give_back(struct pair *pair)
{
    ration_request request = request_of(pair);
    bool refunded;
    assert_ok(ration_request_give_back(store, &request, &refunded, &test_error));
    expect(pair, "refunded", refunded, model_give_back(&pair->model));
    struct pair after = *pair;
    after.model.receipt = 0;
    do_peek(&after);
    return refunded;
}

static void do_give_back_without_rule(struct pair *pair)
{
    const char *key = pair->limits->key;
    bool got;
    bool wanted;
    expect(pair, "the status", ration_give_back(store, key, 4, NULL, pair->model.cost, &got, NULL),
           model_give_back_without_rule(key, pair->model.cost, &wanted));
    expect(pair, "refunded without a rule", got, wanted);
}

static void do_clear(struct pair *pair)
{
    ration_request request = request_of(pair);
    assert_ok(ration_request_clear(store, &request, &test_error));
    model_clear(&pair->model);
}

/* Whole milliseconds, which is all that a Redis counter can tell apart. */
static void pass_time(void)
{
    static const int64_t steps_ms[] = {1, 1, 6, 7, 50, 100, 143, 250, 999, 1000, 3000};
    at(now() + (one_in(200) ? 100 * RATION_DAY : ANY(steps_ms) * MS));
}

static void do_anything(void)
{
    struct pair pair;
    any_pair(&pair);
    struct pair *kept = &ANY(receipts);
    uint64_t roll = random_below(&seed, 100);
    model_set_time(RATION_DAY + now());
    if (roll < 10)
        do_plain_take(&pair);
    else if (roll < 40)
        do_takes(roll < 36 ? 1 : BATCH);
    else if (roll < 62)
        pass_time();
    else if (roll < 82 && kept->model.receipt != 0)
        seen.refunded_by_receipt += do_give_back(kept);
    else if (roll < 90)
        do_peek(&pair);
    else if (roll < 95)
        seen.refunded_by_key += do_give_back(&pair);
    else if (roll < 97)
        do_give_back_without_rule(&pair);
    else if (roll < 98)
        do_clear(&pair);
    else if (roll < 99)
        assert_ok(ration_purge(store, NULL, &test_error));
    else
        ANY(rules) = any_rule();
}

static void the_store_never_differs_from_the_model(void **unused)
{
    uint64_t rounds = subject_is("redis") ? 150 : subject_is_redis() ? 20 : 600;
    for (round_number = 1; round_number <= rounds; round_number++) {
        seed = round_number * 0x9e3779b97f4a7c15;
        subject_set_up(unused);
        model_reset();
        memset(receipts, 0, sizeof receipts);
        for (size_t i = 0; i < COUNT(rules); i++)
            rules[i] = any_rule();
        for (step = 0; step < STEPS; step++)
            do_anything();
        subject_tear_down(unused);
    }
    /* The sequences are worth something only if they reach every kind of outcome. */
    assert_true(seen.accepted > 500 && seen.refused > 500 && seen.booked > 20);
    assert_true(seen.refunded_by_key > 100 && seen.refunded_by_receipt > 100);
}

int main(int argc, char **argv)
{
    subject_start(argc, argv);
    const char *file = "[policy p]\nlimits = 4/s bucket, 9/10s sliding\n";
    assert_ok(ration_config_parse(file, strlen(file), "test", &config, &test_error));
    assert_ok(ration_config_policy(config, policy_name, &policy, &test_error));
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_store_never_differs_from_the_model)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ration_config_free(config);
    subject_stop();
    return failed;
}
