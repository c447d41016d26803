/* kill -9 at random instants, under load. */
#include "local/fixture.h"
#include "local/workload.h"

#include "store/local/table/table.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define KILLS 1000
#define WORKERS 3
#define TALLIES 6

#define HALFWAY_KILLS 15
#define MOST_KEYS 60000

/* Keys that outlast the test. The first two never refuse, and the others soon do. */
static const char *const tally_rules[TALLIES] = {
    "2000000000/900d", "2000000000/900d sliding", "1/900d bucket burst=25",
    "500/900d",        "500/900d sliding",        "500/900d renew"};

static ration_store *store;
static struct {
    atomic_int working[WORKERS];
    _Atomic int64_t accepted[TALLIES];
    /* Which tally each worker is about to take from, plus one. */
    atomic_int unsure[WORKERS];
    _Atomic int64_t next_key;
    atomic_bool is_counted[MOST_KEYS];
} * shared;

struct worker {
    int index;
    uint64_t seed;
    ration_status (*step)(ration_store *store, uint64_t choice, unsigned key_count,
                          ration_error *error);
};

static int work(void *argument)
{
    struct worker *worker = argument;
    for (uint64_t step = 0; step < UINT64_MAX; step++) {
        if (step % 16 == 0) {
            int tally = (int)random_below(&worker->seed, TALLIES);
            shared->unsure[worker->index] = tally + 1;
            shared->accepted[tally] +=
                take(store, tally_rules[tally], tally_rules[tally], 1).accepted;
            shared->unsure[worker->index] = 0;
            shared->working[worker->index] = 1;
        }
        *test_clock() += 200;
        assert_ok(worker->step(store, random_below(&worker->seed, UINT64_MAX), 200, &test_error));
    }
    return 0;
}

static void assert_tallies_are_right(const int64_t unsure[TALLIES + 1])
{
    for (int tally = 0; tally < TALLIES; tally++) {
        const char *rule = tally_rules[tally];
        int64_t accepted = shared->accepted[tally];
        assert_in_range(used(store, rule, rule), accepted, accepted + unsure[tally + 1]);
        assert_true(accepted <= take(store, "other", rule, 1).limit);
    }
}

/* Tells which tally the worker may have taken from without noting it, plus one. */
static int kill_worker(pid_t worker, int index, uint64_t *seed)
{
    await_flag(&shared->working[index]);
    usleep(random_below(seed, 200));
    kill(worker, SIGKILL);
    assert_int_equal(child_wait(worker), 128 + SIGKILL);
    shared->working[index] = 0;
    return atomic_exchange(&shared->unsure[index], 0);
}

static void finish(void)
{
    *test_clock() += 24000 * RATION_DAY;
    assert_sound_and_leakless(store);
    ration_close(store);
}

static void thousands_of_kills_cost_only_the_takes_of_the_killed(void **unused)
{
    (void)unused;
    store = open_store(text_of("%s?keys=16384&log_space=256M&timeout=1min", scratch_path()));
    shared = shared_memory(sizeof *shared);
    uint64_t seed = 1;
    pid_t workers[WORKERS] = {0};
    int64_t unsure[TALLIES + 1] = {0};
    for (int round = 0; round < KILLS + WORKERS; round++) {
        int index = round % WORKERS;
        if (workers[index] != 0)
            unsure[kill_worker(workers[index], index, &seed)]++;
        if (round < KILLS)
            workers[index] =
                child_start(work, &(struct worker){index, round + 1, workload_extended_step});
        if (round % 250 == 0)
            assert_ok(ration_verify(store, &test_error));
    }
    for (int tally = 0; tally < TALLIES; tally++)
        assert_true(shared->accepted[tally] > 0);
    assert_tallies_are_right(unsure);
    finish();
}

static const char *flood_key(int64_t number)
{
    return text_of("flood %lld", (long long)number);
}

/* Each key gets two hits, so that logs have chunks. One that a kill interrupts is passed over. */
static int flood(void *unused)
{
    (void)unused;
    shared->working[1] = 1;
    for (int64_t number; (number = shared->next_key++) < MOST_KEYS;
         shared->is_counted[number] = true)
        for (int hit = 0; hit < 2; hit++, *test_clock() += 1)
            take(store, flood_key(number), tally_rules[number % 2], 1);
    return pause();
}

/* Whether some shard has an heir. */
static bool is_half_grown(void)
{
    struct table *table = (struct table *)store;
    struct locked_shard locked;
    for (uint64_t position = 0; position < POSITION_END; position = locked.shard->end) {
        assert_ok(directory_find(table, position, &locked, &test_error));
        if (locked.shard->heir != 0)
            return true;
    }
    return false;
}

/* Tells how many kills came in the middle of a split. */
static int kill_growers(uint64_t *seed)
{
    char path[256];
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    store = open_store(text_of("%s?keys=100&log_space=4K&timeout=1min", path));
    shared = shared_memory(sizeof *shared);
    pid_t worker = child_start(work, &(struct worker){0, *seed, workload_step});
    int halfway = 0;
    while (shared->next_key < MOST_KEYS) {
        pid_t grower = child_start(flood, NULL);
        await_flag(&shared->working[1]);
        while (!is_half_grown() && shared->next_key < MOST_KEYS)
            usleep(random_below(seed, 100));
        kill(grower, SIGKILL);
        assert_int_equal(child_wait(grower), 128 + SIGKILL);
        shared->working[1] = 0;
        halfway += is_half_grown();
        /* This finishes a split that was committed, and the next new key any other. */
        assert_ok(ration_verify(store, &test_error));
        while (is_half_grown() && shared->next_key < MOST_KEYS)
            take(store, flood_key(shared->next_key++), tally_rules[0], 1);
    }
    int64_t unsure[TALLIES + 1] = {0};
    unsure[kill_worker(worker, 0, seed)]++;
    assert_int_equal(stats_of(store).size, size_of(path));
    assert_tallies_are_right(unsure);
    for (int64_t i = 0; i < MOST_KEYS; i++)
        if (shared->is_counted[i])
            assert_int_equal(used(store, flood_key(i), tally_rules[i % 2]), 2);
    finish();
    unlink(path);
    return halfway;
}

static void killing_a_take_that_grows_the_store_loses_no_count_and_strands_nothing(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    for (int halfway = 0, files = 0; halfway < HALFWAY_KILLS; files++) {
        assert_true(files < 200);
        halfway += kill_growers(&seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_kills_cost_only_the_takes_of_the_killed),
        cmocka_unit_test(killing_a_take_that_grows_the_store_loses_no_count_and_strands_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
