/* A Cluster of three primaries with a replica each. */
#include "redis/fixture.h"
#include "redis/load.h"
#include "redis/mock.h"

#include <stdio.h>
#include <stdlib.h>

#define PRIMARIES 3
#define NODES 6

static struct redis_server *node(size_t index)
{
    return redis_rig_server(rig, index % NODES);
}

static int slot_of(const char *key)
{
    return (int)strtol(redis_text(server, "CLUSTER KEYSLOT %s", key), NULL, 10);
}

static int64_t errors_of(const char *code)
{
    int64_t count = 0;
    for (size_t i = 0; i < PRIMARIES; i++)
        count += redis_info(node(i), "errorstats", text_of("errorstat_%s:count=", code));
    return count;
}

/* A reply to CLUSTER SLOTS with one range. */
static const char *map_to(int port, int last_slot)
{
    return text_of("*1\r\n*3\r\n:0\r\n:%d\r\n*2\r\n$0\r\n\r\n:%d\r\n", last_slot, port);
}

struct move {
    int slot;
    struct redis_server *from, *to;
};

/* The tag {b} lies in the first primary's share, and each test leaves it there. */
static struct move begin_move(size_t from, size_t to)
{
    struct move move = {slot_of("{b}"), node(from), node(to)};
    redis_text(move.to, "CLUSTER SETSLOT %d IMPORTING %s", move.slot,
               redis_text(move.from, "CLUSTER MYID"));
    redis_text(move.from, "CLUSTER SETSLOT %d MIGRATING %s", move.slot,
               redis_text(move.to, "CLUSTER MYID"));
    return move;
}

static bool move_one_key(struct move move)
{
    const char *key = redis_text(move.from, "CLUSTER GETKEYSINSLOT %d 1", move.slot);
    if (*key != '\0')
        redis_text(move.from, "MIGRATE 127.0.0.1 %d %s 0 60000", move.to->port, key);
    return *key != '\0';
}

static void end_move(struct move move)
{
    while (move_one_key(move))
        continue;
    char id[64];
    snprintf(id, sizeof id, "%s", redis_text(move.to, "CLUSTER MYID"));
    redis_text(move.to, "CLUSTER SETSLOT %d NODE %s", move.slot, id);
    redis_text(move.from, "CLUSTER SETSLOT %d NODE %s", move.slot, id);
    for (size_t i = 0; i < PRIMARIES; i++)
        wait_until(strcmp(redis_text(node(i), "CLUSTER SLOTS"),
                          redis_text(move.to, "CLUSTER SLOTS")) == 0);
}

static void any_key_works_whatever_braces_it_has(void **state)
{
    (void)state;
    static const char *const prefixes[] = {"", "p{", "%7Bp%7D"};
    static const char *const pieces[] = {"{", "}", "a", "\xff", "~ration~", "{}"};
    uint64_t seed = 5;
    for (int round = 0; round < 600; round++) {
        if (round % 200 == 0)
            use_store(text_of("&prefix=%s", prefixes[round / 200]));
        char key[64] = "";
        for (uint64_t left = 1 + random_below(&seed, 6); left > 0; left--)
            snprintf(key + strlen(key), sizeof key - strlen(key), "%s",
                     pieces[random_below(&seed, 6)]);
        ration_receipt receipt;
        ration_request request = request_of(key, "9/min");
        request.receipt = &receipt;
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_int_equal(result.used, 1);
        assert_ok(ration_clear(store, key, strlen(key), &test_error));
    }
    assert_int_equal(errors_of("MOVED"), 0);
}

static void limits_in_different_slots_are_invalid_and_charge_nothing(void **state)
{
    (void)state;
    use_store("&on_failure=accept");
    ration_request request = request_of("alice", "9/min");
    request_add(&request, "all", "9/min");
    ration_result result;
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_INVALID,
                 "the same hash tag");
    assert_error(ration_take_batch(store, &request, 1, &result, NULL, &test_error), RATION_INVALID,
                 "\"alice\" and \"all\"");
    assert_error(ration_request_give_back(store, &request, NULL, &test_error), RATION_INVALID,
                 "hash tag");
    assert_int_equal(take("alice", "9/min").used, 1);
    assert_ok(ration_request_clear(store, &request, &test_error));
    assert_int_equal(peek("alice", "9/min").used, 0);
}

static void limits_on_one_key_or_one_tag_pass_together_or_not_at_all(void **state)
{
    (void)state;
    ration_request request = request_of("{shop}alice", "1/min");
    request_add(&request, "{shop}alice", "5/d sliding");
    request_add(&request, "{shop}all", "9/min");
    for (int i = 0; i < 3; i++) {
        ration_result result;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_int_equal(result.accepted, i == 0);
    }
    assert_int_equal(peek("{shop}all", "9/min").used, 1);
}

