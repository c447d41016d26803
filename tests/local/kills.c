/* kill -9 at random instants, under load. */
#include "local/fixture.h"
#include "local/workload.h"

#include <signal.h>
#include <unistd.h>

#define KILLS 2500
#define WORKERS 3
#define TALLIES 6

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
        assert_ok(workload_step(store, random_below(&worker->seed, UINT64_MAX), 200, &test_error));
    }
    return 0;
}

static void thousands_of_kills_cost_only_the_takes_of_the_killed(void **unused)
{
    (void)unused;
    store = open_store(text_of("%s?keys=8192&log_space=256M&timeout=1min", scratch_path()));
    shared = shared_memory(sizeof *shared);
    uint64_t seed = 1;
    pid_t workers[WORKERS] = {0};
    int64_t unsure[TALLIES + 1] = {0};
    for (int round = 0; round < KILLS + WORKERS; round++) {
        int index = round % WORKERS;
        if (workers[index] != 0) {
            await_flag(&shared->working[index]);
            usleep(random_below(&seed, 200));
            kill(workers[index], SIGKILL);
            assert_int_equal(child_wait(workers[index]), 128 + SIGKILL);
            unsure[atomic_exchange(&shared->unsure[index], 0)]++;
        }
        shared->working[index] = 0;
        if (round < KILLS)
            workers[index] = child_start(work, &(struct worker){index, round + 1});
        if (round % 250 == 0)
            assert_ok(ration_verify(store, &test_error));
    }

    for (int tally = 0; tally < TALLIES; tally++) {
        const char *rule = tally_rules[tally];
        int64_t accepted = shared->accepted[tally];
        assert_in_range(used(store, rule, rule), accepted, accepted + unsure[tally + 1]);
        assert_in_range(accepted, 1, take(store, "other", rule, 1).limit);
    }
    *test_clock() += 24000 * RATION_DAY;
    assert_sound_and_leakless(store);
    ration_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_kills_cost_only_the_takes_of_the_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
