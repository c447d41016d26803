/* nutcracker in front of two servers. It runs a script wherever its first key lives. */
#include "redis/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define KEYS 32

static struct redis_server second;
static pid_t proxy;
static int sharding_port, plain_port;

static int run_proxy(void *config)
{
    execl("/usr/sbin/nutcracker", "nutcracker", "-c", config, "-o", scratch_path(), "-a",
          "127.0.0.1", "-s", text_of("%d", reserve_port()), NULL);
    perror("nutcracker");
    return 127;
}

static void write_pool(FILE *file, const char *name, int port)
{
    fprintf(file,
            "%s:\n  listen: 127.0.0.1:%d\n  redis: true\n  hash_tag: \"{}\"\n  servers:\n"
            "  - 127.0.0.1:%d:1 first\n",
            name, port, server->port);
}

static void use_proxy(int port)
{
    use_url(text_of("redis://127.0.0.1:%d?timeout=60s", port));
}

static int start_proxy(void **state)
{
    (void)state;
    use_rig((struct redis_plan){.shape = "redis"});
    second.clock_path = server->clock_path;
    redis_server_start(&second, "");
    char config[128];
    snprintf(config, sizeof config, "%s", scratch_path());
    FILE *file = fopen(config, "we");
    assert_non_null(file);
    write_pool(file, "plain", plain_port = reserve_port());
    write_pool(file, "sharding", sharding_port = reserve_port());
    fprintf(file, "  - 127.0.0.1:%d:1 second\n", second.port);
    assert_int_equal(fclose(file), 0);
    proxy = child_start(run_proxy, config);
    wait_until((use_proxy(sharding_port), try_take("k", "9/h") == RATION_OK));
    return 0;
}

static int stop_proxy(void **state)
{
    kill(proxy, SIGKILL);
    child_wait(proxy);
    redis_server_kill(&second);
    return stop_rig(state);
}

static int start_sharded(void **state)
{
    start_empty(state);
    redis_text(&second, "FLUSHALL");
    use_proxy(sharding_port);
    return 0;
}

/* The proxy's hash tells names apart better by their starts than by their ends. */
static const char *key_at(int index)
{
    return text_of("%d of the keys", index);
}

static bool both_servers_have_keys(void)
{
    return strcmp(redis_text(server, "DBSIZE"), "0") != 0 &&
           strcmp(redis_text(&second, "DBSIZE"), "0") != 0;
}

static void batches_pass_exactly_the_limit_whichever_key_comes_first(void **state)
{
    (void)state;
    static const char *const rules[] = {"10/h", "10/h bucket", "10/h sliding"};
    for (size_t rule = 0; rule < 3; rule++) {
        int accepted = 0;
        for (int first = 0; first < KEYS; first++) {
            ration_request requests[KEYS];
            ration_result results[KEYS];
            for (int i = 0; i < KEYS; i++)
                requests[i] = request_of(key_at((first + i) % KEYS), rules[rule]);
            assert_ok(ration_take_batch(store, requests, KEYS, results, NULL, &test_error));
            for (int i = 0; i < KEYS; i++)
                accepted += results[i].accepted;
        }
        assert_int_equal(accepted, 10 * KEYS);
    }
    assert_true(both_servers_have_keys());
}

