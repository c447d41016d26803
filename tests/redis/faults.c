/* Servers that are down, unwilling or not Redis, and what the failure policies make of them. */
#include "redis/fixture.h"
#include "redis/mock.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_HIT "$14\r\n0 0 0 1000 1 0\r\n"

static struct mock *use_mock(const char *options)
{
    close_store(NULL);
    struct mock *mock = mock_start();
    use_url(text_of("redis://127.0.0.1:%d?%s", mock->port, options));
    return mock;
}

/* Every policy, on a server that fails in this way. */
static void assert_policies_answer(const char *url, ration_status cause, const char *words)
{
    char base[256];
    snprintf(base, sizeof base, "%s", url);
    static const char *const rules[] = {"1/min", "1/min sliding"};
    for (size_t i = 0; i < 2; i++) {
        use_url(base);
        assert_error(try_take("new", rules[i]), cause, words);
        assert_non_null(strstr(test_error.message, "redis://127.0.0.1:"));

        static const char *const policies[] = {"accept", "refuse", "local&fallback=memory:"};
        for (size_t policy = 0; policy < 3; policy++) {
            use_url(text_of("%s&on_failure=%s", base, policies[policy]));
            ration_result first = take("new", rules[i]);
            assert_true(first.degraded);
            assert_int_equal(first.cause, cause);
            assert_non_null(strstr(test_error.message, words));
            assert_int_equal(first.accepted, policy != 1);
            assert_int_equal(take("new", rules[i]).accepted, policy == 0);
        }
    }
}

static void assert_server_fails_with(ration_status cause, const char *words)
{
    assert_policies_answer(redis_rig_url(rig), cause, words);
    use_store("");
    assert_error(try_take("new", "1/min"), cause, words);
}

/* A command whose reply nobody waits for. */
static redisContext *begin(const struct redis_server *on, const char *format, const char *argument)
{
    redisContext *context = redisConnectUnix(on->socket_path);
    assert_int_equal(redisAppendCommand(context, format, argument), REDIS_OK);
    assert_int_equal(redisBufferWrite(context, NULL), REDIS_OK);
    return context;
}

static void finish(redisContext *context)
{
    void *reply;
    assert_int_equal(redisGetReply(context, &reply), REDIS_OK);
    freeReplyObject(reply);
    redisFree(context);
}

static void a_server_out_of_memory_is_full_and_still_refuses_and_clears(void **state)
{
    (void)state;
    take("spent", "1/min");
    redis_text(server, "CONFIG SET maxmemory 1");
    assert_server_fails_with(RATION_FULL, "raise its maxmemory");
    assert_false(take("spent", "1/min").accepted);
    assert_ok(ration_clear(store, "spent", 5, &test_error));
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
}

static void a_server_out_of_memory_goes_on_counting_the_keys_that_it_has(void **state)
{
    (void)state;
    static const char *const rules[] = {"3/min", "3/min sliding", "3/min bucket",
                                        "3/year calendar"};
    for (size_t i = 0; i < 4; i++)
        take(rules[i], rules[i]);
    ration_request penalized = policy_request("k", "limits = 1/min\npenalty = 1h");
    take_request(penalized);
    advance(RATION_MILLISECOND);
    redis_text(server, "CONFIG SET maxmemory 1");
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(take(rules[i], rules[i]).used, 2);
        assert_ok(ration_give_back(store, rules[i], strlen(rules[i]), rule_of(rules[i]), 1, NULL,
                                   &test_error));
        assert_int_equal(take_cost(rules[i], rules[i], 2).used, 3);
        assert_false(take(rules[i], rules[i]).accepted);
    }
    assert_true(take_request(penalized).penalized);
    assert_true(take_request(penalized).blocked);
    assert_string_equal(redis_text(server, "DBSIZE"), "5");
}

static void a_server_out_of_memory_gives_each_take_of_a_batch_its_own_answer(void **state)
{
    (void)state;
    static const char *const rules[] = {"2/min", "2/min bucket", "2/min sliding"};
    use_store("&on_failure=accept");
    for (size_t i = 0; i < 3; i++) {
        const char *rule = rules[i];
        redis_text(server, "CONFIG SET maxmemory 0");
        redis_text(server, "FLUSHALL");
        take_cost("spent", rule, 2);
        take("live", rule);
        take("shared", rule);
        redis_text(server, "CONFIG SET maxmemory 1");
        ration_request requests[] = {request_of("new", rule),    request_of("spent", rule),
                                     request_of("shared", rule), request_of("live", rule),
                                     request_of("live", rule),   request_of("newer", rule)};
        request_add(&requests[2], "beside", rule);
        ration_result results[6];
        assert_ok(ration_take_batch(store, requests, 6, results, NULL, &test_error));
        for (size_t j = 0; j < 6; j++) {
            assert_int_equal(results[j].cause,
                             j == 0 || j == 2 || j == 5 ? RATION_FULL : RATION_OK);
            assert_int_equal(results[j].accepted, j != 1 && j != 4);
        }
        assert_string_equal(redis_text(server, "DBSIZE"), "3");
    }
}

