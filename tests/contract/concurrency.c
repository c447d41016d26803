/* Real threads and processes at once. Each scenario runs in threads on every store, and in forked
 * processes on those that processes share. */
#include "contract/requests.h"

#include <pthread.h>
#include <stdatomic.h>

#define WORKERS 20

struct crowd {
    pthread_barrier_t start;
    void (*work)(struct crowd *crowd, int worker);
    const char *rule;
    ration_receipt receipt;
    atomic_int next_worker;
    atomic_int passed;
    atomic_int turns[WORKERS];
};

static int in_child(void *argument)
{
    struct crowd *crowd = argument;
    int worker = crowd->next_worker++;
    pthread_barrier_wait(&crowd->start);
    crowd->work(crowd, worker);
    return 0;
}

static void *in_thread(void *crowd)
{
    in_child(crowd);
    return NULL;
}

static bool in_processes;

/* Sets all workers off together, and returns the crowd as they left it. */
static struct crowd *run(void (*work)(struct crowd *, int), const char *rule,
                         ration_receipt receipt)
{
    static struct crowd *crowd;
    if (crowd == NULL)
        crowd = shared_memory(sizeof *crowd);
    *crowd = (struct crowd){.work = work, .rule = rule, .receipt = receipt};
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&crowd->start, &shared, WORKERS);
    if (in_processes) {
        pid_t children[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            children[i] = child_start(in_child, crowd);
        for (int i = 0; i < WORKERS; i++)
            assert_int_equal(child_wait(children[i]), 0);
    } else {
        pthread_t threads[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, in_thread, crowd), 0);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
    }
    pthread_barrier_destroy(&crowd->start);
    return crowd;
}

static const ration_receipt none;

static void take_once(struct crowd *crowd, int worker)
{
    (void)worker;
    crowd->passed += take(crowd->rule, crowd->rule, 1).accepted;
}

static void twenty_callers_at_once_get_exactly_the_limit(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "5/60s")
        assert_int_equal(run(take_once, rule, none)->passed, 5);
}

static void take_many(struct crowd *crowd, int worker)
{
    for (int i = 0; i < 50; i++) {
        take_once(crowd, worker);
        assert_int_equal(take(text_of("%s %d", crowd->rule, worker), crowd->rule, 1).used, i + 1);
    }
}

static void no_hit_is_lost_and_no_answer_crosses(void **unused)
{
    (void)unused;
    const char *rule;
    take("connected", "1/s", 1);
    for_each_algorithm (rule, "777/60s") {
        assert_int_equal(run(take_many, rule, none)->passed, 777);
        assert_int_equal(peek(rule, rule, 1).used, 777);
    }
}

static void take_in_own_order(struct crowd *crowd, int worker)
{
    static const char *const keys[] = {"{t}a", "{t}b", "{t}c", "{t}d", "{t}e"};
    ration_limit limits[5];
    for (int i = 0; i < 5; i++) {
        int key = (worker + i * (1 + worker % 4)) % 5;
        limits[i] = limit_of(keys[key], key == 0 ? "600/min" : "5000/min sliding");
    }
    for (int i = 0; i < 50; i++)
        crowd->passed += take_limits(limits, 5, NULL).accepted;
}

static void the_same_keys_in_other_orders_neither_deadlock_nor_overcharge(void **unused)
{
    (void)unused;
    assert_int_equal(run(take_in_own_order, NULL, none)->passed, 600);
    assert_int_equal(peek("{t}e", "5000/min sliding", 1).used, 600);
}

static void wait_a_turn(struct crowd *crowd, int worker)
{
    (void)worker;
    ration_result result = wait_for(crowd->rule, crowd->rule, 10 * S);
    assert_true(result.accepted);
    assert_in_range(result.waited_us, 0, (WORKERS - 1) * 200 * MS);
    crowd->turns[result.waited_us / (200 * MS)]++;
}

static void waiters_who_come_together_each_get_a_turn_of_their_own(void **unused)
{
    (void)unused;
    sleep_leaves_clock = true;
    const char *rules[] = {"5/s bucket burst=1", "1/200ms sliding"};
    for (size_t r = 0; r < 2; r++) {
        struct crowd *crowd = run(wait_a_turn, rules[r], none);
        for (int turn = 0; turn < WORKERS; turn++)
            assert_int_equal(crowd->turns[turn], 1);
    }
}

static void return_the_receipt(struct crowd *crowd, int worker)
{
    (void)worker;
    crowd->passed += return_receipt(crowd->rule, crowd->rule, crowd->receipt);
}

static void a_receipt_that_many_hold_refunds_once(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100/60s") {
        ration_receipt receipt;
        book(rule, rule, 1, 0, &receipt);
        take(rule, rule, 50);
        assert_int_equal(run(return_the_receipt, rule, receipt)->passed, 1);
        assert_int_equal(peek(rule, rule, 1).used, 50);
    }
}

