/* Finding the primary through Sentinels, and following it. */
#include "redis/fixture.h"
#include "redis/load.h"
#include "redis/mock.h"

static struct redis_server *replica;

static struct redis_server *sentinel(size_t index)
{
    return redis_rig_server(rig, 2 + index);
}

static bool names_primary(const struct redis_server *asked, const struct redis_server *primary)
{
    return strcmp(redis_text(asked, "SENTINEL GET-MASTER-ADDR-BY-NAME main"),
                  text_of("127.0.0.1 %d", primary->port)) == 0;
}

static void wait_for_replica_of(const char *key)
{
    wait_until(*redis_text(replica, "KEYS %s~ration~*", key) != '\0');
}

static int start_with_replica(void **state)
{
    use_rig((struct redis_plan){.shape = "sentinel", .replicas = true, .real_time = true});
    replica = redis_rig_server(rig, 1);
    return start_empty(state);
}

static int start_small(void **state)
{
    use_rig((struct redis_plan){.shape = "sentinel"});
    return start_empty(state);
}

static void takes_resume_after_the_primary_is_killed_under_load(void **state)
{
    (void)state;
    take("spent", "1/h");
    wait_for_replica_of("spent");
    const struct load *load = load_start(4, "k");
    load_wait_for_service();

    redis_server_kill(server);
    redis_text(sentinel(2), "SENTINEL SET main down-after-milliseconds 1500");
    wait_until(load->failed > 0);
    wait_until(names_primary(sentinel(2), replica));
    load_wait_for_service();
    load_stop();
    assert_false(take("spent", "1/h").accepted);
    for (int key = 0; key < LOAD_KEYS; key++)
        assert_in_range(peek(text_of("k%d", key), load_rule(key)).used, 1,
                        load->accepted[key] + 4 /* whose replies were lost */);
}

static void a_primary_demoted_with_sockets_open_is_left_without_a_failure(void **state)
{
    (void)state;
    take("k", "9/h");
    wait_for_replica_of("k");
    redis_text(sentinel(2), "SENTINEL FAILOVER main");
    wait_until(names_primary(sentinel(2), replica));
    /* By hand, because a Sentinel would also close our sockets. */
    redis_text(server, "REPLICAOF 127.0.0.1 %d", replica->port);

    assert_int_equal(take("k", "9/h").used, 2);
    assert_true(calls_of(replica, "evalsha") > 0);
    assert_int_equal(peek("k", "9/h").used, 2);
    assert_true(redis_info(server, "errorstats", "errorstat_READONLY:count=") > 0);
}

static const char *naming(const struct redis_server *primary)
{
    const char *port = text_of("%d", primary->port);
    return text_of("*2\r\n$9\r\n127.0.0.1\r\n$%zu\r\n%s\r\n", strlen(port), port);
}

static void use_mock_sentinel_first(const struct mock *mock)
{
    use_url(text_of("redis+sentinel://127.0.0.1:%d?primary=main&node=127.0.0.1:%d&timeout=60s",
                    mock->port, redis_rig_server(rig, 1)->port));
}

static void a_sentinel_that_is_down_or_wrong_is_passed_over(void **state)
{
    (void)state;
    struct redis_server stale = {0};
    redis_server_start(&stale, text_of("replicaof 127.0.0.1 %d", reserve_port()));
    const char *const replies[] = {
        naming(&stale),
        "*-1\r\n",
        "*1\r\n:1\r\n",
        "-ERR unknown command\r\n",
    };
    struct mock *mock = mock_start();
    for (int i = 0; i < 4; i++) {
        mock_say(replies[i], false);
        use_mock_sentinel_first(mock);
        assert_int_equal(take("k", "9/h").used, i + 1);
        assert_int_equal(mock->commands, i + 1);
    }
    assert_int_equal(calls_of(&stale, "role"), 1);
    mock_stop();
    use_mock_sentinel_first(mock);
    assert_int_equal(take("k", "9/h").used, 5);
    redis_server_kill(&stale);
}

