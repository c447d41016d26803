/* The short ways against the general one: seeded takes on two stores, which have to answer alike.
 */
#include "api/requests.h"
#include "api/shortcut/shortcut.h"
#include "local/fixture.h"
#include "store/local/table/table.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define DRAW(array) (array)[random_below(&seed, COUNT_OF(array))]
#define MOST_AT_ONCE 4

static const char *const keys[] = {"a", "b", "user:000000000017", "a key of several whole words"};
static const char *const rules[] = {"5/s",         "3/s renew",      "9/100ms renew",
                                    "5/s sliding", "7/3s bucket",    "4/s bucket burst=9",
                                    "3/s bucket",  "20/min calendar"};
static const char *const settings[] = {"limits = 6/s",
                                       "limits = 7/s bucket burst=12",
                                       "limits = 9/s bucket, 200/min calendar",
                                       "limits = 8/s, 90/20s renew, 11/s bucket",
                                       "limits = 12/s\npenalty = 2s",
                                       "limits = 8/s sliding",
                                       "limits = 3/s\nshadow = true"};
static const ration_policy *policies[COUNT_OF(settings)];

static uint64_t seed;
static ration_store *short_way, *general_way;

/* The first try needs the cycle clock. This one stands still, at the test's time. */
static void pass(int64_t duration_us)
{
    struct cycle_clock *clock = &((struct table *)short_way)->cycle_clock;
    clock->span_cycles = UINT64_MAX;
    clock->time_us = *test_clock() += duration_us;
}

static int64_t draw_cost(void)
{
    return random_below(&seed, 4) == 0 ? 2 : 1;
}

static void take_a_key(void)
{
    const char *key = DRAW(keys);
    const ration_rule *rule = rule_of(DRAW(rules));
    int64_t cost = draw_cost();
    ration_result results[2];
    assert_ok(ration_take(short_way, key, strlen(key), rule, cost, &results[0], &test_error));
    assert_ok(
        take_key_generally(general_way, key, strlen(key), rule, cost, &results[1], &test_error));
    assert_memory_equal(&results[0], &results[1], sizeof *results);
}

/* Requests, and all that one way writes for them. */
struct errand {
    ration_request requests[MOST_AT_ONCE];
    struct {
        ration_result whole;
        ration_result results[MOST_AT_ONCE];
        ration_result each[MOST_AT_ONCE][RATION_MAX_LIMITS];
    } out;
};

static void draw_requests(struct errand errands[2], size_t count, bool with_plain)
{
    static ration_limit limits[MOST_AT_ONCE];
    memset(errands, 0, 2 * sizeof *errands);
    for (size_t i = 0; i < count; i++) {
        const char *key = DRAW(keys);
        ration_request request = ration_policy_request(
            policies[random_below(&seed, COUNT_OF(settings))], key, strlen(key));
        limits[i] =
            (ration_limit){.key = key, .key_len = strlen(key), .rule = *rule_of(DRAW(rules))};
        if (with_plain && random_below(&seed, 2) == 0)
            request = (ration_request){.limits = &limits[i], .limit_count = 1};
        request.cost = draw_cost();
        for (struct errand *errand = errands; errand < errands + 2; errand++) {
            errand->requests[i] = request;
            errand->requests[i].each = errand->out.each[i];
        }
    }
}

static void take_in_order(size_t count)
{
    struct errand errands[2];
    draw_requests(errands, count, true);
    struct errand *own = &errands[0];
    assert_ok(count == 1
                  ? ration_request_take(short_way, own->requests, own->out.results, &test_error)
                  : ration_take_batch(short_way, own->requests, count, own->out.results, NULL,
                                      &test_error));
    for (size_t i = 0; i < count; i++)
        assert_ok(take_generally(general_way, &errands[1].requests[i], &errands[1].out.results[i],
                                 &test_error));
    assert_memory_equal(&errands[0].out, &errands[1].out, sizeof errands->out);
}

static void assert_both_ways_agree(const char *url, const char *other_url)
{
    short_way = open_store(url);
    general_way = open_store(other_url);
    seed = 1;
    for (int step = 0; step < 20000; step++) {
        pass((int64_t)random_below(&seed, step % 500 == 0 ? RATION_MINUTE : S / 10));
        take_a_key();
        take_in_order(1 + random_below(&seed, MOST_AT_ONCE));
    }
    ration_close(short_way);
    ration_close(general_way);
}

static void they_agree_in_memory(void **unused)
{
    (void)unused;
    assert_both_ways_agree("memory:", "memory:");
}

static void they_agree_in_a_file_of_one_shard_or_several(void **unused)
{
    (void)unused;
    for (uint64_t shards = 1; shards <= 4; shards *= 4) {
        char *path = strdup(scratch_path());
        create_file(path, 400, shards, 1 << 16);
        assert_both_ways_agree(path, "memory:");
        free(path);
    }
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        policies[i] = policy_of(text_of("p%zu", i), settings[i]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_agree_in_memory),
        cmocka_unit_test(they_agree_in_a_file_of_one_shard_or_several),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
