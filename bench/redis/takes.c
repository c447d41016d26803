/* Works a Redis server for a while, and prints how many takes it made and in how many seconds.
 *
 *     bench_redis URL RULE KEYS BATCH THREADS SECONDS
 *     bench_redis URL 'limits = RULES' KEYS BATCH THREADS SECONDS     under a policy
 *     bench_redis PORT 'INCR %s' KEYS 1 1 SECONDS     any command on a key, through hiredis
 */
#include "ration.h"

#include <hiredis/hiredis.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_KEYS 1000
#define MAX_BATCH 64
#define MAX_THREADS 64
#define TAKES_BETWEEN_CLOCKS 64

static ration_store *store;
static redisContext *bare;
static const char *command;
static const ration_policy *policy;
static ration_limit limits[MAX_KEYS];
static long key_count, batch_size;
static double until_s;
static _Atomic long takes;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void require(bool success, const char *message)
{
    if (success)
        return;
    fprintf(stderr, "bench_redis: %s\n", message);
    exit(1);
}

static ration_request request_at(long index)
{
    const ration_limit *limit = &limits[index % key_count];
    return policy != NULL ? ration_policy_request(policy, limit->key, limit->key_len)
                          : (ration_request){.limits = limit, .limit_count = 1, .cost = 1};
}

static void step(long first)
{
    const ration_limit *limit = &limits[first % key_count];
    ration_result results[MAX_BATCH];
    ration_error error;
    if (bare != NULL) {
        redisReply *reply = redisCommand(bare, command, limit->key);
        require(reply != NULL && reply->type == REDIS_REPLY_INTEGER, "the command failed");
        freeReplyObject(reply);
    } else if (batch_size == 1) {
        ration_request request = request_at(first);
        require(!ration_request_take(store, &request, results, &error), error.message);
    } else {
        ration_request requests[MAX_BATCH];
        for (long i = 0; i < batch_size; i++)
            requests[i] = request_at(first + i);
        require(!ration_take_batch(store, requests, (size_t)batch_size, results, NULL, &error),
                error.message);
    }
}

static void *work(void *unused)
{
    while (now_s() < until_s) {
        long first = atomic_fetch_add(&takes, TAKES_BETWEEN_CLOCKS);
        for (long i = 0; i < TAKES_BETWEEN_CLOCKS; i += batch_size)
            step(first + i);
    }
    return unused;
}

static long count_of(const char *text, long most)
{
    long count = strtol(text, NULL, 10);
    require(count >= 1 && count <= most, "a count is out of range");
    return count;
}

static void read_policy(const char *setting)
{
    static ration_config *config;
    char text[512];
    ration_error error;
    snprintf(text, sizeof text, "[policy bench]\n%s\n", setting);
    require(!ration_config_parse(text, strlen(text), "bench", &config, &error), error.message);
    policy = ration_config_describe(config)->policies[0];
}

int main(int argc, char **argv)
{
    require(argc == 7, "give URL RULE KEYS BATCH THREADS SECONDS");
    ration_rule rule = {0};
    ration_error error;
    command = argv[2];
    if (strstr(command, "%s") != NULL)
        bare = redisConnect("127.0.0.1", (int)count_of(argv[1], UINT16_MAX));
    else
        require(!ration_open(argv[1], NULL, &store, &error), error.message);
    if (strncmp(command, "limits", strlen("limits")) == 0)
        read_policy(command);
    else if (store != NULL)
        require(!ration_rule_parse(command, &rule, &error), error.message);
    key_count = count_of(argv[3], MAX_KEYS);
    batch_size = count_of(argv[4], MAX_BATCH);
    long thread_count = count_of(argv[5], MAX_THREADS);

    static char keys[MAX_KEYS][32];
    for (long i = 0; i < key_count; i++) {
        snprintf(keys[i], sizeof keys[i], "user:%ld", i);
        limits[i] = (ration_limit){.key = keys[i], .key_len = strlen(keys[i]), .rule = rule};
    }
    step(0);

    pthread_t threads[MAX_THREADS];
    double started_s = now_s();
    until_s = started_s + strtod(argv[6], NULL);
    for (long i = 0; i < thread_count; i++)
        require(pthread_create(&threads[i], NULL, work, NULL) == 0, "cannot start a thread");
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %f\n", takes, now_s() - started_s);
    return 0;
}
