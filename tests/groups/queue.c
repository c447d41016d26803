/* usage: test_queue file|redis|cluster
 *
 * Queues, lines and held leases. They keep real time, so the tests wait for events, and compare
 * times only in the direction that a slow machine cannot upset. */
#include "groups/actions.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

#include "api/action.h"
#include "api/engine.h"
#include "api/lobby.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define S RATION_SECOND
#define MS RATION_MILLISECOND
#define WAIT(duration_us) ACTION(RATION_TAKE, .flags = RATION_OWN_WAIT, .wait_us = (duration_us))

static redis_rig *rig;
static char *url;
static ration_store *store;
static ration_queue *queue;
static int fd;

/* Counts the jobs that reach the store, and the calls that bring them. */
static struct store_methods counting;
static const struct store_methods *own_methods;
static _Atomic int job_count;
static _Atomic int run_count;

static void count_and_run(ration_store *counted, const struct job *jobs, size_t count)
{
    if (!jobs->calls->at_once || store_is_local(counted)) {
        job_count += (int)count;
        run_count++;
    }
    own_methods->run(counted, jobs, count);
}

static ration_store *open_store(void)
{
    ration_store *opened;
    assert_ok(ration_open(url, NULL, &opened, &test_error));
    return opened;
}

static int set_up(void **unused)
{
    (void)unused;
    static int serial;
    url = strdup(rig != NULL ? text_of("%s&prefix=%d:", redis_rig_url(rig), serial++)
                             : text_of("%s?keys=5000", scratch_path()));
    store = open_store();
    counting = *(own_methods = store->methods);
    counting.run = count_and_run;
    store->methods = &counting;
    job_count = run_count = 0;
    return ration_queue_open(store, 0, &queue, &fd, NULL);
}

static int tear_down(void **unused)
{
    (void)unused;
    ration_queue_close(queue);
    ration_close(store);
    free(url);
    return 0;
}

static ration_group *next_group(void)
{
    ration_group *group;
    while ((group = ration_queue_next(queue)) == NULL)
        assert_int_equal(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 60000), 1);
    test_error = group->error;
    assert_ok(group->status);
    return group;
}

static size_t waiting_count(void)
{
    pthread_mutex_lock(&store->lobby->lock);
    size_t count = store->lobby->crew.timer_count;
    pthread_mutex_unlock(&store->lobby->lock);
    return count;
}

/* Each is asleep before the next comes. */
static void line_up(ration_group **groups, size_t count, const char *rule, int64_t wait_us)
{
    for (size_t i = 0; i < count; i++) {
        groups[i] = group_for(store, "k", rule);
        assert_false(ration_queue_submit(queue, groups[i], WAIT(wait_us)));
        if (i == 0)
            wait_until(store->lobby->line_count == 1);
    }
}

static ration_result peek(const char *rule)
{
    ration_result result;
    assert_ok(ration_peek(store, "k", 1, rule_of(rule), 1, &result, &test_error));
    return result;
}

static void joint_takes_are_exact_and_share_round_trips(void **unused)
{
    (void)unused;
    enum { TAKES = 600 };
    ration_config *config =
        config_of("[policy site]\nmatch = /*\nlimits = 300/h\n"
                  "[policy api]\nmatch = /*\nkey = header:Authorization\nlimits = 9/h\n");
    static ration_group *groups[TAKES];
    for (int i = 0; i < TAKES; i++)
        groups[i] = group_of_visit(store, config, "192.0.2.7", "/", text_of("Bearer %d", i));
    if (rig != NULL)
        kill(redis_rig_server(rig, 0)->pid, SIGSTOP);
    int pending = 0;
    for (int i = 0; i < TAKES; i++)
        pending += !ration_queue_submit(queue, groups[i], ACTION(RATION_TAKE));
    assert_int_equal(pending, rig != NULL ? TAKES : 0);
    if (rig != NULL)
        kill(redis_rig_server(rig, 0)->pid, SIGCONT);
    while (pending-- > 0)
        next_group();
    if (rig != NULL)
        assert_in_range(run_count, 1, job_count / 10);
    int passed = 0;
    for (int i = 0; i < TAKES; i++) {
        bool accepted = groups[i]->result.accepted;
        passed += accepted;
        assert_int_equal(run(groups[i], ACTION(RATION_PEEK))->members[1]->result.used, accepted);
        ration_group_free(groups[i]);
    }
    assert_int_equal(passed, 300);
    ration_config_free(config);
}

