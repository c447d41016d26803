/* Keys that an operator or a penalty has blocked. */
#include "contract/requests.h"

#define MINUTE RATION_MINUTE

static const char policies[] = "[policy api]\n"
                               "limits = 5/h\n"
                               "[policy other]\n"
                               "limits = 5/h\n"
                               "[policy login]\n"
                               "limits = 2/10s\n"
                               "penalty = 1m, 10m, 1h\n"
                               "[policy trial]\n"
                               "limits = 1/10s\n"
                               "penalty = 1h\n"
                               "shadow = true\n";

static ration_result take_under(const char *policy)
{
    return ask(request_under(policy, "k"));
}

#define assert_blocked(result, used, retry_after_us)                                               \
    do {                                                                                           \
        ration_result result_ = (result);                                                          \
        assert_refused(result_, used, 0, retry_after_us);                                          \
        assert_true(result_.blocked &&result_.reset_in_us >= (retry_after_us));                    \
    } while (0)

/* Uses up the login policy, and returns how long the refusal that follows blocks the key. */
static int64_t offend(void)
{
    assert_true(ask(costing(request_under("login", "k"), 2)).accepted);
    ration_result result = take_under("login");
    assert_true(result.blocked && result.penalized);
    return result.retry_after_us;
}

static void a_block_refuses_until_exactly_its_end_and_charges_nothing(void **unused)
{
    (void)unused;
    use_policies(policies);
    take_under("api");
    assert_int_equal(block("api", "k", MINUTE), MINUTE);
    assert_blocked(take_under("api"), 1, MINUTE);
    at(MINUTE - MS);
    assert_blocked(look(request_under("api", "k")), 1, MS);
    at(MINUTE);
    ration_result result = take_under("api");
    assert_accepted(result, 2, 3, 59 * MINUTE);
    assert_false(result.blocked);
}

static void a_block_belongs_to_one_key_of_one_policy(void **unused)
{
    (void)unused;
    use_policies(policies);
    block("api", "k", MINUTE);
    assert_true(take_under("other").accepted);
    assert_true(ask(request_under("api", "k2")).accepted);
    assert_true(take("k", "5/h", 1).accepted);
    assert_false(unblock("other", "k"));
    clear("k");
    assert_blocked(take_under("api"), 0, MINUTE);
}

static void nothing_shortens_a_block(void **unused)
{
    (void)unused;
    use_policies(policies);
    ration_request *request = request_under("api", "k");
    ask(request);
    block("api", "k", 2 * RATION_HOUR);
    assert_int_equal(block("api", "k", S), 2 * RATION_HOUR);
    assert_true(refund(request));
    assert_accepted(ask(forced(request_under("api", "k"))), 1, 4, RATION_HOUR);
    at(90 * MINUTE);
    assert_ok(ration_purge(store, NULL, &test_error));
    assert_blocked(take_under("api"), 0, 30 * MINUTE);
    assert_int_equal(block("api", "k", RATION_MAX_DURATION), RATION_MAX_DURATION);
}

static void a_short_block_does_not_end_a_long_window(void **unused)
{
    (void)unused;
    use_policies(policies);
    ask(costing(request_under("api", "k"), 5));
    block("api", "k", S);
    assert_blocked(take_under("api"), 5, RATION_HOUR);
    at(S);
    ration_result result = take_under("api");
    assert_refused(result, 5, 0, RATION_HOUR - S);
    assert_false(result.blocked);
}

static void unblock_keeps_the_counts_and_clear_drops_both(void **unused)
{
    (void)unused;
    use_policies(policies);
    take_under("api");
    block("api", "k", MINUTE);
    assert_true(unblock("api", "k"));
    assert_false(unblock("api", "k"));
    assert_accepted(take_under("api"), 2, 3, RATION_HOUR);
    block("api", "k", MINUTE);
    assert_true(forget(request_under("api", "k")));
    assert_accepted(take_under("api"), 1, 4, RATION_HOUR);
}

static void a_waiter_waits_a_block_out_if_it_has_the_time(void **unused)
{
    (void)unused;
    use_policies(policies);
    block("api", "k", MINUTE);
    assert_blocked(ask(waiting(request_under("api", "k"), MINUTE - 1)), 0, MINUTE);
    ration_result result = ask(waiting(request_under("api", "k"), MINUTE));
    assert_accepted(result, 1, 4, RATION_HOUR);
    assert_int_equal(result.waited_us, MINUTE);
}

static void each_offence_blocks_for_the_next_step_and_the_last_repeats(void **unused)
{
    (void)unused;
    use_policies(policies);
    const int64_t steps_us[] = {MINUTE, 10 * MINUTE, RATION_HOUR, RATION_HOUR};
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(offend(), steps_us[i]);
        at(now() + steps_us[i]);
    }
}

static void refusals_during_a_block_neither_extend_it_nor_count(void **unused)
{
    (void)unused;
    use_policies(policies);
    offend();
    at(5 * S);
    ration_result result = take_under("login");
    assert_blocked(result, 2, 55 * S);
    assert_false(result.penalized);
    at(MINUTE);
    assert_int_equal(offend(), 10 * MINUTE);
}

