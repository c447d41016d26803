/* Logging in, the pool, stale connections, lost scripts and forks. */
#include "redis/fixture.h"
#include "redis/load.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static const char *const each_kind[] = {"9/min", "9/min renew", "9/min sliding", "9/min bucket",
                                        "9/min counter"};
#define KINDS (sizeof each_kind / sizeof *each_kind)

static void log_in_as(const char *credentials, const char *rest)
{
    use_url(text_of("redis://%s@127.0.0.1:%d%s", credentials, server->port, rest));
}

static int64_t connections_made(void)
{
    /* Each look is a connection too. */
    return redis_info(server, "stats", "total_connections_received:") - calls_of(server, "info");
}

static void a_database_keeps_its_own_counts(void **state)
{
    (void)state;
    take("k", "9/min");
    use_url(text_of("redis://127.0.0.1:%d/3?timeout=60s", server->port));
    assert_int_equal(take("k", "9/min").used, 1);
    use_url(text_of("redis+unix://%s?db=3&timeout=60s", server->socket_path));
    assert_int_equal(take("k", "9/min").used, 2);

    use_store("&db=99");
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "DB index is out of range");
    use_store("");
    assert_int_equal(peek("k", "9/min").used, 1);
}

static void a_user_with_the_documented_commands_can_do_everything(void **state)
{
    (void)state;
    redis_rig_command_all(
        rig, text_of("ACL SETUSER ann on >p@ss/word ~shop:* %s", documented_commands()));
    redis_text(server, "SCRIPT FLUSH");
    log_in_as("ann:p%40ss%2Fword", "?prefix=shop:&timeout=60s");
    for (size_t i = 0; i < KINDS; i++) {
        ration_receipt receipt;
        ration_request request = request_of("k", each_kind[i]);
        request.receipt = &receipt;
        ration_result result;
        bool refunded;
        take("k", each_kind[i]);
        take("k", each_kind[i]);
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_ok(ration_request_give_back(store, &request, &refunded, &test_error));
        assert_true(refunded);
        assert_ok(ration_clear(store, "k", 1, &test_error));
    }
    ration_request both[] = {policy_request("k", "limits = 1/min\npenalty = 1h"),
                             request_of("other", "9/d calendar")};
    ration_result result;
    for (int i = 0; i < 2; i++)
        assert_ok(ration_take_all(store, both, 2, &result, NULL, &test_error));
    assert_true(result.penalized);
    uint64_t cleared;
    assert_ok(ration_clear_policy(store, both->policy, &cleared, &test_error));
    assert_int_equal(cleared, 1);

    log_in_as("ann:p%40ss%2Fword", "?prefix=other:&timeout=60s");
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "NOPERM");
}

static void a_user_who_may_touch_only_some_keys_can_take_them_together(void **state)
{
    (void)state;
    redis_rig_command_all(rig, text_of("ACL SETUSER bob on >secret ~login:* ~orders~ration~* %s",
                                       documented_commands()));
    log_in_as("bob:secret", "?timeout=60s");
    ration_request requests[] = {request_of("login:a", "9/min"), request_of("login:b", "9/min")};
    request_add(&requests[0], "login:b", "9/min");
    ration_result results[2];
    assert_ok(ration_take_batch(store, requests, 2, results, NULL, &test_error));
    assert_int_equal(results[1].used, 2);
    ration_request request = policy_request("login:a", "limits = 1/s");
    take_request(request);
    uint64_t cleared;
    assert_ok(ration_clear_policy(store, request.policy, &cleared, &test_error));
    assert_int_equal(cleared, 1);
}

static void a_user_who_may_not_read_the_orders_is_told_with_every_answer(void **state)
{
    (void)state;
    redis_rig_command_all(rig,
                          text_of("ACL SETUSER cy on >secret ~login:* %s", documented_commands()));
    log_in_as("cy:secret", "?timeout=60s");
    ration_request request = policy_request("login:c", "limits = 2/h");
    for (int i = 0; i < 3; i++) {
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_true(result.degraded && result.accepted == (i < 2));
        assert_non_null(strstr(test_error.message, "grant ~PREFIXorders~ration~*"));
    }
    assert_false(take("login:c", "2/h").degraded);
}

