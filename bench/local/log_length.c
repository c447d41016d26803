/* usage: log_length URL LIMIT accepted|refused
 *
 * Prints the nanoseconds per take on one sliding log that holds LIMIT hits throughout. No real
 * clock can keep a log of 100 and one of 100,000 exactly full at full speed, so this one moves by
 * just enough to let one hit lapse; it still reads the system's, to cost what that does. */
#include <ration.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TAKES 4000000
#define STEP_US 10

static int64_t simulated_us = INT64_C(4000000000) * RATION_SECOND;

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t read_clock(void *unused)
{
    (void)unused;
    now_ns();
    return simulated_us;
}

static bool take_many(ration_store *store, const ration_rule *rule, int64_t count, bool accepted)
{
    for (int64_t i = 0; i < count; i++) {
        ration_result result;
        simulated_us += accepted ? STEP_US : 0;
        if (ration_take(store, "user:000000000001", 17, rule, 1, &result, NULL) != RATION_OK ||
            result.accepted != accepted)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    ration_store *store;
    if (argc != 4 ||
        ration_open(argv[1], &(ration_options){.now_us = read_clock}, &store, NULL) != RATION_OK)
        return 2;
    int64_t limit = strtoll(argv[2], NULL, 10);
    ration_rule rule = {.limit = limit, .period_us = limit * STEP_US, .algorithm = RATION_SLIDING};
    bool right = take_many(store, &rule, 2 * limit, true);
    int64_t started_ns = now_ns();
    right &= take_many(store, &rule, TAKES, strcmp(argv[3], "accepted") == 0);
    printf("%.2f\n", (double)(now_ns() - started_ns) / TAKES);
    ration_close(store);
    return !right;
}
