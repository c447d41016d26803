/* Lock holders that stop, die, fork or live in other namespaces. Most stores have one shard. */
#include "local/fixture.h"

#include "store/local/table/shard.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

static char path[256];
static ration_store *store;
static struct shared {
    atomic_int holding, release, passed;
    pid_t survivor;
} * shared;

static void start(const char *timeout)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    store = open_on_system_clock(text_of("%s?keys=100&log_space=64K&timeout=%s", path, timeout));
    shared = shared_memory(sizeof *shared);
    take(store, "k", "1000/h", 1);
}

static void assert_works_again(void)
{
    assert_int_equal(take(store, "k", "1000/h", 1).used, 2);
    assert_ok(ration_verify(store, &test_error));
    ration_close(store);
}

static void assert_times_out(void)
{
    ration_result result = {.accepted = true};
    assert_error(ration_take(store, "k", 1, rule_of("1000/h"), 1, &result, &test_error),
                 RATION_TIMEOUT, "may be stopped");
    assert_false(result.accepted);
}

static void end(pid_t child)
{
    kill(child, SIGKILL);
    assert_int_equal(child_wait(child), 128 + SIGKILL);
}

static void stay(void)
{
    shared->holding = 1;
    await_flag(&shared->release);
}

static int hold(void *unused)
{
    (void)unused;
    with_lock_held(store, stay);
    return 0;
}

static pid_t start_holder(int (*holder)(void *))
{
    pid_t child = child_start(holder, NULL);
    await_flag(&shared->holding);
    return child;
}

static void a_stopped_holder_makes_others_time_out_until_it_goes_on(void **unused)
{
    (void)unused;
    start("50ms");
    pid_t holder = start_holder(hold);
    kill(holder, SIGSTOP);
    assert_times_out();
    assert_times_out();
    shared->release = 1;
    kill(holder, SIGCONT);
    assert_int_equal(child_wait(holder), 0);
    assert_works_again();
}

static void a_take_that_may_not_wait_is_busy_while_the_lock_is_held(void **unused)
{
    (void)unused;
    start("1h");
    pid_t holder = start_holder(hold);
    ration_limit limit = {.key = "k", .key_len = 1, .rule = *rule_of("1000/h")};
    ration_request request = {
        .limits = &limit, .limit_count = 1, .cost = 1, .flags = RATION_AT_ONCE};
    ration_result result;
    assert_error(ration_request_take(store, &request, &result, &test_error), RATION_BUSY, "lock");
    end(holder);
    assert_works_again();
}

/* To a waiter this is a crowd of processes that each take the lock as soon as it is free. */
static ration_status stay_busy(struct locked_shard *locked, void *unused)
{
    (void)unused;
    shared->holding = 1;
    for (int64_t end_us = locked->now_us + 3 * S / 2; locked->now_us < end_us; usleep(1000))
        shard_advance(locked, table_now_us(locked->table));
    return RATION_OK;
}

static int hold_busily(void *unused)
{
    return shard_visit((struct table *)store, &(uint64_t){0}, stay_busy, unused, &test_error);
}

static void a_lock_that_is_in_use_does_not_time_out(void **unused)
{
    (void)unused;
    start("1s");
    pid_t holder = start_holder(hold_busily);
    assert_works_again();
    assert_int_equal(child_wait(holder), 0);
}

static int take_until_released(void *unused)
{
    (void)unused;
    await_flag(&shared->holding);
    while (!shared->release)
        shared->passed += take(store, "hot", "2000000000/h", 1).accepted;
    return 0;
}

static void sixty_four_busy_processes_share_one_key(void **unused)
{
    (void)unused;
    start("1s");
    pid_t children[64];
    for (int i = 0; i < 64; i++)
        children[i] = child_start(take_until_released, NULL);
    shared->holding = 1;
    usleep(3 * S / 2);
    shared->release = 1;
    for (int i = 0; i < 64; i++)
        assert_int_equal(child_wait(children[i]), 0);
    assert_int_equal(used(store, "hot", "2000000000/h"), shared->passed);
    assert_works_again();
}