static void a_password_alone_logs_in_the_default_user(void **state)
{
    (void)state;
    struct redis_server locked = {0};
    redis_server_start(&locked, "requirepass secret");
    use_url(text_of("redis://:secret@127.0.0.1:%d?timeout=60s", locked.port));
    assert_true(take("k", "9/min").accepted);

    use_url(text_of("redis://127.0.0.1:%d?timeout=60s", locked.port));
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "NOAUTH");
    /* Before a login, Redis turns away a long command in other words. */
    ration_request request = request_of("k", "9/min");
    for (int i = 1; i < RATION_MAX_LIMITS; i++)
        request_add(&request, text_of("k%d", i), "9/min");
    ration_result result;
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_UNAVAILABLE,
                 "give the password");
    redis_server_kill(&locked);
}

static void a_refused_password_is_never_quoted(void **state)
{
    (void)state;
    log_in_as("ann:hunter2", "?timeout=60s");
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "WRONGPASS");
    assert_null(strstr(test_error.message, "hunter2"));

    struct redis_server echoing = {0};
    redis_server_start(&echoing, "rename-command AUTH \"\"");
    use_url(text_of("redis://:hunter2@127.0.0.1:%d?timeout=60s", echoing.port));
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "refused the login");
    assert_null(strstr(test_error.message, "hunter2"));
    redis_server_kill(&echoing);
}

static void lost_scripts_are_sent_again(void **state)
{
    (void)state;
    for (size_t i = 1; i < KINDS; i++) {
        take("k", each_kind[i]);
        redis_text(server, "SCRIPT FLUSH");
        assert_int_equal(take("k", each_kind[i]).used, 2);
        redis_text(server, "SCRIPT FLUSH");
        assert_int_equal(peek("k", each_kind[i]).used, 2);
        assert_ok(ration_give_back(store, "k", 1, rule_of(each_kind[i]), 1, NULL, &test_error));
        assert_int_equal(peek("k", each_kind[i]).used, 1);
    }
}

static void each_operation_is_one_command_on_one_connection(void **state)
{
    (void)state;
    ration_request requests[64];
    ration_result results[64];
    for (size_t i = 0; i < 64; i++) {
        requests[i] = request_of("a", each_kind[i % KINDS]);
        request_add(&requests[i], text_of("b%zu", i), "9/h");
    }
    /* The first time round loads the scripts, and finds that there is no proxy. */
    for (int round = 0; round < 2; round++) {
        redis_text(server, "CONFIG RESETSTAT");
        take("k", "9/min");
        take("k", "9/min bucket");
        assert_ok(ration_request_take(store, requests, results, &test_error));
        assert_ok(ration_take_batch(store, requests, 64, results, NULL, &test_error));
    }
    assert_int_equal(calls_of(server, "evalsha"), 4);
    assert_int_equal(calls_of(server, "eval"), 0);
}

static void a_connection_that_the_server_closed_is_replaced_unnoticed(void **state)
{
    (void)state;
    use_url(text_of("redis+unix://%s?timeout=60s", server->socket_path));
    for (int used = 1; used <= 3; used++) {
        assert_int_equal(take("k", "9/min").used, used);
        redis_text(server, "CLIENT KILL TYPE normal");
    }
    use_store("");
    take("k", "9/min");
    redis_server_kill(server);
    redis_server_restart(server);
    assert_int_equal(take("k", "9/min").used, 1);
}

static void a_connection_that_sat_idle_too_long_is_not_trusted(void **state)
{
    (void)state;
    use_store("&idle_timeout=1ms");
    take("k", "9/min");
    int64_t before = connections_made();
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    assert_int_equal(take("k", "9/min").used, 2);
    assert_int_equal(connections_made() - before, 1);
}