static int lift_maxmemory(void **state)
{
    (void)state;
    redis_text(server, "CONFIG SET maxmemory 0");
    return 0;
}

static void a_server_that_forbids_the_clock_is_named_as_the_cause(void **state)
{
    (void)state;
    struct redis_server timeless = {0};
    redis_server_start(&timeless, "rename-command TIME \"\"");
    redis_text(server, "ACL SETUSER ann on >secret ~* +@all -time");
    for (int i = 0; i < 4; i++) {
        use_url(i < 2 ? text_of("redis://127.0.0.1:%d?timeout=60s", timeless.port)
                      : text_of("redis://ann:secret@127.0.0.1:%d?timeout=60s", server->port));
        assert_error(try_take("k", i % 2 ? "9/min bucket" : "9/min sliding"), RATION_UNAVAILABLE,
                     "forbids TIME in scripts");
    }
    redis_server_kill(&timeless);
}

static void a_replica_is_unavailable_until_it_is_promoted(void **state)
{
    (void)state;
    redis_text(server, "REPLICAOF 127.0.0.1 %d", reserve_port());
    assert_server_fails_with(RATION_UNAVAILABLE, "READONLY");
    redis_text(server, "REPLICAOF NO ONE");
    assert_true(take("new", "1/min").accepted);
}

static void assert_only_takes_that_fit_fail(ration_request offender, const char *words)
{
    ration_result alone = take_request(offender);
    assert_false(alone.accepted || alone.degraded || alone.penalized);
    assert_int_equal(alone.retry_after_us, RATION_MINUTE);

    ration_request requests[] = {request_of("new", "1/min"), offender, request_of("spent", "1/min"),
                                 request_of("spent", "1/min sliding")};
    ration_result results[4];
    assert_ok(ration_take_batch(store, requests, 4, results, NULL, &test_error));
    assert_non_null(strstr(test_error.message, words));
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(results[i].accepted, i == 0);
        assert_int_equal(results[i].cause, i == 0 ? RATION_UNAVAILABLE : RATION_OK);
    }
    assert_ok(ration_take_all(store, requests, 2, &alone, results, &test_error));
    assert_false(alone.accepted);
}

static void a_server_that_takes_no_writes_still_refuses_offenders_and_in_batches(void **state)
{
    (void)state;
    use_store("&on_failure=accept");
    ration_request offender = policy_request("k", "limits = 1/min\npenalty = 1h");
    take_request(offender);
    take("spent", "1/min");
    take("spent", "1/min sliding");

    redis_text(server, "CONFIG SET min-replicas-to-write 1");
    assert_only_takes_that_fit_fail(offender, "NOREPLICAS");
    redis_text(server, "CONFIG SET min-replicas-to-write 0");

    redis_text(server, "REPLICAOF 127.0.0.1 %d", reserve_port());
    assert_only_takes_that_fit_fail(offender, "READONLY");
    redis_text(server, "REPLICAOF NO ONE");

    /* A directory in its place makes the snapshot fail, as a full disk would. */
    assert_int_equal(mkdir(text_of("%s/dump.rdb", server->directory), 0700), 0);
    redis_text(server, "CONFIG SET save %s", "3600 1000000");
    redis_text(server, "BGSAVE");
    wait_until(take("other", "1000000000/min").degraded);
    assert_only_takes_that_fit_fail(offender, "MISCONF");
    redis_text(server, "CONFIG SET save %s", "");
    assert_int_equal(rmdir(text_of("%s/dump.rdb", server->directory)), 0);

    assert_true(take_request(offender).penalized);
}

static void a_server_that_is_loading_is_unavailable_until_it_is_done(void **state)
{
    (void)state;
    redis_text(server, "CONFIG SET rdbcompression no key-load-delay 20000 "
                       "loading-process-events-interval-bytes 1024");
    redis_text(server, "DEBUG POPULATE 5000 filler 1024");
    redisContext *reload = begin(server, "DEBUG %s", "RELOAD");
    wait_until(redis_info(server, "persistence", "\nloading:") == 1);
    assert_server_fails_with(RATION_UNAVAILABLE, "LOADING");
    redis_text(server, "CONFIG SET key-load-delay 0");
    finish(reload);
    assert_true(take("new", "1/min").accepted);
}

