/* kill -9 at random instants, under load. */
#include "local/fixture.h"
#include "local/workload.h"

#include "store/local/table/table.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define KILLS 2500
#define WORKERS 3
#define TALLIES 6

#define HALFWAY_KILLS 25
#define BYSTANDERS 2000
#define MOST_KEYS 150000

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

static int enlarge_again_and_again(void *unused)
{
    (void)unused;
    for (uint64_t keys = stats_of(store).capacity; keys < MOST_KEYS; keys += keys / 2) {
        shared->working[1] = 1;
        assert_ok(ration_resize(store, keys, keys * 256, &test_error));
    }
    shared->working[1] = 1;
    pause();
    return 0;
}

static bool is_half_enlarged(void)
{
    return ((struct table *)store)->header->extension & EXTENSION_SPLITTING;
}

/* Tells how many kills left the file with two grids in use. */
static int kill_resizers(uint64_t *seed)
{
    char path[256];
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    create_file(path, 1, 12000, 6, 2 << 20);
    store = open_store(text_of("%s?timeout=1min", path));
    shared = shared_memory(sizeof *shared);
    for (int i = 0; i < 2 * BYSTANDERS; i++, *test_clock() += 1)
        take(store, text_of("bystander %d", i / 2), tally_rules[i / 2 % 2], 1);
    pid_t worker = child_start(work, &(struct worker){0, *seed, workload_step});
    int halfway = 0;
    for (int64_t patience_us = 0; stats_of(store).capacity < MOST_KEYS * 2 / 3; patience_us += 50) {
        pid_t resizer = child_start(enlarge_again_and_again, NULL);
        await_flag(&shared->working[1]);
        usleep(random_below(seed, patience_us + 1));
        kill_worker(resizer, 1, seed);
        halfway += is_half_enlarged();
        assert_ok(ration_verify(store, &test_error));
    }
    int64_t unsure[TALLIES + 1] = {0};
    unsure[kill_worker(worker, 0, seed)]++;
    ration_close(open_store(path));
    assert_false(is_half_enlarged());
    assert_tallies_are_right(unsure);
    for (int i = 0; i < BYSTANDERS; i++)
        assert_int_equal(used(store, text_of("bystander %d", i), tally_rules[i % 2]), 2);
    finish();
    unlink(path);
    return halfway;
}

static void killing_an_upgrade_or_an_enlargement_loses_no_count(void **unused)
{
    (void)unused;
    uint64_t seed = 1;
    for (int halfway = 0, files = 0; halfway < HALFWAY_KILLS; files++) {
        assert_true(files < 200);
        halfway += kill_resizers(&seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_kills_cost_only_the_takes_of_the_killed),
        cmocka_unit_test(killing_an_upgrade_or_an_enlargement_loses_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