static void a_batch_is_split_by_node_and_keeps_each_keys_order(void **state)
{
    (void)state;
    redis_rig_command_all(rig, "SCRIPT FLUSH");
    ration_request requests[64];
    ration_result results[64];
    for (int i = 0; i < 64; i++)
        requests[i] = request_of(text_of("k%d", i % 16), load_rule(i % 16));
    assert_ok(ration_take_batch(store, requests, 64, results, NULL, &test_error));
    for (int i = 0; i < 64; i++)
        assert_int_equal(results[i].used, 1 + i / 16);
    for (size_t i = 0; i < PRIMARIES; i++)
        assert_true(calls_of(node(i), "evalsha") > 0);
    assert_int_equal(errors_of("MOVED"), 0);
}

static void a_key_that_has_moved_is_followed_even_to_a_node_without_the_script(void **state)
{
    (void)state;
    take("{b}1", "9/h bucket");
    take("{b}2", "9/h bucket");
    struct move move = begin_move(0, 1);
    move_one_key(move);
    redis_rig_command_all(rig, "SCRIPT FLUSH");
    assert_int_equal(take("{b}1", "9/h bucket").used, 2);
    assert_int_equal(take("{b}2", "9/h bucket").used, 2);
    assert_int_equal(errors_of("ASK"), 1);

    ration_request requests[] = {request_of("{b}1", "9/h bucket"), request_of("{b}2", "9/h bucket"),
                                 request_of("{b}1", "9/h bucket")};
    ration_result results[3];
    assert_ok(ration_take_batch(store, requests, 3, results, NULL, &test_error));
    assert_int_equal(results[1].used, 3);
    assert_int_equal(results[2].used, 4);

    end_move(move);
    redis_rig_command_all(rig, "CONFIG RESETSTAT");
    assert_int_equal(take("{b}1", "9/h bucket").used, 5);
    assert_int_equal(take("{b}1", "9/h bucket").used, 6);
    assert_int_equal(errors_of("MOVED"), 1);
    end_move(begin_move(1, 0));
}

static void a_window_and_a_counter_are_followed_while_their_slot_moves(void **state)
{
    (void)state;
    redis_text(server, "SET {b}old 3 EX 60");
    take("{b}window", "9/h");
    take("{b}counter", "9/h counter");
    struct move move = begin_move(0, 1);
    for (int moved = 0; moved <= 3; moved++) {
        assert_int_equal(take("{b}window", "9/h").used, 2 + moved);
        assert_int_equal(take("{b}counter", "9/h counter").used, 2 + moved);
        assert_int_equal(take("{b}old", "9/h").used, 4 + moved);
        assert_int_equal(take(text_of("{b}new%d", moved), "9/h").used, 1);
        move_one_key(move);
    }
    end_move(move);
    end_move(begin_move(1, 0));
}

static void *end_move_once_asked_to_try_again(void *move)
{
    wait_until(errors_of("TRYAGAIN") > 0);
    end_move(*(struct move *)move);
    return NULL;
}

static void a_request_on_keys_that_are_apart_waits_for_their_slot_to_settle(void **state)
{
    (void)state;
    ration_request request = request_of("{b}1", "9/h");
    request_add(&request, "{b}2", "9/h");
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    struct move move = begin_move(0, 1);
    move_one_key(move);

    use_url(text_of("redis+cluster://127.0.0.1:%d?timeout=200ms", server->port));
    wait_until(ration_request_take(store, &request, &result, &test_error) == RATION_UNAVAILABLE &&
               strstr(test_error.message, "TRYAGAIN") != NULL);

    use_store("");
    redis_rig_command_all(rig, "CONFIG RESETSTAT");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, end_move_once_asked_to_try_again, &move), 0);
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    pthread_join(thread, NULL);
    assert_int_equal(result.used, 2);
    end_move(begin_move(1, 0));
}

static void counts_stay_exact_while_a_slot_moves_under_load(void **state)
{
    (void)state;
    load_start(4, "{b}");
    for (size_t from = 0; from < PRIMARIES; from++) {
        load_wait_for_service();
        struct move move = begin_move(from, (from + 1) % PRIMARIES);
        while (move_one_key(move))
            load_wait_for_service();
        end_move(move);
    }
    load_wait_for_service();
    load_stop();
    assert_load_exact();
    assert_true(errors_of("ASK") > 0 && errors_of("MOVED") > 0 && errors_of("TRYAGAIN") > 0);
}

static void a_node_given_as_a_single_server_is_explained(void **state)
{
    (void)state;
    use_url(text_of("redis://127.0.0.1:%d?timeout=60s", node(1)->port));
    assert_error(try_take("{b}", "9/h"), RATION_UNAVAILABLE, "needs redis+cluster://");
}