static void offences_are_forgotten_a_day_after_the_last_block_ends(void **unused)
{
    (void)unused;
    use_policies(policies);
    offend();
    at(MINUTE + RATION_DAY - MS);
    assert_int_equal(offend(), 10 * MINUTE);
    at(now() + 10 * MINUTE + RATION_DAY);
    assert_int_equal(offend(), MINUTE);
}

static void unblock_and_clear_forget_offences(void **unused)
{
    (void)unused;
    use_policies(policies);
    offend();
    at(MINUTE);
    assert_false(unblock("login", "k"));
    assert_int_equal(offend(), MINUTE);
    forget(request_under("login", "k"));
    assert_int_equal(offend(), MINUTE);
}

static void a_peek_a_forced_take_and_a_wait_that_ends_well_are_no_offence(void **unused)
{
    (void)unused;
    use_policies(policies);
    ask(costing(request_under("login", "k"), 2));
    assert_false(look(request_under("login", "k")).blocked);
    assert_false(ask(forced(request_under("login", "k"))).blocked);
    assert_accepted(ask(waiting(request_under("login", "k"), 10 * S)), 1, 1, 10 * S);
    assert_int_equal(listed_block_us("login", "k"), 0);
}

static void a_shadow_policy_reports_a_block_and_never_begins_one(void **unused)
{
    (void)unused;
    use_policies(policies);
    take_under("trial");
    assert_true(take_under("trial").shadow_refused);
    assert_int_equal(listed_block_us("trial", "k"), 0);
    at(10 * S);
    block("trial", "k", MINUTE);
    ration_result result = take_under("trial");
    assert_true(result.accepted && result.shadow_refused && result.blocked);
}

struct listing {
    int calls, most_calls;
    int64_t sum_us;
    const void *key; /* that every entry must have, or NULL */
    size_t key_len;
};

static bool add_up(void *context, const ration_block_entry *entry)
{
    struct listing *listing = context;
    listing->sum_us += entry->ends_in_us;
    if (listing->key != NULL) {
        assert_string_equal(entry->policy, "api");
        assert_int_equal(entry->key_len, listing->key_len);
        assert_memory_equal(entry->key, listing->key, listing->key_len);
        /* No lock is held, so the visitor may use the store. */
        assert_ok(ration_unblock(store, policy_named("api"), entry->key, entry->key_len, NULL,
                                 &test_error));
    }
    return ++listing->calls != listing->most_calls;
}

static struct listing list(const ration_policy *policy, struct listing listing)
{
    assert_ok(ration_list_blocks(store, policy, add_up, &listing, &test_error));
    return listing;
}

static void the_list_has_each_block_that_holds_now_once(void **unused)
{
    (void)unused;
    use_policies(policies);
    for (int i = 1; i <= 300; i++)
        block(i % 3 == 0 ? "other" : "api", text_of("key %d", i), i * S);
    offend();
    take_under("api");
    at(200 * S);
    struct listing all = list(NULL, (struct listing){0});
    assert_int_equal(all.calls, 100);
    assert_int_equal(all.sum_us, 5050 * S);
    assert_int_equal(list(policy_named("other"), (struct listing){0}).calls, 34);
    assert_int_equal(list(policy_named("login"), (struct listing){0}).calls, 0);
    assert_int_equal(list(NULL, (struct listing){.most_calls = 7}).calls, 7);
    assert_int_equal(listed_block_us("api", "key 250"), 50 * S);
}

static void the_list_gives_back_any_key_as_it_was(void **unused)
{
    (void)unused;
    use_policies(policies);
    char longest[RATION_MAX_KEY_LEN];
    for (size_t i = 0; i < sizeof longest; i++)
        longest[i] = (char)(i * 7);
    const struct listing keys[] = {{.key = "{a}:*[\\", .key_len = 7},
                                   {.key = "}{", .key_len = 2},
                                   {.key = "\0", .key_len = 1},
                                   {.key = longest, .key_len = sizeof longest}};
    for (size_t i = 0; i < 4; i++) {
        assert_ok(ration_block(store, policy_named("api"), keys[i].key, keys[i].key_len, S, NULL,
                               &test_error));
        assert_int_equal(list(NULL, keys[i]).calls, 1);
    }
}

int test_blocks(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_block_refuses_until_exactly_its_end_and_charges_nothing),
        CASE(a_block_belongs_to_one_key_of_one_policy),
        CASE(nothing_shortens_a_block),
        CASE(a_short_block_does_not_end_a_long_window),
        CASE(unblock_keeps_the_counts_and_clear_drops_both),
        CASE(a_waiter_waits_a_block_out_if_it_has_the_time),
        CASE(each_offence_blocks_for_the_next_step_and_the_last_repeats),
        CASE(refusals_during_a_block_neither_extend_it_nor_count),
        CASE(offences_are_forgotten_a_day_after_the_last_block_ends),
        CASE(unblock_and_clear_forget_offences),
        CASE(a_peek_a_forced_take_and_a_wait_that_ends_well_are_no_offence),
        CASE(a_shadow_policy_reports_a_block_and_never_begins_one),
        CASE(the_list_has_each_block_that_holds_now_once),
        CASE(the_list_gives_back_any_key_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