static void drop_privileges(void)
{
    assert_int_equal(chmod(path, 0), 0);
    assert_true(geteuid() != 0 || setuid(NOBODY) == 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* which setuid() has cleared */
    assert_int_not_equal(access(path, R_OK), 0);
}

static int hold_without_privileges(void *unused)
{
    drop_privileges();
    return hold(unused);
}

static void a_child_without_privileges_is_seen_to_live_and_to_die(void **unused)
{
    (void)unused;
    start("50ms");
    pid_t holder = start_holder(hold_without_privileges);
    assert_times_out();
    end(holder);
    assert_works_again();
}

static ration_store *second_handle;

static void close_second_handle_and_stay(void)
{
    ration_close(second_handle);
    stay();
}

static int hold_and_close_second_handle(void *unused)
{
    (void)unused;
    drop_privileges();
    with_lock_held(store, close_second_handle_and_stay);
    return 0;
}

static void closing_one_handle_does_not_give_up_anothers_lock(void **unused)
{
    (void)unused;
    start("50ms");
    second_handle = open_on_system_clock(path);
    pid_t holder = start_holder(hold_and_close_second_handle);
    assert_times_out();
    end(holder);
    ration_close(second_handle);
    assert_works_again();
}

static int open_and_close_while_holding(void *unused)
{
    (void)unused;
    second_handle = open_on_system_clock(path);
    drop_privileges();
    with_lock_held(store, close_second_handle_and_stay);
    return 0;
}

static void closing_a_handle_from_before_privileges_were_dropped_gives_up_no_lock(void **unused)
{
    (void)unused;
    start("50ms");
    pid_t holder = start_holder(open_and_close_while_holding);
    assert_times_out();
    end(holder);
    assert_works_again();
}

static int close_descriptors_and_take(void *unused)
{
    (void)unused;
    closefrom(3);
    for (int i = 0; i < 20; i++)
        assert_true(open(text_of("%s.log", path), O_RDWR | O_CREAT, 0600) >= 0);
    ration_result result;
    assert_error(ration_take(store, "k", 1, rule_of("1000/h"), 1, &result, &test_error),
                 RATION_UNAVAILABLE, "closed the store's descriptor");
    return 0;
}

static int print_to_closed_streams(void *unused)
{
    (void)unused;
    for (int fd = 0; fd < 3; fd++)
        close(fd);
    open_on_system_clock(path);
    return write(0, "oops", 4) > 0 || write(1, "oops", 4) > 0 || write(2, "oops", 4) > 0;
}

static void a_program_that_closes_descriptors_does_the_store_no_harm(void **unused)
{
    (void)unused;
    start("50ms");
    assert_int_equal(child_wait(child_start(close_descriptors_and_take, NULL)), 0);
    assert_int_equal(child_wait(child_start(print_to_closed_streams, NULL)), 0);
    assert_works_again();
}

static int hold_the_log_space(void *unused)
{
    (void)unused;
    struct table *table = (struct table *)store;
    assert_ok(table_attach(table, &test_error));
    assert_ok(space_enter(table, false, &test_error));
    stay();
    return 0;
}

/* Making room for a new key frees expired logs, which needs the log space's lock. */
static void several_limits_are_not_half_charged_when_the_log_space_is_stuck(void **unused)
{
    (void)unused;
    snprintf(path, sizeof path, "%s", scratch_path());
    store = open_store(text_of("%s?keys=100&timeout=5ms", path));
    shared = shared_memory(sizeof *shared);
    for (int i = 0; i < 40; i++, *test_clock() += 1)
        take(store, text_of("log %d", i / 2), "5/s sliding", 1);
    *test_clock() += 2 * S;
    pid_t holder = start_holder(hold_the_log_space);
    int accepted = 0;
    for (int i = 0; i < 30; i++) {
        const char *key = text_of("%d", i);
        ration_limit limits[] = {{.key = "all", .key_len = 3, .rule = *rule_of("99/h")},
                                 {.key = key, .key_len = strlen(key), .rule = *rule_of("99/h")}};
        ration_request request = {.limits = limits, .limit_count = 2, .cost = 1};
        ration_result result;
        accepted += ration_request_take(store, &request, &result, NULL) == RATION_OK;
    }
    end(holder);
    assert_true(accepted < 30);
    assert_int_equal(used(store, "all", "99/h"), accepted);
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void fork_and_stay(void)
{
    pid_t child = fork();
    if (child == 0) {
        shared->survivor = getpid();
        stay();
        _exit(0);
    }
    await_flag(&shared->release);
}

static int hold_and_fork(void *unused)
{
    (void)unused;
    with_lock_held(open_on_system_clock(path), fork_and_stay);
    return 0;
}

static void a_dead_parents_lock_is_recovered_while_its_child_lives(void **unused)
{
    (void)unused;
    start("1min");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    end(start_holder(hold_and_fork));
    assert_works_again();
    end(shared->survivor);
}

static int take_often(void *handle)
{
    ration_store *own = handle != NULL ? handle : open_on_system_clock(path);
    for (int i = 0; i < 500; i++) {
        ration_result result = take(own, "shared", "700/h sliding", 1);
        shared->passed += result.accepted;
        assert_in_range(result.reset_in_us, 30 * RATION_MINUTE, RATION_HOUR);
    }
    return 0;
}

struct container {
    int (*work)(void *);
    void *argument;
    int boot_offset_s;
};

/* Runs the work as process 1 of a PID namespace, with a clock that is days ahead. */
static int in_container(void *argument)
{
    const struct container *container = argument;
    enter_namespaces(CLONE_NEWPID | CLONE_NEWTIME);
    write_text("/proc/self/timens_offsets", text_of("boottime %d 0", container->boot_offset_s));
    return child_wait(child_start(container->work, container->argument));
}

static void containers_share_one_exact_limit(void **unused)
{
    (void)unused;
    start("1min");
    pid_t children[] = {
        child_start(in_container, &(struct container){take_often, NULL, 100000}),
        child_start(in_container, &(struct container){take_often, NULL, 900000}),
        child_start(in_container, &(struct container){take_often, store, 500000}),
        child_start(take_often, NULL),
    };
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(child_wait(children[i]), 0);
    assert_int_equal(shared->passed, 700);
    assert_works_again();
}

static int wait_for_lock(void *unused)
{
    (void)unused;
    ration_store *own = open_on_system_clock(text_of("%s?timeout=1min", path));
    shared->passed = 1;
    return !take(own, "k", "1000/h", 1).accepted;
}

static void killing_a_waiter_with_the_holders_pid_frees_nothing(void **unused)
{
    (void)unused;
    start("50ms");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t holder = child_start(in_container, &(struct container){hold, NULL, 0});
    await_flag(&shared->holding);
    pid_t waiter = child_start(in_container, &(struct container){wait_for_lock, NULL, 0});
    await_flag(&shared->passed);
    assert_times_out();
    end(waiter);
    /* Process 1 of its namespace dies with it, and comes to us as an orphan. */
    assert_true(wait(NULL) > 0);
    assert_times_out();
    shared->release = 1;
    assert_int_equal(child_wait(holder), 0);
    assert_works_again();
}

static void *hold_in_thread(void *unused)
{
    hold(unused);
    return NULL;
}

static int use_own_copy(void *unused)
{
    (void)unused;
    assert_ok(ration_verify(store, &test_error));
    assert_works_again();
    return 0;
}

static void a_memory_store_works_in_a_child_forked_while_a_thread_held_its_lock(void **unused)
{
    (void)unused;
    store = open_on_system_clock("memory:");
    shared = shared_memory(sizeof *shared);
    take(store, "k", "1000/h", 1);
    pthread_t thread;
    pthread_create(&thread, NULL, hold_in_thread, NULL);
    await_flag(&shared->holding);
    assert_int_equal(child_wait(child_start(use_own_copy, NULL)), 0);
    shared->release = 1;
    pthread_join(thread, NULL);
    assert_works_again();
}

/* The first shard has seen a clock that was a little ahead. */
static void assert_refunded_after_waiting_for(uint64_t shard)
{
    const char *own_path = scratch_path();
    create_file(own_path, 400, 2, 1 << 16);
    store = open_store(own_path);
    directory_first_shard((struct table *)store, 0).shard->now_us = *test_clock() + 1;
    lock_abandon(&directory_first_shard((struct table *)store, shard).shard->lock);
    ration_limit limits[RATION_MAX_LIMITS];
    for (size_t i = 0; i < RATION_MAX_LIMITS; i++)
        limits[i] = (ration_limit){"abcdefgh", i + 1, *rule_of("5/h")};
    ration_receipt receipt;
    ration_request request = {
        .limits = limits, .limit_count = RATION_MAX_LIMITS, .cost = 1, .receipt = &receipt};
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    assert_ok(ration_request_give_back(store, &request, &(bool){false}, &test_error));
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    assert_int_equal(result.used, 0);
    ration_close(store);
}

static void a_take_that_waits_for_locks_has_one_time_for_its_receipt(void **unused)
{
    (void)unused;
    assert_refunded_after_waiting_for(0);
    assert_refunded_after_waiting_for(1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_holder_makes_others_time_out_until_it_goes_on),
        cmocka_unit_test(a_take_that_may_not_wait_is_busy_while_the_lock_is_held),
        cmocka_unit_test(a_lock_that_is_in_use_does_not_time_out),
        cmocka_unit_test(sixty_four_busy_processes_share_one_key),
        cmocka_unit_test(a_child_without_privileges_is_seen_to_live_and_to_die),
        cmocka_unit_test(closing_one_handle_does_not_give_up_anothers_lock),
        cmocka_unit_test(closing_a_handle_from_before_privileges_were_dropped_gives_up_no_lock),
        cmocka_unit_test(a_program_that_closes_descriptors_does_the_store_no_harm),
        cmocka_unit_test(several_limits_are_not_half_charged_when_the_log_space_is_stuck),
        cmocka_unit_test(a_dead_parents_lock_is_recovered_while_its_child_lives),
        cmocka_unit_test(containers_share_one_exact_limit),
        cmocka_unit_test(killing_a_waiter_with_the_holders_pid_frees_nothing),
        cmocka_unit_test(a_memory_store_works_in_a_child_forked_while_a_thread_held_its_lock),
        cmocka_unit_test(a_take_that_waits_for_locks_has_one_time_for_its_receipt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