static void a_server_stuck_in_a_script_is_unavailable_until_that_ends(void **state)
{
    (void)state;
    struct redis_server stuck = {0};
    redis_server_start(&stuck, "busy-reply-threshold 10");
    redisContext *loop = begin(&stuck, "EVAL %s 0", "while true do end");

    char url[64];
    snprintf(url, sizeof url, "redis://127.0.0.1:%d?timeout=60s", stuck.port);
    use_url(url);
    wait_until(take_fails_with("BUSY"));
    assert_policies_answer(url, RATION_UNAVAILABLE, "BUSY");
    redis_text(&stuck, "SCRIPT KILL");
    finish(loop);
    assert_false(take("new", "1/min").degraded);
    redis_server_kill(&stuck);
}

static void a_server_that_wants_a_password_is_unavailable(void **state)
{
    (void)state;
    struct redis_server locked = {0};
    redis_server_start(&locked, "requirepass secret");
    assert_policies_answer(text_of("redis://127.0.0.1:%d?timeout=60s", locked.port),
                           RATION_UNAVAILABLE, "NOAUTH");
    redis_server_kill(&locked);
}

static void a_server_that_is_down_is_used_again_when_it_is_back(void **state)
{
    (void)state;
    redis_server_kill(server);
    assert_policies_answer(redis_rig_url(rig), RATION_UNAVAILABLE, "Connection refused");
    redis_server_restart(server);
    assert_true(take("k", "9/min").degraded);
    advance(100 * RATION_MILLISECOND);
    assert_false(take("k", "9/min").degraded);
    assert_int_equal(peek("k", "9/min").used, 1);
}

static void a_take_whose_reply_is_cut_is_not_sent_again(void **state)
{
    (void)state;
    static const char *const cuts[] = {"", "$", "$3\r\n0 ", "$3\r\n0 0\r"};
    struct mock *mock = use_mock("timeout=60s");
    for (int i = 0; i < 4; i++) {
        mock_say(cuts[i], true);
        assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "before the reply ended");
        assert_int_equal(mock->commands, i + 1);
    }
    assert_policies_answer(text_of("redis://127.0.0.1:%d?timeout=60s", mock->port),
                           RATION_UNAVAILABLE, "before the reply ended");
}

static void a_nonsense_reply_is_a_failure_and_never_a_result(void **state)
{
    (void)state;
    static const char *const replies[] = {
        "HTTP/1.1 400 Bad Request\r\n\r\n",
        ":1\r\n",
        "+OK\r\n",
        "$-1\r\n",
        "*2\r\n:0\r\n:0\r\n",
        "$0\r\n\r\n",
        "$1\r\n0\r\n",
        "$4\r\n-1 0\r\n",
        "$5\r\n0 0 0\r\n",
        "$5\r\nagain\r\n",
        "$3\r\nask\r\n",
        "$6\r\ntime 1\r\n",
        "$11\r\n0 2 0 0 0 0\r\n",
        "$7\r\n\033[2J0 0\r\n",
    };
    struct mock *mock = use_mock("timeout=60s");
    for (size_t i = 0; i < sizeof replies / sizeof *replies; i++) {
        mock_say(replies[i], false);
        assert_policies_answer(text_of("redis://127.0.0.1:%d?timeout=60s", mock->port),
                               RATION_UNAVAILABLE, "makes no sense");
        assert_null(strchr(test_error.message, '\033'));
    }
}

static void a_reply_with_figures_to_spare_has_done_nothing(void **state)
{
    (void)state;
    use_mock("timeout=60s");
    mock_say("$3\r\n1 1\r\n", false);
    bool lowered = false;
    assert_error(ration_give_back(store, "k", 1, rule_of("9/min"), 1, &lowered, &test_error),
                 RATION_UNAVAILABLE, "makes no sense");
    assert_false(lowered);
}

static void a_reply_too_many_is_not_taken_for_the_next(void **state)
{
    (void)state;
    struct mock *mock = use_mock("timeout=60s");
    mock_say("$17\r\n0 0 1000 1000 1 0\r\n" FIRST_HIT, false);
    assert_false(take("k", "1/min").accepted);
    assert_false(take("k", "1/min").accepted);
    assert_int_equal(mock->connections, 2);
}