static void a_primary_that_is_cut_off_is_left_without_a_failure(void **state)
{
    (void)state;
    static const char *const codes[] = {"NOREPLICAS", "MASTERDOWN"};
    struct mock *mock = mock_start();
    for (int i = 0; i < 2; i++) {
        struct redis_server old = {0};
        redis_server_start(&old, "replica-serve-stale-data no");
        mock_say(naming(&old), false);
        use_mock_sentinel_first(mock);
        take("k", "9/h");
        redis_text(&old, i == 0 ? "CONFIG SET min-replicas-to-write 1" : "REPLICAOF 127.0.0.1 %d",
                   reserve_port());
        mock_say(naming(server), false);
        assert_int_equal(take("k", "9/h").used, i + 1);
        assert_true(redis_info(&old, "errorstats", text_of("errorstat_%s:count=", codes[i])) > 0);
        redis_server_kill(&old);
    }
    mock_stop();
}

static void sentinels_can_be_listed_with_commas(void **state)
{
    (void)state;
    use_url(text_of("redis+sentinel://127.0.0.1:%d,127.0.0.1:%d/main/2?timeout=60s", reserve_port(),
                    redis_rig_server(rig, 1)->port));
    assert_true(take("k", "9/h").accepted);
    assert_int_equal(redis_info(server, "keyspace", "db2:keys="), 1);
}

static void a_silent_sentinel_leaves_time_for_the_next(void **state)
{
    (void)state;
    close_store(NULL);
    struct mock *mock = mock_start();
    use_url(text_of("redis+sentinel://127.0.0.1:%d?primary=main&node=127.0.0.1:%d&timeout=300ms",
                    mock->port, redis_rig_server(rig, 1)->port));
    /* Each try finds the breaker closed, and so waits for the silent one first. */
    wait_until((advance(RATION_MINUTE), try_take("k", "9/h") == RATION_OK));
    mock_stop();
}

static void an_unknown_primary_is_named_in_the_error(void **state)
{
    (void)state;
    use_url(text_of("redis+sentinel://127.0.0.1:%d?primary=typo&timeout=60s",
                    redis_rig_server(rig, 1)->port));
    assert_error(try_take("k", "9/h"), RATION_UNAVAILABLE, "knows no primary named \"typo\"");
}

static void sentinels_and_servers_have_their_own_credentials(void **state)
{
    (void)state;
    struct redis_server *guard = redis_rig_server(rig, 1);
    redis_text(guard, "ACL SETUSER eye on >first +sentinel|get-master-addr-by-name");
    redis_rig_command_all(
        rig, text_of("ACL SETUSER ann on >second ~* %s +role +select", documented_commands()));
    use_url(text_of("redis+sentinel://ann:second@127.0.0.1:%d/2?primary=main&timeout=60s"
                    "&sentinel_user=eye&sentinel_password=first",
                    guard->port));
    assert_true(take("k", "9/h").accepted);
    assert_int_equal(redis_info(server, "keyspace", "db2:keys="), 1);
    assert_non_null(strstr(redis_text(server, "CLIENT LIST"), "user=ann"));

    use_store("&sentinel_user=eye&sentinel_password=second");
    assert_error(try_take("k", "9/h"), RATION_UNAVAILABLE, "WRONGPASS");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(takes_resume_after_the_primary_is_killed_under_load,
                               start_with_replica),
        cmocka_unit_test_setup(a_primary_demoted_with_sockets_open_is_left_without_a_failure,
                               start_with_replica),
        cmocka_unit_test_setup(a_sentinel_that_is_down_or_wrong_is_passed_over, start_small),
        test(a_primary_that_is_cut_off_is_left_without_a_failure),
        test(sentinels_can_be_listed_with_commas),
        test(a_silent_sentinel_leaves_time_for_the_next),
        test(an_unknown_primary_is_named_in_the_error),
        test(sentinels_and_servers_have_their_own_credentials),
    };
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