static void waiters_for_a_lease_pass_in_order_and_only_the_first_asks(void **unused)
{
    (void)unused;
    enum { WAITERS = 300 };
    const char *rule = "1 concurrent lease=1h";
    ration_group *holder = run(group_for(store, "k", rule), ACTION(RATION_TAKE));
    static ration_group *groups[WAITERS];
    int64_t began_at_us = lobby_now_us();
    line_up(groups, WAITERS, rule, RATION_HOUR);
    usleep(200000);
    assert_in_range(job_count, 2, 4 + (lobby_now_us() - began_at_us) / (25 * MS));
    for (int i = 0; i < WAITERS; i++) {
        ration_group_free(run(holder, ACTION(RATION_FINISH)));
        holder = next_group();
        assert_ptr_equal(holder, groups[i]);
        assert_true(holder->result.accepted && holder->result.waited_us > 0);
    }
    ration_group_free(holder);
}

static void waiters_for_a_window_or_a_log_all_pass_and_never_early(void **unused)
{
    (void)unused;
    const char *rules[] = {"1/20ms", "1/20ms sliding", "1/20ms bucket"};
    for (size_t r = 0; r < 3; r++) {
        ration_group *groups[10];
        ration_group *pause = run(group_for(store, "k", rules[r]),
                                  ACTION(RATION_BLOCK, .duration_us = RATION_MINUTE));
        line_up(groups, 10, rules[r], RATION_HOUR);
        int64_t began_at_us = lobby_now_us();
        ration_group_free(run(pause, ACTION(RATION_UNBLOCK)));
        for (int i = 0; i < 10; i++) {
            ration_group *group = next_group();
            assert_true(group->result.accepted);
            ration_group_free(group);
        }
        assert_true(lobby_now_us() - began_at_us >= 9 * 20 * MS);
    }
}

static int wait_in_thousands(void *ready)
{
    store = open_store();
    assert_ok(ration_queue_open(store, 0, &queue, &fd, &test_error));
    for (int i = 0; i < 5000; i++)
        ration_queue_submit(queue, group_for(store, "k", "5/s sliding"), WAIT(RATION_HOUR));
    wait_until(waiting_count() > 4000 && peek("5/s sliding").retry_after_us > 2 * S);
    *(_Atomic bool *)ready = true;
    return pause();
}

static void a_process_that_dies_leaves_seconds_of_bookings(void **unused)
{
    (void)unused;
    _Atomic bool *ready = shared_memory(sizeof *ready);
    pid_t child = child_start(wait_in_thousands, ready);
    wait_until(*ready);
    kill(child, SIGKILL);
    assert_int_equal(child_wait(child), 128 + SIGKILL);
    assert_in_range(peek("5/s sliding").retry_after_us, 0, 4 * S);
}

static void a_cancelled_waiter_gives_its_turn_to_the_next(void **unused)
{
    (void)unused;
    const char *rule = "1/h sliding";
    ration_group_free(run(group_for(store, "k", rule), ACTION(RATION_TAKE)));
    ration_group *groups[3];
    line_up(groups, 3, rule, RATION_DAY);
    for (int i = 0; i < 3; i++) {
        wait_until(peek(rule).retry_after_us > RATION_HOUR);
        assert_true(peek(rule).retry_after_us <= 2 * RATION_HOUR);
        ration_queue_cancel(queue, groups[i], 0);
        assert_ptr_equal(next_group(), groups[i]);
        assert_true(groups[i]->cancelled && !groups[i]->result.accepted);
        ration_group_free(groups[i]);
    }
    assert_in_range(peek(rule).retry_after_us, 1, RATION_HOUR);
}

static void a_take_that_cannot_reach_the_front_in_time_is_refused_at_once(void **unused)
{
    (void)unused;
    const char *rule = "1/h bucket";
    ration_group_free(run(group_for(store, "k", rule), ACTION(RATION_TAKE)));
    ration_group *groups[3];
    line_up(groups, 3, rule, 210 * RATION_MINUTE);
    ration_group *late = run(group_for(store, "k", rule), WAIT(210 * RATION_MINUTE));
    assert_false(late->result.accepted);
    assert_in_range(late->result.retry_after_us, 230 * RATION_MINUTE, 241 * RATION_MINUTE);
    ration_group_free(late);
    ration_queue_cancel(queue, NULL, 0);
    for (int i = 0; i < 3; i++)
        ration_group_free(next_group());
    assert_in_range(peek(rule).retry_after_us, 1, RATION_HOUR);
}

static void *work_under_lease(void *running)
{
    for (int i = 0; i < 20; i++) {
        ration_group *group = run(group_for(store, "k", "2 concurrent"), WAIT(RATION_HOUR));
        assert_in_range(++*(_Atomic int *)running, 1, 2);
        usleep(100);
        --*(_Atomic int *)running;
        ration_group_free(run(group, ACTION(RATION_FINISH)));
    }
    return NULL;
}

static void threads_stand_in_the_same_line(void **unused)
{
    (void)unused;
    _Atomic int running = 0;
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work_under_lease, &running), 0);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(store->lobby->line_count, 0);
    assert_int_equal(peek("2 concurrent").used, 0);
}