static void a_peer_that_hangs_up_during_a_long_write_raises_no_sigpipe(void **state)
{
    (void)state;
    static char key[RATION_MAX_KEY_LEN];
    ration_limit limits[RATION_MAX_LIMITS];
    for (size_t i = 0; i < RATION_MAX_LIMITS; i++)
        limits[i] = (ration_limit){.key = key, .key_len = sizeof key - i, .rule = *rule_of("9/s")};
    ration_receipt receipt;
    ration_request requests[64];
    ration_result results[64];
    for (size_t i = 0; i < 64; i++)
        requests[i] = (ration_request){
            .limits = limits, .limit_count = RATION_MAX_LIMITS, .cost = 1, .receipt = &receipt};
    assert_ok(ration_take_batch(store, requests, 64, results, NULL, &test_error));

    signal(SIGPIPE, SIG_DFL);
    struct redis_server locked = {0};
    redis_server_start(&locked, "");
    use_url(text_of("redis+unix://%s?timeout=60s", locked.socket_path));
    assert_ok(ration_request_take(store, requests, results, &test_error));
    /* It hangs up on a long command from a client that has not logged in. */
    redis_text(&locked, "CLIENT KILL TYPE normal");
    redis_text(&locked, "CONFIG SET requirepass secret");
    assert_error(ration_take_batch(store, requests, 64, results, NULL, &test_error),
                 RATION_UNAVAILABLE, "cannot send");
    redis_server_kill(&locked);
}

static void a_silent_server_is_waited_for_once_in_each_growing_pause(void **state)
{
    (void)state;
    struct mock *mock = use_mock("timeout=100ms");
    static const int pauses_ms[] = {100, 400, 1600, 5000, 5000};
    for (int i = 0; i < 5; i++) {
        assert_error(try_take("k", "9/min"), RATION_TIMEOUT, "timeout");
        advance((pauses_ms[i] - 1) * RATION_MILLISECOND);
        for (int call = 0; call < 100; call++)
            assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "not tried again yet");
        advance(RATION_MILLISECOND);
    }
    wait_until(mock->commands >= 5);
    assert_int_equal(mock->commands, 5);
    assert_int_equal(mock->connections, 5);

    mock_say(FIRST_HIT, false);
    wait_until((advance(RATION_MINUTE), try_take("k", "9/min") == RATION_OK));
}

static void while_one_caller_tries_a_server_again_the_others_do_not_wait(void **state)
{
    (void)state;
    redis_server_kill(server);
    assert_true(take_fails_with("Connection refused"));
    redis_server_restart(server);
    advance(RATION_SECOND);

    pthread_t thread = hold_a_take();
    assert_true(take_fails_with("not tried again yet"));
    release_the_take(thread);
    assert_int_equal(take("k", "9/min").used, 2);
}

static void a_take_that_timed_out_counts_at_most_once(void **state)
{
    (void)state;
    take("k", "9/min");
    use_url(text_of("redis://127.0.0.1:%d?timeout=200ms", server->port));
    kill(server->pid, SIGSTOP);
    ration_status status = try_take("k", "9/min");
    kill(server->pid, SIGCONT);
    assert_int_equal(status, RATION_TIMEOUT);
    wait_until(redis_info(server, "clients", "connected_clients:") == 1);
    use_store("");
    assert_in_range(peek("k", "9/min").used, 1, 2);
}

static void the_connect_timeout_covers_the_login(void **state)
{
    (void)state;
    close_store(NULL);
    struct mock *mock = mock_start();
    use_url(text_of("redis://:secret@127.0.0.1:%d?timeout=1h&connect_timeout=20ms", mock->port));
    assert_error(try_take("k", "9/min"), RATION_TIMEOUT, NULL);
}

#define memory_test(name) cmocka_unit_test_setup_teardown(name, start_empty, lift_maxmemory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        memory_test(a_server_out_of_memory_is_full_and_still_refuses_and_clears),
        memory_test(a_server_out_of_memory_goes_on_counting_the_keys_that_it_has),
        memory_test(a_server_out_of_memory_gives_each_take_of_a_batch_its_own_answer),
        test(a_server_that_forbids_the_clock_is_named_as_the_cause),
        test(a_replica_is_unavailable_until_it_is_promoted),
        test(a_server_that_takes_no_writes_still_refuses_offenders_and_in_batches),
        test(a_server_that_is_loading_is_unavailable_until_it_is_done),
        test(a_server_stuck_in_a_script_is_unavailable_until_that_ends),
        test(a_server_that_wants_a_password_is_unavailable),
        test(a_server_that_is_down_is_used_again_when_it_is_back),
        test(a_take_whose_reply_is_cut_is_not_sent_again),
        test(a_nonsense_reply_is_a_failure_and_never_a_result),
        test(a_reply_with_figures_to_spare_has_done_nothing),
        test(a_reply_too_many_is_not_taken_for_the_next),
        test(a_peer_that_hangs_up_during_a_long_write_raises_no_sigpipe),
        test(a_silent_server_is_waited_for_once_in_each_growing_pause),
        test(while_one_caller_tries_a_server_again_the_others_do_not_wait),
        test(a_take_that_timed_out_counts_at_most_once),
        test(the_connect_timeout_covers_the_login),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    int failures = cmocka_run_group_tests(tests, NULL, stop_rig);
    mock_stop();
    return failures;
}
