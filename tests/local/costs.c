/* System calls and allocations. The linker routes the library's allocations through this file. */
#include "local/fixture.h"
#include "local/workload.h"

#include <limits.h>
#include <sys/syscall.h>

static long allocations;
static long failing_allocation = LONG_MAX; /* and all after it */

#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return allocations++ >= failing_allocation ? NULL : __real_##name arguments;               \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

/* Reading the clock is a system call only on machines whose clock source leaves no choice. */
static void forbid_system_calls(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    filter_system_calls(filter, sizeof filter / sizeof *filter);
}

static int work_without_system_calls(void *url)
{
    ration_store *store = open_on_system_clock(url);
    forbid_system_calls();
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        long before = allocations;
        uint64_t choice = random_below(&seed, UINT64_MAX);
        assert_ok(workload_step(store, choice, 500, &test_error));
        /* A batch that leaves the fast path has a group for each request, on the heap. */
        if (allocations != before && !workload_is_batch(choice))
            return 1;
    }
    return 0;
}

static void an_uncontended_file_store_makes_no_system_call_and_no_allocation(void **unused)
{
    (void)unused;
    const char *url = text_of("%s?keys=20000", scratch_path());
    assert_int_equal(child_wait(child_start(work_without_system_calls, (void *)url)), 0);
}

static ration_status work_in_memory(void)
{
    ration_store *store;
    ration_status status = ration_open("memory:", NULL, &store, &test_error);
    uint64_t seed = 1;
    for (int step = 0; step < 150 && status == RATION_OK; step++)
        status = workload_step(store, random_below(&seed, UINT64_MAX), 20, &test_error);
    if (store != NULL)
        assert_int_equal(ration_verify(store, NULL), RATION_OK);
    ration_close(store);
    return status;
}

static void each_allocation_in_turn_can_fail_and_leaves_the_store_sound(void **unused)
{
    (void)unused;
    int failures = 0;
    for (failing_allocation = 0; failing_allocation < 100; failing_allocation++) {
        allocations = 0;
        ration_status status = work_in_memory();
        assert_true(status == RATION_NO_MEMORY || status == RATION_OK);
        failures += status == RATION_NO_MEMORY;
    }
    failing_allocation = LONG_MAX;
    assert_true(failures > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_uncontended_file_store_makes_no_system_call_and_no_allocation),
        cmocka_unit_test(each_allocation_in_turn_can_fail_and_leaves_the_store_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