static void settle_the_receipt(struct crowd *crowd, int worker)
{
    (void)worker;
    ration_request *request = request_for(crowd->rule, crowd->rule);
    *request->receipt = crowd->receipt;
    crowd->passed += settle(costing(request, 30));
}

static void a_receipt_that_many_hold_settles_once(void **unused)
{
    (void)unused;
    const char *rule;
    for_each_algorithm (rule, "100 tokens/60s") {
        ration_request *request = costing(request_for(rule, rule), 10);
        ask(request);
        assert_int_equal(run(settle_the_receipt, rule, *request->receipt)->passed, 1);
        assert_int_equal(look(request).used, 30);
    }
}

/* turns[0] is how many hold a lease. */
static void hold_and_release(struct crowd *crowd, int worker)
{
    (void)worker;
    ration_request *request = request_for("jobs", crowd->rule);
    for (int i = 0; i < 30; i++) {
        if (!ask(request).accepted)
            continue;
        assert_in_range(++crowd->turns[0], 1, 3);
        assert_true(extend(request));
        crowd->passed++;
        crowd->turns[0]--;
        assert_true(release(request));
    }
}

static void no_more_hold_a_lease_than_the_limit(void **unused)
{
    (void)unused;
    assert_true(run(hold_and_release, "3 concurrent", none)->passed >= 3);
    assert_accepted(look(request_for("jobs", "3 concurrent")), 0, 3, 0);
}

static void offend(struct crowd *crowd, int worker)
{
    (void)worker;
    ration_result result = ask(request_under("login", "k"));
    crowd->passed += result.accepted;
    crowd->turns[0] += result.penalized;
}

static void many_refusals_at_once_are_one_offence(void **unused)
{
    (void)unused;
    use_policies("[policy login]\nlimits = 5/s\npenalty = 1m, 1h\n");
    struct crowd *crowd = run(offend, NULL, none);
    assert_int_equal(crowd->passed, 5);
    assert_int_equal(crowd->turns[0], 1);
    assert_int_equal(listed_block_us("login", "k"), RATION_MINUTE);
}

static void take_from_both_policies(struct crowd *crowd, int worker)
{
    ration_request requests[2];
    requests[worker % 2] = *request_under("narrow", "{t}k");
    requests[1 - worker % 2] = *request_under("wide", "{t}k");
    for (int i = 0; i < 20; i++) {
        ration_result result;
        assert_ok(ration_take_all(store, requests, 2, &result, NULL, &test_error));
        crowd->passed += result.accepted;
    }
}

static void policies_that_pass_together_are_charged_alike(void **unused)
{
    (void)unused;
    use_policies("[policy narrow]\nlimits = 150/day calendar\n[policy wide]\nlimits = 999/h\n");
    assert_int_equal(run(take_from_both_policies, NULL, none)->passed, 150);
    assert_int_equal(look(request_under("wide", "{t}k")).used, 150);
}

static void take_on_own_handle(struct crowd *crowd, int worker)
{
    (void)worker;
    ration_store *own = subject_open_again();
    ration_result result;
    assert_ok(ration_take(own, "k", 1, rule_of("5/60s"), 1, &result, &test_error));
    crowd->passed += result.accepted;
    ration_close(own);
}

static void separate_handles_share_one_limit(void **unused)
{
    (void)unused;
    assert_int_equal(run(take_on_own_handle, NULL, none)->passed, 5);
}

int test_concurrency(void)
{
    const struct CMUnitTest tests[] = {
        CASE(twenty_callers_at_once_get_exactly_the_limit),
        CASE(no_hit_is_lost_and_no_answer_crosses),
        CASE(the_same_keys_in_other_orders_neither_deadlock_nor_overcharge),
        CASE(waiters_who_come_together_each_get_a_turn_of_their_own),
        CASE(a_receipt_that_many_hold_refunds_once),
        CASE(a_receipt_that_many_hold_settles_once),
        CASE(no_more_hold_a_lease_than_the_limit),
        CASE(many_refusals_at_once_are_one_offence),
        CASE(policies_that_pass_together_are_charged_alike),
    };
    const struct CMUnitTest shared_tests[] = {CASE(separate_handles_share_one_limit)};
    int failed = cmocka_run_group_tests_name("threads", tests, NULL, NULL);
    if (subject_is("memory"))
        return failed;
    failed += cmocka_run_group_tests_name("handles in threads", shared_tests, NULL, NULL);
    in_processes = true;
    failed += cmocka_run_group_tests_name("processes", tests, NULL, NULL);
    return failed + cmocka_run_group_tests_name("handles in processes", shared_tests, NULL, NULL);
}
