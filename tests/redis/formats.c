/* What we write to Redis, and what we make of what we find there. */
#include "redis/fixture.h"

static const char *const each_kind[] = {"5/min", "5/min sliding", "5/min bucket"};
#define KINDS (sizeof each_kind / sizeof *each_kind)

static ration_status give_back(const char *rule)
{
    return ration_give_back(store, "k", 1, rule != NULL ? rule_of(rule) : NULL, 1, NULL,
                            &test_error);
}

static ration_result take_with_receipt(const char *rule, ration_receipt *receipt)
{
    ration_request request = request_of("k", rule);
    request.receipt = receipt;
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    return result;
}

static bool return_receipt(const char *rule, ration_receipt *receipt)
{
    ration_request request = request_of("k", rule);
    request.receipt = receipt;
    bool refunded;
    assert_ok(ration_request_give_back(store, &request, &refunded, &test_error));
    return refunded;
}

static void a_counter_is_a_decimal_count_at_prefix_and_key(void **state)
{
    (void)state;
    use_store("&prefix=shop:");
    take_cost("k", "2000000000/min counter", 100000000);
    advance(RATION_SECOND);
    take("k", "2000000000/min counter");
    assert_string_equal(redis_text(server, "KEYS *"), "shop:k");
    assert_string_equal(redis_text(server, "GET shop:k"), "100000001");
    assert_string_equal(redis_text(server, "PTTL shop:k"), "59000");
    assert_int_equal(calls_of(server, "hget"), 0);
}

static void a_counter_that_another_program_wrote_is_continued(void **state)
{
    (void)state;
    redis_text(server, "SET k 4 EX 30");
    ration_result result = take("k", "5/min counter");
    assert_int_equal(result.used, 5);
    assert_int_equal(result.reset_in_us, 30 * RATION_SECOND);
    assert_false(take("k", "5/min counter").accepted);
}

static void a_period_rounds_up_to_whole_milliseconds_in_a_counter(void **state)
{
    (void)state;
    ration_rule rule = {.limit = 1, .period_us = 1500, .flags = RATION_COUNTER};
    ration_result result;
    assert_ok(ration_take(store, "k", 1, &rule, 1, &result, &test_error));
    assert_int_equal(result.reset_in_us, 2000);
    assert_string_equal(redis_text(server, "PTTL k"), "2");
}

static void the_names_of_keys_stay_as_released(void **state)
{
    (void)state;
    take("k", "5/min bucket");
    assert_string_equal(redis_text(server, "KEYS *"), HASH_OF_K);
    redis_text(server, "FLUSHALL");
    take("a~ration~b", "5/min counter");
    assert_string_equal(redis_text(server, "KEYS *"), "a~ration~b~ration~counter:021560");
}

static void a_key_named_like_our_own_reaches_no_other_state(void **state)
{
    (void)state;
    take("k", "1/min bucket");
    assert_int_equal(take(HASH_OF_K, "5/min").used, 1);
    assert_int_equal(take(HASH_OF_K, "5/min counter").used, 1);
    assert_int_equal(take(HASH_OF_K, "5/min bucket").used, 1);
    assert_ok(ration_clear(store, HASH_OF_K, strlen(HASH_OF_K), &test_error));
    assert_false(take("k", "1/min bucket").accepted);
}

/* On the fast path and on the general one. */
static void assert_take_finds_damage(const char *rule)
{
    ration_result result;
    ration_receipt receipt;
    ration_request request = request_of("k", rule);
    request.receipt = &receipt;
    assert_error(try_take("k", rule), RATION_DAMAGED, "damaged");
    assert_error(ration_peek(store, "k", 1, rule_of(rule), 1, &result, &test_error), RATION_DAMAGED,
                 "damaged");
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_DAMAGED,
                 "damaged");
}