static void a_seed_that_is_down_is_passed_over(void **state)
{
    (void)state;
    use_url(text_of("redis+cluster://127.0.0.1:%d?node=127.0.0.1:%d&timeout=60s", reserve_port(),
                    node(PRIMARIES)->port));
    assert_true(take("k", "9/h").accepted);
}

static void a_user_with_the_documented_commands_can_follow_a_moving_slot(void **state)
{
    (void)state;
    redis_rig_command_all(rig, text_of("ACL SETUSER ann on >secret ~* %s +cluster|slots +asking",
                                       documented_commands()));
    use_url(text_of("redis+cluster://ann:secret@127.0.0.1:%d?timeout=60s", server->port));
    struct move move = begin_move(0, 1);
    assert_true(take("{b}", "9/h").accepted);
    end_move(move);
    end_move(begin_move(1, 0));
}

static void a_second_thread_finds_the_cluster_after_the_only_seed_has_gone(void **state)
{
    (void)state;
    close_store(NULL);
    struct mock *mock = mock_start();
    mock_say_slots(map_to(node(1)->port, 16383));
    use_url(text_of("redis+cluster://127.0.0.1:%d?timeout=60s", mock->port));
    server = node(1); /* which serves the held key */
    pthread_t thread = hold_a_take();
    mock_stop();
    assert_true(take("{b}", "9/h").accepted);
    release_the_take(thread);
    server = node(0);
}

static void an_empty_host_means_the_node_that_answered(void **state)
{
    (void)state;
    close_store(NULL);
    struct mock *mock = mock_start();
    mock_say_slots(text_of("*1\r\n*3\r\n:0\r\n:16383\r\n*2\r\n$-1\r\n:%d\r\n", mock->port));
    mock_say(text_of("-MOVED %d :%d\r\n", slot_of("{b}"), server->port), false);
    use_url(text_of("redis+cluster://127.0.0.1:%d?timeout=60s", mock->port));
    assert_true(take("{b}", "9/h").accepted);
    assert_int_equal(mock->commands, 1);
    mock_stop();
}

static void endless_redirects_and_a_nonsense_map_are_failures(void **state)
{
    (void)state;
    close_store(NULL);
    struct mock *mock = mock_start();
    mock_say_slots(map_to(mock->port, 16384));
    use_url(text_of("redis+cluster://127.0.0.1:%d?timeout=200ms", mock->port));
    wait_until(take_fails_with("slot map makes no sense"));

    mock_say_slots(map_to(mock->port, 16383));
    mock_say(text_of("-MOVED 1 127.0.0.1:%d\r\n", mock->port), false);
    wait_until(take_fails_with("disagree on who serves"));
    mock_stop();
}

static void takes_resume_after_a_primary_is_killed_under_load(void **state)
{
    (void)state;
    take("{b}spent", "1/h");
    wait_until(strcmp(redis_text(node(PRIMARIES), "DBSIZE"), "1") == 0);
    const struct load *load = load_start(4, "k");
    load_wait_for_service();

    redis_server_kill(server);
    wait_until(load->failed > 0);
    assert_true(take("{a}elsewhere", "1/h").accepted);
    for (size_t i = 1; i < NODES; i++)
        redis_text(node(i), "CONFIG SET cluster-node-timeout 1500");
    load_wait_for_service();
    load_stop();
    ration_result result;
    wait_until(ration_take(store, "{b}spent", 8, rule_of("1/h"), 1, &result, NULL) == RATION_OK);
    assert_false(result.accepted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(any_key_works_whatever_braces_it_has),
        test(limits_in_different_slots_are_invalid_and_charge_nothing),
        test(limits_on_one_key_or_one_tag_pass_together_or_not_at_all),
        test(a_batch_is_split_by_node_and_keeps_each_keys_order),
        test(a_key_that_has_moved_is_followed_even_to_a_node_without_the_script),
        test(a_window_and_a_counter_are_followed_while_their_slot_moves),
        test(a_request_on_keys_that_are_apart_waits_for_their_slot_to_settle),
        test(counts_stay_exact_while_a_slot_moves_under_load),
        test(a_node_given_as_a_single_server_is_explained),
        test(a_seed_that_is_down_is_passed_over),
        test(a_user_with_the_documented_commands_can_follow_a_moving_slot),
        test(a_second_thread_finds_the_cluster_after_the_only_seed_has_gone),
        test(an_empty_host_means_the_node_that_answered),
        test(endless_redirects_and_a_nonsense_map_are_failures),
        test(takes_resume_after_a_primary_is_killed_under_load),
    };
    use_rig((struct redis_plan){.shape = "cluster",
                                .replicas = true,
                                .real_time = true,
                                .config = "cluster-replica-validity-factor 0"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
