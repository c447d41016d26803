/* ration_open_redis(): our commands on the caller's own client. */
#include "redis/fixture.h"

#include <stdio.h>

static redisContext *client;
static int commands;
static const char *refusal; /* the server's next answer, in place of the real one */

static ration_reply send_with_hiredis(void *connection, size_t argc, const char *const *argv,
                                      const size_t *argv_len, char *text, size_t size)
{
    commands++;
    if (refusal != NULL) {
        snprintf(text, size, "%s", refusal);
        refusal = NULL;
        return RATION_REPLY_ERROR;
    }
    redisContext *context = connection;
    redisReply *reply = redisCommandArgv(context, (int)argc, (const char **)argv, argv_len);
    if (reply == NULL) {
        snprintf(text, size, "%s", context->errstr);
        return RATION_REPLY_FAILED;
    }
    assert_true(reply->type == REDIS_REPLY_STRING || reply->type == REDIS_REPLY_ERROR);
    assert_true(strlen(reply->str) == reply->len);
    snprintf(text, size, "%s", reply->str);
    ration_reply kind = reply->type == REDIS_REPLY_ERROR ? RATION_REPLY_ERROR : RATION_REPLY_STRING;
    freeReplyObject(reply);
    return kind;
}

static int borrow(void **state)
{
    start_empty(state);
    close_store(state);
    client = redisConnect("127.0.0.1", server->port);
    commands = 0;
    assert_ok(ration_open_redis(send_with_hiredis, client, "p:", 2, NULL, &store, &test_error));
    return 0;
}

static int give_up(void **state)
{
    redisFree(client);
    return close_store(state);
}

static void it_shares_its_keys_with_a_store_of_the_same_prefix(void **state)
{
    (void)state;
    take("k", "9/min");
    take("k", "9/min sliding");
    take("gone", "9/min");
    take_cost("k", "9/min bucket", 3);
    assert_ok(ration_give_back(store, "k", 1, rule_of("9/min bucket"), 2, NULL, &test_error));
    assert_ok(ration_clear(store, "gone", 4, &test_error));
    use_store("&prefix=p:");
    assert_int_equal(peek("k", "9/min").used, 1);
    assert_int_equal(peek("k", "9/min sliding").used, 1);
    assert_int_equal(peek("k", "9/min bucket").used, 1);
    assert_int_equal(peek("gone", "9/min").used, 0);
}

static void a_missing_script_costs_one_more_command_once(void **state)
{
    (void)state;
    redis_text(server, "SCRIPT FLUSH");
    take("k", "9/min");
    assert_int_equal(take("k", "9/min").used, 2);
    assert_int_equal(commands, 3);
}

static void the_longest_reply_fits(void **state)
{
    (void)state;
    ration_receipt receipt;
    ration_request request = request_of("k", "2147483647/2147483647s bucket");
    for (int i = 1; i < RATION_MAX_LIMITS; i++)
        request_add(&request, "k", text_of("2147483647/%ds bucket", 2147483647 - i));
    request.cost = RATION_MAX_COUNT - 1;
    request.wait_us = RATION_MAX_DURATION;
    request.receipt = &receipt;
    ration_request requests[] = {request, request};
    ration_result results[2];
    assert_ok(ration_take_batch(store, requests, 2, results, NULL, &test_error));
    assert_true(results[1].accepted);
    assert_int_equal(results[1].delay_us, RATION_MAX_DURATION - 2 * RATION_SECOND);
}

static void a_clusters_errors_are_handled_as_on_our_own_connections(void **state)
{
    (void)state;
    refusal = "TRYAGAIN Multiple keys request during rehashing of slot";
    assert_int_equal(take("k", "9/min bucket").used, 1);
    refusal = "CROSSSLOT Keys in request don't hash to the same slot";
    assert_error(try_take("k", "9/min bucket"), RATION_INVALID, "hash tag");
    refusal = "ERR CROSSSLOT Keys in request don't hash to the same slot";
    assert_error(try_take("k", "9/min bucket"), RATION_INVALID, "hash tag");
}

static void the_clients_failure_is_passed_on_and_nothing_is_sent_again(void **state)
{
    (void)state;
    take("k", "9/min");
    redis_text(server, "CLIENT KILL TYPE normal");
    commands = 0;
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, client->errstr);
    assert_true(client->err != 0);
    assert_int_equal(commands, 1);
}

static void a_short_lived_store_asks_only_about_the_keys_that_it_uses(void **state)
{
    (void)state;
    ration_request request = request_of("a", "9999/min");
    request_add(&request, "b", "9999/min");
    take_request(request);
    commands = 0;
    take_request(request);
    assert_int_equal(commands, 3);
    for (int i = 0; i < 40; i++)
        take_request(request);
    commands = 0;
    assert_int_equal(take_request(request).used, 43);
    assert_int_equal(commands, 1);
}