static void assert_damaged_and_untouched(const char *rule)
{
    int64_t changes = redis_info(server, "persistence", "rdb_changes_since_last_save:");
    assert_take_finds_damage(rule);
    assert_error(give_back(rule), RATION_DAMAGED, "clear the key");
    if (strstr(rule, "counter") == NULL)
        assert_error(give_back(NULL), RATION_DAMAGED, "clear the key");
    assert_int_equal(redis_info(server, "persistence", "rdb_changes_since_last_save:"), changes);

    ration_request request = request_of("k", rule);
    assert_ok(ration_request_clear(store, &request, &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
}

static void a_counter_that_is_no_canonical_count_is_damaged(void **state)
{
    (void)state;
    static const char *const values[] = {"-1", "1.5", "007", "2147483648", "text", "",   "-0",
                                         "+1", " 1",  "1 ",  "1e3",        "0x1",  "00", "1\n"};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        redis_text(server, "SET k %s EX 60", values[i]);
        assert_damaged_and_untouched("5/min counter");
    }
    redis_text(server, "RPUSH k 1");
    assert_damaged_and_untouched("5/min renew counter");
    redis_text(server, "SET k 2147483647 EX 60");
    assert_int_equal(take("k", "5/min counter").used, RATION_MAX_COUNT);
}

static void a_counter_without_expiry_gets_one_from_an_accepted_take(void **state)
{
    (void)state;
    for (int with_receipt = 0; with_receipt < 2; with_receipt++) {
        redis_text(server, "SET k 4");
        assert_error(give_back("5/min counter"), RATION_DAMAGED, "damaged");
        assert_int_equal(peek("k", "5/min counter").used, 4);
        assert_string_equal(redis_text(server, "PTTL k"), "-1");

        ration_receipt receipt;
        ration_result result = take_with_receipt("5/min counter", with_receipt ? &receipt : NULL);
        assert_true(result.accepted);
        assert_int_equal(result.used, 5);
        assert_int_equal(result.reset_in_us, RATION_MINUTE);
        assert_string_equal(redis_text(server, "PTTL k"), "60000");
    }
}

static void a_full_counter_without_expiry_is_damaged(void **state)
{
    (void)state;
    redis_text(server, "SET k 5");
    assert_damaged_and_untouched("5/min counter");
    redis_text(server, "SET k 6");
    assert_damaged_and_untouched("5/min renew counter");
}

static void a_hash_that_we_did_not_write_is_damaged(void **state)
{
    (void)state;
    static const char *const commands[] = {
        "SET " HASH_OF_K " 1",
        "HSET " HASH_OF_K " other 1",
        "HSET " HASH_OF_K " states short",
        "HSET " HASH_OF_K " states ................................",
    };
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        redis_text(server, commands[i]);
        assert_damaged_and_untouched(each_kind[1 + i % 2]);
    }
    take("k", "5/min sliding");
    redis_text(server, "HDEL " HASH_OF_K " %b", "l\0\x38\x9c\x1c\0\0\0\0\0\0\0", (size_t)12);
    assert_damaged_and_untouched("5/min sliding");
}

static void no_byte_changed_in_a_hash_gives_worse_than_damaged(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int damaged = 0;
    for (int round = 0; round < 500; round++) {
        static const char *const rules[] = {"5/min", "5/min sliding", "5/min bucket",
                                            "5/year calendar", "5 concurrent"};
        const char *rule = rules[round % 5];
        ration_receipt receipt;
        ration_receipt later;
        take_with_receipt(rule, &receipt);
        advance(RATION_SECOND);
        take_with_receipt(rule, &later);

        redisReply *all = redis_reply(server, "HGETALL " HASH_OF_K);
        redisReply **pair = all->element + 2 * random_below(&seed, all->elements / 2);
        pair[1]->str[random_below(&seed, pair[1]->len)] = (char)random_below(&seed, 256);
        redis_text(server, "HSET " HASH_OF_K " %b %b", pair[0]->str, pair[0]->len, pair[1]->str,
                   pair[1]->len);
        freeReplyObject(all);

        ration_request request = request_of("k", rule);
        request.receipt = &receipt;
        ration_result result;
        ration_status statuses[2];
        statuses[0] = ration_request_give_back(store, &request, NULL, &test_error);
        statuses[1] = ration_request_take(store, &request, &result, &test_error);
        for (size_t i = 0; i < 2; i++) {
            if (statuses[i] != RATION_OK && statuses[i] != RATION_DAMAGED)
                fail_test("round %d: %s", round, test_error.message);
            damaged += statuses[i] == RATION_DAMAGED;
        }
        assert_ok(ration_clear(store, "k", 1, &test_error));
    }
    assert_true(damaged > 0);
}

