/* The fast paths against the general one: seeded takes on two stores, which have to answer alike.
 */
#include "local/fixture.h"

#include "store/local/methods.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define DRAW(array) (array)[random_below(&seed, COUNT_OF(array))]
#define MOST_AT_ONCE 4
#define STEPS 6000

static const char *const keys[] = {"a", "b", "user:000000000017", "a key of several whole words"};

/* Whether the fast path takes it, while there is room. */
static const struct sample {
    const char *text;
    bool is_fast;
} rules[] = {{"5/s", true},         {"3/s renew", true},          {"9/100ms renew", true},
             {"6/s counter", true}, {"5/s sliding", true},        {"90/20s sliding", true},
             {"7/3s bucket", true}, {"4/s bucket burst=9", true}, {"20/min calendar", false}},
  settings[] = {{"limits = 6/s", true},
                {"limits = 7/s bucket burst=12", true},
                {"limits = 9/s bucket, 200/min calendar", true},
                {"limits = 8/s, 90/20s renew, 11/s bucket", true},
                {"limits = 3/s\npenalty = 2s", true},
                {"limits = 8/s sliding\npenalty = 1s", true},
                {"limits = 9/s, 12 tokens/s", true},
                {"limits = 8/s sliding, 50/min", false},
                {"limits = 3 concurrent lease=1s", true},
                {"limits = 3 concurrent lease=1s, 9/s", false},
                {"limits = 5/s\nkey = header:Authorization", false},
                {"limits = 3/s\nshadow = true", false}};
static const ration_policy *policies[COUNT_OF(settings)];

static uint64_t seed;
static ration_store *fast, *general;
static const struct store_methods *own_methods;

/* How often each rule, and then each policy, was taken, and how often that needed `run`. */
static int takes[COUNT_OF(rules) + COUNT_OF(settings)], slow_takes[COUNT_OF(takes)];
static int runs, fast_groups, failures;

static void count_runs(ration_store *store, const struct job *jobs, size_t count)
{
    for (const struct job *job = jobs; job < jobs + count; job++) {
        runs++;
        if (table_run_fast((struct table *)store, job))
            fast_groups += job->count > 1;
        else
            own_methods->run(store, job, 1);
    }
}

static void run_generally(ration_store *store, const struct job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_run_generally((struct table *)store, &jobs[i], &(bool){false});
}

static void take_a_key(void)
{
    const char *key = DRAW(keys);
    size_t sample = random_below(&seed, COUNT_OF(rules));
    const ration_rule *rule = rule_of(rules[sample].text);
    int64_t cost = 1 + (random_below(&seed, 4) == 0);
    ration_result results[2];
    int runs_before = runs;
    ration_status status = ration_take(fast, key, strlen(key), rule, cost, &results[0], NULL);
    assert_int_equal(ration_take(general, key, strlen(key), rule, cost, &results[1], NULL), status);
    assert_memory_equal(&results[0], &results[1], sizeof *results);
    takes[sample]++;
    slow_takes[sample] += runs != runs_before;
    failures += status == RATION_FULL;
}

/* Requests, and all that one store writes for them. */
struct errand {
    ration_request requests[MOST_AT_ONCE];
    ration_receipt receipts[MOST_AT_ONCE];
    struct {
        ration_status status;
        ration_result whole;
        ration_result results[MOST_AT_ONCE];
        ration_result each[MOST_AT_ONCE][RATION_MAX_LIMITS];
    } out;
};

enum way { ALONE, IN_A_BATCH, TOGETHER };

static size_t draw_request(struct errand errands[2], size_t index, enum way way)
{
    static ration_limit limits[MOST_AT_ONCE];
    static const int64_t costs[] = {1, 3, 1};
    const char *key = DRAW(keys);
    size_t sample = random_below(&seed, COUNT_OF(settings));
    ration_request request = ration_policy_request(policies[sample], key, strlen(key));
    request.costs = strstr(settings[sample].text, "tokens") != NULL ? costs : NULL;
    limits[index] = (ration_limit){key, strlen(key), *rule_of(DRAW(rules).text)};
    if (way == IN_A_BATCH && random_below(&seed, 2) == 0)
        request = (ration_request){.limits = &limits[index], .limit_count = 1};
    request.cost = 1 + (random_below(&seed, 4) == 0);
    for (struct errand *errand = errands; errand < errands + 2; errand++) {
        errand->requests[index] = request;
        errand->requests[index].each = errand->out.each[index];
        if (strstr(settings[sample].text, "concurrent") != NULL && request.policy != NULL)
            errand->requests[index].receipt = &errand->receipts[index];
    }
    return COUNT_OF(rules) + sample;
}