static bool is_second_call(void *calls)
{
    return ++*(int *)calls == 2;
}

static void an_interrupted_wait_gives_its_booking_back(void **unused)
{
    (void)unused;
    ration_group *group = run(group_for(store, "k", "1/h sliding"), ACTION(RATION_TAKE));
    run(group, ACTION(RATION_TAKE, .flags = RATION_OWN_WAIT, .wait_us = RATION_DAY,
                      .interrupted = is_second_call, .context = &(int){0}));
    assert_true(group->cancelled && !group->result.accepted);
    assert_in_range(peek("1/h sliding").retry_after_us, 1, RATION_HOUR);
    ration_group_free(group);
}

static void a_held_lease_is_extended_until_it_is_lost_or_let_go(void **unused)
{
    (void)unused;
    const char *rule = "1 concurrent lease=4s";
    ration_group *group =
        run(group_for(store, "k", rule), ACTION(RATION_TAKE, .flags = RATION_HOLD));
    wait_until(job_count == 2);
    int64_t extended_at_us = lobby_now_us();
    wait_until(job_count >= 3);
    ration_store *other = open_store();
    ration_result result;
    /* The second extension has reached the store once it ends later than the first could. */
    wait_until(ration_peek(other, "k", 1, rule_of(rule), 1, &result, NULL) == RATION_OK &&
               lobby_now_us() + result.reset_in_us > extended_at_us + 4 * S + 500 * MS);
    assert_false(ration_group_lost(group));
    assert_ok(ration_clear(other, "k", 1, &test_error));
    wait_until(ration_group_lost(group));
    assert_false(run(group, ACTION(RATION_FINISH))->done);
    ration_group_free(run(group, ACTION(RATION_TAKE, .flags = RATION_HOLD)));
    assert_int_equal(waiting_count(), 0);
    ration_close(other);
}

static void past_the_most_pending_a_take_does_not_wait_and_that_is_no_offence(void **unused)
{
    (void)unused;
    ration_queue_close(queue);
    assert_ok(ration_queue_open(store, 2, &queue, &fd, &test_error));
    ration_config *config =
        config_of("[policy p]\nmatch = /*\nlimits = 1/h\nwait = 1d\npenalty = 1d\n");
    visit(store, config, "192.0.2.7", "/", NULL, 200);
    ration_group_free(run(group_for(store, "k", "1/h"), ACTION(RATION_TAKE)));
    ration_group *groups[2];
    line_up(groups, 2, "1/h", RATION_DAY);
    wait_until(waiting_count() == 2);
    ration_group *third = group_of_visit(store, config, "192.0.2.7", "/", NULL);
    if (!ration_queue_submit(queue, third, ACTION(RATION_TAKE)))
        next_group();
    assert_true(third->overloaded && !third->result.accepted && !third->result.blocked);
    assert_false(third->result.degraded);
    ration_group_free(third);
    ration_config_free(config);
    ration_queue_close(queue);
    queue = NULL;
    for (int i = 0; i < 2; i++) {
        assert_true(groups[i]->cancelled);
        ration_group_free(groups[i]);
    }
}

static void a_take_that_another_limit_refuses_does_not_stand_in_line(void **unused)
{
    (void)unused;
    ration_group *both = run(group_for(store, "k", "1/h, 1/30d"), ACTION(RATION_TAKE));
    ration_group *first;
    line_up(&first, 1, "1/h", RATION_DAY);
    assert_true(run(both, WAIT(RATION_DAY))->result.retry_after_us > RATION_DAY);
    ration_queue_cancel(queue, first, 0);
    ration_group_free(next_group());
    ration_group_free(both);
}

static void a_blocked_waiter_does_not_hold_up_a_limit_that_it_shares(void **unused)
{
    (void)unused;
    ration_group_free(
        run(group_for(store, "{t}ann", "9/s"), ACTION(RATION_BLOCK, .duration_us = RATION_HOUR)));
    ration_limit limits[] = {{"{t}site", 7, *rule_of("1000/s")}, {"{t}ann", 6, *rule_of("9/s")}};
    ration_group *ann;
    assert_ok(ration_group_new(store, &(ration_request){.limits = limits, .limit_count = 2}, 1,
                               &ann, &test_error));
    assert_false(ration_queue_submit(queue, ann, WAIT(RATION_DAY)));
    wait_until(waiting_count() == 1);
    ration_group *bob = run(group_for(store, "{t}site", "1000/s"), WAIT(RATION_DAY));
    assert_true(bob->result.accepted && bob->result.waited_us == 0);
    ration_group_free(bob);
    ration_queue_cancel(queue, ann, 0);
    ration_group_free(next_group());
}