static void give_backs_and_clears_reach_all_of_a_keys_state(void **state)
{
    (void)state;
    use_url(text_of("redis://127.0.0.1:%d?timeout=60s&prefix=p", sharding_port));
    for (int i = 0; i < KEYS; i++) {
        ration_request request = request_of(key_at(i), "10/h counter");
        const char *key = request.limits->key;
        request.receipt = &(ration_receipt){{0}};
        request.cost = 2;
        take_request(request);
        assert_ok(ration_request_give_back(store, &request, NULL, &test_error));
        take_request(request);
        take_cost(key, "10/h sliding", 2);
        assert_ok(ration_give_back(store, key, strlen(key), NULL, 1, NULL, &test_error));
        assert_int_equal(peek(key, "10/h counter").used, 1);
        assert_int_equal(peek(key, "10/h sliding").used, 1);
    }
    assert_true(both_servers_have_keys());
    for (int i = 0; i < KEYS; i++)
        assert_ok(ration_clear(store, key_at(i), strlen(key_at(i)), &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
    assert_string_equal(redis_text(&second, "DBSIZE"), "0");
}

static void a_long_windows_former_count_is_found_on_another_server(void **state)
{
    (void)state;
    for (int i = 0; i < KEYS; i++) {
        take_cost(key_at(i), "10/day counter", 3);
        assert_int_equal(take(key_at(i), "10/day").used, 4);
        assert_int_equal(take(key_at(i), "10/day").used, 5);
    }
    assert_true(both_servers_have_keys());
}

static void limits_on_different_servers_are_invalid_and_charge_nothing(void **state)
{
    (void)state;
    int together = 0;
    for (int i = 0; i < KEYS; i++) {
        ration_request request = request_of(key_at(i), "99/h");
        request_add(&request, "all", "99/h");
        ration_result result;
        ration_status status = ration_request_take(store, &request, &result, &test_error);
        if (status != RATION_OK)
            assert_error(status, RATION_INVALID, "behind a sharding proxy");
        together += status == RATION_OK;
        assert_int_equal(peek(key_at(i), "99/h").used, status == RATION_OK);
    }
    assert_in_range(together, 1, KEYS - 1);
    assert_int_equal(peek("all", "99/h").used, together);
}

static void limits_with_one_hash_tag_pass_together(void **state)
{
    (void)state;
    for (int i = 0; i < KEYS; i++) {
        ration_request request = request_of(text_of("%d{shop}", i), "1/h");
        request_add(&request, "{shop}all", "10/h bucket");
        assert_int_equal(take_request(request).accepted, i < 10);
    }
}

static void several_requests_are_taken_in_turn_and_never_pass_too_much(void **state)
{
    (void)state;
    for (int i = 0; i < KEYS; i++) {
        ration_request both[] = {request_of(key_at(i), "1/h"), request_of("all", "10/h")};
        ration_result result;
        assert_ok(ration_take_all(store, both, 2, &result, NULL, &test_error));
        assert_int_equal(result.accepted, i < 10);
        assert_int_equal(peek(key_at(i), "1/h").used, i < 10);
    }
}

static void a_walk_that_would_miss_a_server_is_invalid(void **state)
{
    (void)state;
    const ration_policy *policy = policy_request("k", "limits = 9/h").policy;
    uint64_t count;
    assert_error(ration_count_keys(store, &policy, 1, &count, &test_error), RATION_INVALID,
                 "sharding proxy");
    assert_error(ration_clear_policy(store, policy, NULL, &test_error), RATION_INVALID,
                 "sharding proxy");
}

static void servers_that_forbid_info_are_still_told_apart(void **state)
{
    redis_text(server, "ACL SETUSER default -info");
    redis_text(&second, "ACL SETUSER default -info");
    limits_on_different_servers_are_invalid_and_charge_nothing(state);
    redis_text(server, "ACL SETUSER default +info");
    redis_text(&second, "ACL SETUSER default +info");
}

static void a_proxy_for_one_server_hinders_nothing(void **state)
{
    (void)state;
    use_proxy(plain_port);
    ration_request request = request_of("a", "9/h");
    for (int i = 1; i < RATION_MAX_LIMITS; i++)
        request_add(&request, key_at(i), "9/h");
    assert_true(take_request(request).accepted);
    request = policy_request("k", "limits = 9/h");
    take_request(request);
    uint64_t cleared;
    assert_ok(ration_clear_policy(store, request.policy, &cleared, &test_error));
    assert_int_equal(cleared, 1);
}

#define proxy_test(name) cmocka_unit_test_setup(name, start_sharded)

int main(void)
{
    const struct CMUnitTest tests[] = {
        proxy_test(batches_pass_exactly_the_limit_whichever_key_comes_first),
        proxy_test(give_backs_and_clears_reach_all_of_a_keys_state),
        proxy_test(a_long_windows_former_count_is_found_on_another_server),
        proxy_test(limits_on_different_servers_are_invalid_and_charge_nothing),
        proxy_test(limits_with_one_hash_tag_pass_together),
        proxy_test(several_requests_are_taken_in_turn_and_never_pass_too_much),
        proxy_test(a_walk_that_would_miss_a_server_is_invalid),
        proxy_test(servers_that_forbid_info_are_still_told_apart),
        proxy_test(a_proxy_for_one_server_hinders_nothing),
    };
    return cmocka_run_group_tests(tests, start_proxy, stop_proxy);
}