static void a_policys_keys_are_counted_and_cleared(void **state)
{
    (void)state;
    ration_request request = policy_request("k", "limits = 9/min");
    take_request(request);
    uint64_t count;
    assert_ok(ration_count_keys(store, &request.policy, 1, &count, &test_error));
    assert_int_equal(count, 1);
    assert_ok(ration_clear_policy(store, request.policy, &count, &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
}

/* Lua that each script is to start with. */
static const char *prelude;

static ration_reply send_with_prelude(void *connection, size_t argc, const char *const *argv,
                                      const size_t *argv_len, char *text, size_t size)
{
    static char script[1 << 17];
    const char *words[16];
    size_t lens[16];
    assert_true(argc <= 16);
    memcpy(words, argv, argc * sizeof *argv);
    memcpy(lens, argv_len, argc * sizeof *argv_len);
    if (argv_len[0] == strlen("EVAL")) {
        words[1] = script;
        lens[1] =
            (size_t)snprintf(script, sizeof script, "%s %.*s", prelude, (int)argv_len[1], argv[1]);
    }
    return send_with_hiredis(connection, argc, words, lens, text, size);
}

static void no_script_touches_a_key_that_it_does_not_declare(void **state)
{
    close_store(state);
    redis_text(server, "SCRIPT FLUSH");
    prelude = "local declared = {} for _, key in ipairs(KEYS) do declared[key] = true end "
              "local function strict(call) return function(command, key, ...) "
              "  if not key then return call(command) end "
              "  assert(declared[key] or command == 'SCAN' or command == 'INFO', 'undeclared key') "
              "  return call(command, key, ...) end end "
              "local redis = {call = strict(redis.call), pcall = strict(redis.pcall), "
              "  error_reply = redis.error_reply, REDIS_VERSION_NUM = redis.REDIS_VERSION_NUM}";
    assert_ok(ration_open_redis(send_with_prelude, client, "", 0, NULL, &store, &test_error));
    take("k", "9/min");
    take("k", "9/min counter");
    assert_ok(ration_give_back(store, "k", 1, NULL, 1, NULL, &test_error));
    ration_request request = request_of("k", "9/min counter");
    assert_ok(ration_request_clear(store, &request, &test_error));
    a_policys_keys_are_counted_and_cleared(state);
}

static bool count_block(void *count, const ration_block_entry *entry)
{
    *(size_t *)count += entry->key_len == RATION_MAX_KEY_LEN;
    return true;
}

static void a_long_reply_that_was_cut_short_is_asked_for_again(void **state)
{
    (void)state;
    static char key[RATION_MAX_KEY_LEN];
    const ration_policy *policy = policy_request("k", "limits = 9/min").policy;
    for (key[0] = 1; key[0] <= 20; key[0]++)
        assert_ok(ration_block(store, policy, key, sizeof key, RATION_HOUR, NULL, &test_error));
    size_t count = 0;
    assert_ok(ration_list_blocks(store, policy, count_block, &count, &test_error));
    assert_int_equal(count, 20);
}

/* Runs each script as Redis 6.2 would: without the version's number, on a server that is set up to
 * lack the newer commands. tests/newest/redis.sh tries the real thing. */
static void a_server_that_is_too_old_is_named_as_the_cause_of_any_first_take(void **state)
{
    give_up(state);
    struct redis_server old = {0};
    redis_server_start(&old, "rename-command PEXPIRETIME \"\"");
    client = redisConnect("127.0.0.1", old.port);
    prelude =
        "local redis = {call = redis.call, pcall = redis.pcall, error_reply = redis.error_reply}";
    assert_ok(ration_open_redis(send_with_prelude, client, "", 0, NULL, &store, &test_error));
    static const char *const rules[] = {"9/min", "9/min bucket", "9/min sliding"};
    for (size_t i = 0; i < 3; i++)
        assert_error(try_take("k", rules[i]), RATION_UNAVAILABLE, "too old: use Redis 7.0");
    assert_string_equal(redis_text(&old, "DBSIZE"), "0");
    redis_server_kill(&old);
}

#define borrowed_test(name) cmocka_unit_test_setup_teardown(name, borrow, give_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        borrowed_test(it_shares_its_keys_with_a_store_of_the_same_prefix),
        borrowed_test(a_missing_script_costs_one_more_command_once),
        borrowed_test(the_longest_reply_fits),
        borrowed_test(a_clusters_errors_are_handled_as_on_our_own_connections),
        borrowed_test(the_clients_failure_is_passed_on_and_nothing_is_sent_again),
        borrowed_test(a_short_lived_store_asks_only_about_the_keys_that_it_uses),
        borrowed_test(a_policys_keys_are_counted_and_cleared),
        borrowed_test(no_script_touches_a_key_that_it_does_not_declare),
        borrowed_test(a_long_reply_that_was_cut_short_is_asked_for_again),
        borrowed_test(a_server_that_is_too_old_is_named_as_the_cause_of_any_first_take),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
