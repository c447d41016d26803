/* usage: takes URL RULE KEYS PROCESSES single|batch|new|refused|blocked|latency [SETTING]
 *
 * Takes on random 17-byte keys through the shared library for half a second, and prints the
 * wall-clock nanoseconds per take over all processes; with `latency`, percentiles of single takes.
 * With a SETTING, which may be empty, the rules are a policy's. Every key has been taken before
 * timing starts, except that `new` takes each key once. Leases are released outside the timing. A
 * take with the wrong outcome ends the run. */
#include <ration.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEY_LEN 17
#define BATCH 64
#define RUN_NS 500000000
#define SAMPLES 2000000
#define MOST_PROCESSES 64

static ration_store *store;
static ration_rule rule;
static ration_error error;
static ration_request request; /* if there is a policy */
static ration_receipt receipts[BATCH];
static int64_t untimed_ns;
static bool expect_accepted = true;

/* The picks, one after another, so that reading the next key costs us and the peers little. */
static char *picks;
static size_t pick_count;
static size_t next_pick;

static void die(const char *why)
{
    fprintf(stderr, "takes: %s\n", why);
    exit(1);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void write_key(char *key, uint64_t number)
{
    static const char stem[] = {'u', 's', 'e', 'r', ':'};
    memcpy(key, stem, sizeof stem);
    for (size_t i = KEY_LEN; i-- > sizeof stem; number /= 10)
        key[i] = (char)('0' + number % 10);
}

static void need(ration_status status)
{
    if (status != RATION_OK)
        die(error.message);
}

static void pick_keys(uint64_t keys, uint64_t seed, bool are_new)
{
    pick_count = keys <= 1000 ? 1 << 14 : keys <= 1000000 ? 1 << 22 : 1 << 24;
    picks = malloc(pick_count * KEY_LEN);
    for (size_t i = 0; i < pick_count; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        write_key(picks + i * KEY_LEN, are_new ? keys + i : (seed >> 32) * keys >> 32);
    }
}

static void use_policy(const char *limits, const char *setting)
{
    static int64_t costs[RATION_MAX_LIMITS];
    char text[1000];
    int len = snprintf(text, sizeof text, "[policy p]\nlimits = %s\n%s\n", limits, setting);
    ration_config *config;
    need(ration_config_parse(text, (size_t)len, "policy", &config, &error));
    request = ration_policy_request(ration_config_describe(config)->policies[0], NULL, KEY_LEN);
    if (strstr(limits, "tokens") != NULL)
        need(ration_request_set_costs(&request, &(ration_cost){"tokens", 100}, 1, costs, &error));
    if (strstr(limits, "concurrent") != NULL)
        request.receipt = receipts;
}

static const char *next_key(void)
{
    return picks + (next_pick++ & (pick_count - 1)) * KEY_LEN;
}

static bool take(const char *key)
{
    ration_result result;
    request.key = key;
    need(request.policy != NULL ? ration_request_take(store, &request, &result, &error)
                                : ration_take(store, key, KEY_LEN, &rule, 1, &result, &error));
    return result.accepted;
}

static void take_singly(void)
{
    for (int i = 0; i < BATCH; i++)
        if (take(next_key()) != expect_accepted)
            die("a take had the wrong outcome");
}

static void take_leases(void)
{
    const char *keys[BATCH];
    for (int i = 0; i < BATCH; i++) {
        request.receipt = &receipts[i];
        keys[i] = next_key();
        if (!take(keys[i]))
            die("a take had the wrong outcome");
    }
    untimed_ns -= now_ns();
    for (int i = 0; i < BATCH; i++) {
        request.key = keys[i];
        request.receipt = &receipts[i];
        need(ration_request_release(store, &request, NULL, &error));
    }
    untimed_ns += now_ns();
}

static void take_as_batch(void)
{
    static ration_limit limits[BATCH];
    static ration_request requests[BATCH];
    static ration_result results[BATCH];
    for (int i = 0; i < BATCH && requests[i].cost == 0; i++) {
        limits[i] = (ration_limit){.key_len = KEY_LEN, .rule = rule};
        requests[i] = (ration_request){.limits = &limits[i], .limit_count = 1, .cost = 1};
    }
    for (int i = 0; i < BATCH; i++)
        limits[i].key = next_key();
    need(ration_take_batch(store, requests, BATCH, results, NULL, &error));
    for (int i = 0; i < BATCH; i++)
        if (!results[i].accepted)
            die("a take had the wrong outcome");
}

static void touch_every_key(uint64_t keys, bool blocks)
{
    for (uint64_t number = 0; number < keys; number++) {
        char key[KEY_LEN];
        write_key(key, number);
        if (blocks)
            need(ration_block(store, request.policy, key, KEY_LEN, RATION_HOUR, NULL, &error));
        while (take(key) && !expect_accepted)
            continue;
        if (request.receipt != NULL)
            need(ration_request_release(store, &request, NULL, &error));
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

/* Each sample includes one reading of the clock. */
static void print_latency(void)
{
    static int samples[SAMPLES];
    memset(samples, 1, sizeof samples);
    int64_t before = now_ns();
    for (size_t i = 0; i < SAMPLES; i++) {
        take(next_key());
        int64_t after = now_ns();
        samples[i] = (int)(after - before);
        before = after;
    }
    qsort(samples, SAMPLES, sizeof *samples, by_value);
    printf("%d %d %d\n", samples[SAMPLES / 2], samples[SAMPLES / 100 * 99],
           samples[SAMPLES / 1000 * 999]);
}

struct race {
    pthread_barrier_t start;
    struct {
        int64_t takes, started_ns, ended_ns;
    } runners[MOST_PROCESSES];
};

static void run(struct race *race, int index, void (*step)(void), int64_t most_takes)
{
    pthread_barrier_wait(&race->start);
    int64_t started_ns = now_ns();
    int64_t takes = 0;
    for (; now_ns() - started_ns < RUN_NS && takes < most_takes; takes += 16 * BATCH)
        for (int i = 0; i < 16; i++)
            step();
    race->runners[index].takes = takes;
    race->runners[index].started_ns = started_ns;
    race->runners[index].ended_ns = now_ns() - untimed_ns;
}

static void print_time_per_take(const struct race *race, int processes)
{
    int64_t takes = 0;
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = 0;
    for (int i = 0; i < processes; i++) {
        takes += race->runners[i].takes;
        first_ns = race->runners[i].started_ns < first_ns ? race->runners[i].started_ns : first_ns;
        last_ns = race->runners[i].ended_ns > last_ns ? race->runners[i].ended_ns : last_ns;
    }
    printf("%.2f\n", (double)(last_ns - first_ns) / (double)takes);
}

int main(int argc, char **argv)
{
    if (argc != 6 && argc != 7)
        die("usage: takes URL RULE KEYS PROCESSES MODE [SETTING]");
    uint64_t keys = strtoull(argv[3], NULL, 10);
    int processes = (int)strtol(argv[4], NULL, 10);
    const char *mode = argv[5];
    bool are_new = strcmp(mode, "new") == 0;
    bool blocks = strcmp(mode, "blocked") == 0;
    expect_accepted = strcmp(mode, "refused") != 0 && !blocks;
    if (processes < 1 || processes > MOST_PROCESSES)
        die("too many processes");
    if (argc == 7)
        use_policy(argv[2], argv[6]);
    else
        need(ration_rule_parse(argv[2], &rule, &error));
    need(ration_open(argv[1], NULL, &store, &error));

    struct race *race =
        mmap(NULL, sizeof *race, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&race->start, &shared, (unsigned)processes);
    int index = processes - 1;
    while (index > 0 && fork() != 0)
        index--;
    pick_keys(keys, (uint64_t)index + 1, are_new);
    touch_every_key(keys, blocks);
    if (strcmp(mode, "latency") == 0) {
        print_latency();
        return 0;
    }
    void (*step)(void) = strcmp(mode, "batch") == 0 ? take_as_batch
                         : request.receipt != NULL  ? take_leases
                                                    : take_singly;
    run(race, index, step, are_new ? (int64_t)pick_count : INT64_MAX);
    if (index > 0)
        return 0;
    for (int status; wait(&status) > 0;)
        if (status != 0)
            die("a process failed");
    print_time_per_take(race, processes);
    return 0;
}