static void take_requests(enum way way)
{
    struct errand errands[2];
    memset(errands, 0, sizeof errands);
    size_t count = way == ALONE ? 1 : 2 + random_below(&seed, MOST_AT_ONCE - 1);
    size_t sample = 0;
    for (size_t i = 0; i < count; i++)
        sample = draw_request(errands, i, way);
    int runs_before = runs;
    for (struct errand *own = errands; own < errands + 2; own++) {
        ration_store *store = own == errands ? fast : general;
        ration_result *results = own->out.results;
        own->out.status =
            way == ALONE ? ration_request_take(store, own->requests, results, NULL)
            : way == IN_A_BATCH
                ? ration_take_batch(store, own->requests, count, results, NULL, NULL)
                : ration_take_all(store, own->requests, count, &own->out.whole, results, NULL);
    }
    assert_memory_equal(&errands[0].out, &errands[1].out, sizeof errands->out);
    takes[sample] += way == ALONE;
    slow_takes[sample] += way == ALONE && runs != runs_before;
}

static void assert_both_agree(ration_store *one, ration_store *other)
{
    fast = one;
    general = other;
    own_methods = fast->methods;
    struct store_methods counting = *own_methods;
    struct store_methods without_fast_paths = *general->methods;
    counting.run = count_runs;
    without_fast_paths.run = run_generally;
    without_fast_paths.take_key = NULL;
    without_fast_paths.take_fast = NULL;
    fast->methods = &counting;
    general->methods = &without_fast_paths;
    seed = 1;
    fast_groups = failures = 0;
    memset(takes, 0, sizeof takes);
    memset(slow_takes, 0, sizeof slow_takes);
    for (int step = 0; step < STEPS; step++) {
        *test_clock() += (int64_t)random_below(&seed, step % 500 == 0 ? RATION_MINUTE : S / 20);
        take_a_key();
        for (enum way way = ALONE; way <= TOGETHER; way++)
            take_requests(way);
    }
    assert_ok(ration_verify(fast, &test_error));
    ration_close(fast);
    ration_close(general);
}

/* A fast one is left only for an offence, or where a shard has to grow. */
static void assert_the_fast_paths_were_taken(void)
{
    for (size_t i = 0; i < COUNT_OF(takes); i++) {
        const struct sample *sample =
            i < COUNT_OF(rules) ? &rules[i] : &settings[i - COUNT_OF(rules)];
        if (takes[i] < 100 ||
            (sample->is_fast ? slow_takes[i] > takes[i] / 4 : slow_takes[i] != takes[i]))
            fail_test("%s: %d of %d takes went the general way", sample->text, slow_takes[i],
                      takes[i]);
    }
    assert_in_range(fast_groups, STEPS / 20, STEPS);
}

static ration_store *open_file(uint64_t key_count, uint64_t shards, uint64_t log_space,
                               const char *options)
{
    const char *path = scratch_path();
    create_file(path, key_count, shards, log_space);
    return open_store(text_of("%s%s", path, options));
}

static void they_agree_in_memory(void **unused)
{
    (void)unused;
    assert_both_agree(open_store("memory:"), open_store("memory:"));
    assert_the_fast_paths_were_taken();
}

static void they_agree_in_a_file_that_grows_or_has_several_shards(void **unused)
{
    (void)unused;
    assert_both_agree(open_file(4, 1, 0, ""), open_store("memory:"));
    assert_the_fast_paths_were_taken();
    assert_both_agree(open_file(400, 4, 1 << 16, ""), open_store("memory:"));
    assert_the_fast_paths_were_taken();
}

/* Each is full of keys that outlast the test, so that the order of their sweeps makes no
 * difference. */
static void they_agree_in_a_file_that_is_full(void **unused)
{
    (void)unused;
    ration_store *stores[2];
    for (size_t i = 0; i < 2; i++) {
        stores[i] = open_file(400, 1, 0, "?max_size=0");
        take(stores[i], keys[0], "90/900d", 1);
        for (int key = 1; key < 400; key++)
            take(stores[i], text_of("%d", key), "1/900d", 1);
    }
    assert_both_agree(stores[0], stores[1]);
    assert_in_range(failures, STEPS / 2, STEPS - STEPS / 10);
}

static void a_store_that_a_reboot_erases_is_not_given_a_long_rule_the_fast_way(void **unused)
{
    (void)unused;
    ration_store *store = open_store("memory:");
    store->longest_us = RATION_DAY;
    ration_result result;
    assert_true(take(store, "k", "5/day", 1).accepted);
    assert_error(ration_take(store, "k", 1, rule_of("5/25h"), 1, &result, &test_error),
                 RATION_INVALID, "reboot");
    assert_error(try_policy(store, policy_of("long", "limits = 5/s, 9/2d"), "k", &result),
                 RATION_INVALID, "reboot");
    assert_error(try_policy(store, policy_of("ban", "limits = 5/s\npenalty = 2d"), "k", &result),
                 RATION_INVALID, "reboot");
    ration_close(store);
}

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        policies[i] = policy_of(text_of("p%zu", i), settings[i].text);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_agree_in_memory),
        cmocka_unit_test(they_agree_in_a_file_that_grows_or_has_several_shards),
        cmocka_unit_test(they_agree_in_a_file_that_is_full),
        cmocka_unit_test(a_store_that_a_reboot_erases_is_not_given_a_long_rule_the_fast_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