static void damage_in_one_limit_charges_no_other(void **state)
{
    (void)state;
    redis_text(server, "SET bad text");
    ration_request requests[] = {request_of("k", "5/min"), request_of("k", "5/min"),
                                 request_of("k", "5/min")};
    request_add(&requests[1], "bad", "5/min counter");
    ration_result results[3];
    ration_status statuses[3];
    assert_error(ration_take_batch(store, requests, 3, results, statuses, &test_error),
                 RATION_DAMAGED, "counter is damaged");
    assert_int_equal(statuses[1], RATION_DAMAGED);
    assert_int_equal(statuses[2], RATION_OK);
    assert_int_equal(results[2].used, 2);
}

static void every_key_expires_when_its_last_state_does(void **state)
{
    (void)state;
    for (size_t i = 0; i < KINDS; i++) {
        ration_receipt receipt;
        take_with_receipt(each_kind[i], &receipt);
        take_with_receipt(each_kind[i], &receipt);
        assert_true(return_receipt(each_kind[i], &receipt));
    }
    ration_request several = request_of("k", "3/min counter");
    request_add(&several, "k", "5/h");
    ration_result result;
    assert_ok(ration_request_take(store, &several, &result, &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "2");
    assert_string_equal(redis_text(server, "PTTL k"), "60000");
    assert_string_equal(redis_text(server, "PTTL " HASH_OF_K), "3600000");
    advance(RATION_HOUR + RATION_MILLISECOND);
    assert_string_equal(redis_text(server, "KEYS *"), "");
}

static void lapsed_states_leave_a_hash_that_lives_on(void **state)
{
    (void)state;
    take("k", "5/d bucket");
    for (int i = 0; i < 400; i++) {
        ration_receipt receipt;
        take_with_receipt("5000/min sliding", &receipt);
        advance(RATION_MILLISECOND);
    }
    assert_string_equal(redis_text(server, "HLEN " HASH_OF_K), "801");
    advance(RATION_MINUTE);
    take("k", "5/d bucket");
    assert_string_equal(redis_text(server, "HLEN " HASH_OF_K), "1");
    assert_string_equal(redis_text(server, "HSTRLEN " HASH_OF_K " states"), "32");
}

static void assert_applications_key_is_left_alone(void)
{
    char before[256];
    static const char look[] =
        "return redis.sha1hex(redis.call('DUMP', 'k')) .. redis.call('PTTL', 'k')";
    snprintf(before, sizeof before, "%s", redis_text(server, "EVAL %s 0", look));
    for (size_t i = 0; i < KINDS; i++) {
        ration_receipt receipt;
        assert_int_equal(take("k", each_kind[i]).used, 1);
        assert_int_equal(take_with_receipt(each_kind[i], &receipt).used, 2);
        assert_true(return_receipt(each_kind[i], &receipt));
        assert_ok(give_back(each_kind[i]));
    }
    take("k", "5/min");
    assert_ok(give_back(NULL));
    assert_int_equal(peek("k", "5/min").used, 0);
    assert_ok(ration_clear(store, "k", 1, &test_error));
    assert_string_equal(redis_text(server, "EVAL %s 0", look), before);
    redis_text(server, "FLUSHALL");
}

static void without_a_prefix_only_a_counter_touches_a_bare_name(void **state)
{
    (void)state;
    static const char *const commands[] = {"SET k 3", "SET k 3 EX 3600", "SET k text EX 30",
                                           "HSET k name Ann", "RPUSH k 1"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        redis_text(server, commands[i]);
        assert_applications_key_is_left_alone();
    }
    redis_text(server, "HSET k name Ann");
    redis_text(server, "EXPIRE k 30");
    assert_applications_key_is_left_alone();
}

static void with_a_prefix_a_give_back_and_a_clear_reach_a_counter_without_its_rule(void **state)
{
    (void)state;
    use_store("&prefix=shop:");
    take_cost("k", "5/min counter", 3);
    take("k", "5/min bucket");
    assert_ok(give_back(NULL));
    assert_string_equal(redis_text(server, "GET shop:k"), "2");
    assert_ok(ration_clear(store, "k", 1, &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
}

static void a_namespace_shares_no_name_whatever_the_key(void **state)
{
    (void)state;
    static const char *const spaces[] = {"", "&namespace=a", "&namespace=ab"};
    static const char *const keys[] = {"k", "a:k", "bk", "k~ration~v1/a:"};
    for (size_t i = 0; i < 12; i++) {
        use_store(spaces[i / 4]);
        assert_int_equal(take(keys[i % 4], "5/min bucket").used, 1);
        assert_int_equal(take(keys[i % 4], "5/min counter").used, 1);
        ration_request request = policy_request(keys[i % 4], "limits = 5/min");
        assert_int_equal(take_request(request).used, 1);
        uint64_t count;
        assert_ok(ration_count_keys(store, &request.policy, 1, &count, &test_error));
        assert_int_equal(count, 1 + i % 4);
    }
}

static void a_clock_that_steps_back_credits_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < KINDS; i++)
        take_cost("k", each_kind[i], 4);
    advance(-RATION_HOUR);
    for (size_t i = 0; i < KINDS; i++)
        assert_int_equal(take("k", each_kind[i]).used, 5);
    advance(RATION_HOUR + RATION_SECOND);
    for (size_t i = 0; i < KINDS; i++)
        assert_false(take("k", each_kind[i]).accepted);
}

static void a_renewal_that_pulls_the_close_earlier_voids_receipts(void **state)
{
    (void)state;
    ration_receipt receipt;
    take_with_receipt("5/h renew counter", &receipt);
    assert_int_equal(take("k", "5/s renew counter").reset_in_us, RATION_SECOND);
    advance(RATION_SECOND);
    take("k", "5/h renew counter");
    assert_false(return_receipt("5/h renew counter", &receipt));
}

static void a_batch_renews_a_counter_in_order(void **state)
{
    (void)state;
    for (int general = 0; general < 2; general++) {
        const char *key = general ? "a" : "b";
        ration_request requests[] = {
            request_of(key, "5/h renew counter"), request_of(key, "5/s renew counter"),
            request_of(key, "5/min renew counter"), request_of("other", each_kind[general])};
        ration_result results[4];
        assert_ok(ration_take_batch(store, requests, 4, results, NULL, &test_error));
        for (int i = 0; i < 3; i++)
            assert_int_equal(results[i].used, i + 1);
        assert_string_equal(redis_text(server, "PTTL %s", key), "60000");
    }
}

static void a_log_stays_exact_when_its_totals_and_positions_wrap(void **state)
{
    (void)state;
    static const char plant[] =
        "local time = redis.call('TIME'); local now = time[1] * 1e6 + time[2];"
        "local id, position = 'l' .. struct.pack('<I7', 8 * 60e6), 2^32 - 1;"
        "redis.call('HSET', KEYS[1],"
        "  'states', struct.pack('<dc8dI4I4', now, id, now + 60e6, 1, position),"
        "  id .. struct.pack('<I4', position), struct.pack('<ddI4', now, 2^52 - 3, 2))";
    redis_text(server, "EVAL %s 1 " HASH_OF_K, plant);
    for (int used = 4; used <= 6; used += 2) {
        advance(10 * RATION_SECOND);
        assert_int_equal(take_cost("k", "6/min sliding", 2).used, used);
    }
    assert_int_equal(take_cost("k", "6/min sliding", 3).retry_after_us, 50 * RATION_SECOND);
    advance(45 * RATION_SECOND);
    assert_int_equal(take("k", "6/min sliding").used, 5);
    assert_string_equal(redis_text(server, "HLEN " HASH_OF_K), "4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(a_counter_is_a_decimal_count_at_prefix_and_key),
        test(a_counter_that_another_program_wrote_is_continued),
        test(a_period_rounds_up_to_whole_milliseconds_in_a_counter),
        test(the_names_of_keys_stay_as_released),
        test(a_key_named_like_our_own_reaches_no_other_state),
        test(a_counter_that_is_no_canonical_count_is_damaged),
        test(a_counter_without_expiry_gets_one_from_an_accepted_take),
        test(a_full_counter_without_expiry_is_damaged),
        test(a_hash_that_we_did_not_write_is_damaged),
        test(no_byte_changed_in_a_hash_gives_worse_than_damaged),
        test(damage_in_one_limit_charges_no_other),
        test(every_key_expires_when_its_last_state_does),
        test(lapsed_states_leave_a_hash_that_lives_on),
        test(without_a_prefix_only_a_counter_touches_a_bare_name),
        test(with_a_prefix_a_give_back_and_a_clear_reach_a_counter_without_its_rule),
        test(a_namespace_shares_no_name_whatever_the_key),
        test(a_clock_that_steps_back_credits_nothing),
        test(a_renewal_that_pulls_the_close_earlier_voids_receipts),
        test(a_batch_renews_a_counter_in_order),
        test(a_log_stays_exact_when_its_totals_and_positions_wrap),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