static void many_threads_share_a_bounded_pool(void **state)
{
    (void)state;
    use_store("&pool=3");
    redis_text(server, "CLIENT PAUSE 3600000 WRITE");
    load_start(16, "k");
    wait_until(redis_info(server, "clients", "blocked_clients:") >= 3);
    redis_text(server, "CLIENT UNPAUSE");
    load_wait_for_service();
    load_stop();
    assert_load_exact();
    int connections = 0;
    for (const char *list = redis_text(server, "CLIENT LIST");
         (list = strstr(list, " laddr=127.0.0.1:")) != NULL; list++)
        connections++;
    assert_int_equal(connections, 3);
}

static void a_cancelled_thread_gives_its_connection_back(void **state)
{
    (void)state;
    use_store("&pool=1");
    pthread_t thread = hold_a_take();
    pthread_cancel(thread);
    release_the_take(thread);
    assert_int_equal(take("k", "9/min").used, 2);
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

static void signals_do_not_disturb_a_take(void **state)
{
    (void)state;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    pthread_t thread = hold_a_take();
    for (int i = 0; i < 20; i++) {
        pthread_kill(thread, SIGALRM);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    release_the_take(thread);
    assert_int_equal(peek("k", "9/min").used, 1);
}

static int work_own_key(void *cost)
{
    int64_t own = *(int64_t *)cost;
    for (int64_t i = 1; i <= 200; i++)
        assert_int_equal(take_cost(text_of("child%d", (int)own), "10000/min", own).used, i * own);
    ration_close(store);
    return 0;
}

static void forked_children_and_their_parent_never_cross_replies(void **state)
{
    (void)state;
    take("parent", "10000/min");
    pid_t children[4];
    for (int64_t i = 0; i < 4; i++)
        children[i] = child_start(work_own_key, &(int64_t){i + 2});
    for (int used = 2; used <= 200; used++)
        assert_int_equal(take("parent", "10000/min").used, used);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(child_wait(children[i]), 0);
    assert_int_equal(take("parent", "10000/min").used, 201);
}

static void a_fork_while_every_connection_is_busy_leaves_the_child_a_pool(void **state)
{
    (void)state;
    use_store("&pool=1");
    pthread_t thread = hold_a_take();
    pid_t child = child_start(work_own_key, &(int64_t){3});
    release_the_take(thread);
    assert_int_equal(child_wait(child), 0);
}

static int take_with_streams_closed(void *unused)
{
    (void)unused;
    close(STDOUT_FILENO);
    take("k", "9/min");
    return write(STDOUT_FILENO, "DEL k\r\n", 7) >= 0;
}

static void what_a_program_prints_never_reaches_the_server(void **state)
{
    (void)state;
    assert_int_equal(child_wait(child_start(take_with_streams_closed, NULL)), 0);
    assert_int_equal(peek("k", "9/min").used, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(a_database_keeps_its_own_counts),
        test(a_user_with_the_documented_commands_can_do_everything),
        test(a_user_who_may_touch_only_some_keys_can_take_them_together),
        test(a_user_who_may_not_read_the_orders_is_told_with_every_answer),
        test(a_password_alone_logs_in_the_default_user),
        test(a_refused_password_is_never_quoted),
        test(lost_scripts_are_sent_again),
        test(each_operation_is_one_command_on_one_connection),
        test(a_connection_that_the_server_closed_is_replaced_unnoticed),
        test(a_connection_that_sat_idle_too_long_is_not_trusted),
        test(many_threads_share_a_bounded_pool),
        test(a_cancelled_thread_gives_its_connection_back),
        test(signals_do_not_disturb_a_take),
        test(what_a_program_prints_never_reaches_the_server),
        test(forked_children_and_their_parent_never_cross_replies),
        test(a_fork_while_every_connection_is_busy_leaves_the_child_a_pool),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