static void clearing_a_key_wakes_its_line(void **unused)
{
    (void)unused;
    ration_group *group = run(group_for(store, "k", "1/h"), ACTION(RATION_TAKE));
    ration_group_free(group);
    line_up(&group, 1, "1/h", RATION_DAY);
    assert_ok(ration_clear(store, "k", 1, &test_error));
    assert_true(next_group()->result.accepted);
    ration_group_free(group);
}

static void a_drain_ends_the_wait_for_a_lease(void **unused)
{
    (void)unused;
    ration_group *group = run(group_for(store, "k", "1 concurrent lease=1h"), ACTION(RATION_TAKE));
    ration_group_free(group);
    line_up(&group, 1, "1 concurrent lease=1h", RATION_DAY);
    ration_queue_cancel(queue, NULL, 100 * MS);
    assert_true(next_group()->cancelled);
    ration_group_free(group);
}

static void run_with_b_locked(ration_store *locked, const struct job *jobs, size_t count)
{
    for (const struct job *job = jobs; job < jobs + count; job++) {
        struct call call = *job->calls;
        struct job own = *job;
        own.calls = &call;
        call.at_once = false;
        if (job->calls->at_once && *(const char *)call.limits->key == 'b')
            job->answers->status = RATION_BUSY;
        else
            own_methods->run(locked, &own, 1);
    }
}

static void a_job_that_is_done_is_not_repeated_with_one_that_meets_a_lock(void **unused)
{
    (void)unused;
    ration_limit limits[] = {{"k", 1, *rule_of("900 tokens/h")},
                             {"b", 1, *rule_of("900 tokens/h")}};
    ration_request requests[] = {{.limits = limits, .limit_count = 1},
                                 {.limits = limits + 1, .limit_count = 1}};
    ration_group *view;
    assert_ok(ration_group_new(store, requests, 2, &view, &test_error));
    struct group *group = (struct group *)view;
    counting.run = run_with_b_locked;
    action_begin(group, ACTION(RATION_CHARGE, COST("tokens", 100)));
    for (int tries = 0; tries <= 3; tries++) {
        group->is_busy = false;
        group->at_once = tries < 3;
        engine_run(&group, 1);
        assert_int_equal(group->is_busy, tries < 3);
    }
    assert_int_equal(peek("900 tokens/h").used, 100);
    assert_int_equal(view->members[1]->result.used, 100);
    ration_group_free(view);
}

static void a_blocked_network_reaches_another_handle(void **unused)
{
    (void)unused;
    ration_config *config = config_of("[policy site]\nmatch = /*\nlimits = 2000000000/h\n");
    ration_store *other = open_store();
    assert_true(visit(store, config, "203.0.113.9", "/", NULL, 200).accepted);
    assert_ok(ration_block(other, NULL, "203.0.113.0/24", 14, RATION_HOUR, NULL, &test_error));
    usleep(rig != NULL ? 1000000 : 0);
    assert_true(visit(store, config, "203.0.113.9", "/", NULL, 200).blocked);
    assert_ok(ration_unblock(other, NULL, "203.0.113.0/24", 14, NULL, &test_error));
    usleep(rig != NULL ? 1000000 : 0);
    assert_true(visit(store, config, "203.0.113.9", "/", NULL, 200).accepted);
    ration_close(other);
    ration_config_free(config);
}

int main(int argc, char **argv)
{
#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        /* First, since a sanitizer lets no child of a process with threads start its own. */
        CASE(a_process_that_dies_leaves_seconds_of_bookings),
        CASE(joint_takes_are_exact_and_share_round_trips),
        CASE(waiters_for_a_lease_pass_in_order_and_only_the_first_asks),
        CASE(waiters_for_a_window_or_a_log_all_pass_and_never_early),
        CASE(a_cancelled_waiter_gives_its_turn_to_the_next),
        CASE(a_take_that_cannot_reach_the_front_in_time_is_refused_at_once),
        CASE(threads_stand_in_the_same_line),
        CASE(an_interrupted_wait_gives_its_booking_back),
        CASE(a_held_lease_is_extended_until_it_is_lost_or_let_go),
        CASE(past_the_most_pending_a_take_does_not_wait_and_that_is_no_offence),
        CASE(a_take_that_another_limit_refuses_does_not_stand_in_line),
        CASE(a_blocked_waiter_does_not_hold_up_a_limit_that_it_shares),
        CASE(clearing_a_key_wakes_its_line),
        CASE(a_drain_ends_the_wait_for_a_lease),
        CASE(a_job_that_is_done_is_not_repeated_with_one_that_meets_a_lock),
        CASE(a_blocked_network_reaches_another_handle),
    };
    if (argc > 1 && strcmp(argv[1], "file") != 0)
        rig = redis_rig_build((struct redis_plan){.shape = argv[1], .real_time = true});
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (rig != NULL)
        redis_rig_stop(rig);
    return failed;
}
