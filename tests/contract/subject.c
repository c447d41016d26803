#include "contract/subject.h"

#include "support/redis_rig.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ration_store *store;
bool sleep_leaves_clock;

static const char *shape;
static redis_rig *rig;
static ration_config *config;
static char path[256];
static char url[1024];
static _Atomic int64_t *clock_us;

void at(int64_t time_us)
{
    *clock_us = ORIGIN_US + time_us;
    if (rig != NULL)
        redis_rig_set_time(rig, *clock_us);
}

int64_t now(void)
{
    return *clock_us - ORIGIN_US;
}

static int64_t read_clock(void *unused)
{
    (void)unused;
    return *clock_us;
}

static void sleep_on_clock(void *unused, int64_t duration_us)
{
    (void)unused;
    if (!sleep_leaves_clock)
        at(now() + duration_us);
}

bool subject_is(const char *name)
{
    return strcmp(shape, name) == 0;
}

bool subject_is_redis(void)
{
    return !subject_is("memory") && !subject_is("file");
}

void subject_start(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s memory|file|redis|tls|unix|sentinel|cluster\n", argv[0]);
        exit(2);
    }
    shape = argv[1];
    clock_us = shared_memory(sizeof *clock_us);
    if (subject_is_redis())
        rig = redis_rig_start(shape);
}

void subject_stop(void)
{
    if (rig != NULL)
        redis_rig_stop(rig);
}

ration_store *subject_open_again(void)
{
    ration_store *opened;
    ration_options options = {.now_us = read_clock, .sleep_us = sleep_on_clock};
    assert_ok(ration_open(url, &options, &opened, &test_error));
    return opened;
}

void subject_flush_scripts(void)
{
    redis_rig_command_all(rig, "SCRIPT FLUSH");
}

int subject_set_up(void **unused)
{
    (void)unused;
    if (rig != NULL) {
        redis_rig_command_all(rig, "FLUSHALL");
        snprintf(url, sizeof url, "%s&prefix=contract:", redis_rig_url(rig));
    } else if (subject_is("file")) {
        snprintf(path, sizeof path, "%s", scratch_path());
        snprintf(url, sizeof url, "file:%s?keys=12288&log_space=256K&timeout=1min", path);
    } else {
        snprintf(url, sizeof url, "memory:");
    }
    sleep_leaves_clock = false;
    at(0);
    store = subject_open_again();
    return 0;
}

int subject_tear_down(void **unused)
{
    (void)unused;
    if (rig == NULL)
        assert_ok(ration_verify(store, &test_error));
    ration_close(store);
    ration_config_free(config);
    config = NULL;
    if (subject_is("file"))
        remove(path);
    return 0;
}

void use_policies(const char *file)
{
    assert_null(config);
    assert_ok(ration_config_parse(file, strlen(file), "test", &config, &test_error));
}

const ration_policy *policy_named(const char *name)
{
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    return policy;
}

const ration_policy *tier_named(const char *policy, const char *name)
{
    const ration_policy *tier;
    assert_ok(ration_policy_tier(policy_named(policy), name, &tier, &test_error));
    return tier;
}

ration_result take(const char *key, const char *rule, int64_t cost)
{
    ration_result result;
    assert_ok(ration_take(store, key, strlen(key), rule_of(rule), cost, &result, &test_error));
    return result;
}

ration_result peek(const char *key, const char *rule, int64_t cost)
{
    ration_result result;
    assert_ok(ration_peek(store, key, strlen(key), rule_of(rule), cost, &result, &test_error));
    return result;
}

ration_result wait_for(const char *key, const char *rule, int64_t wait_us)
{
    ration_result result;
    assert_ok(
        ration_wait(store, key, strlen(key), rule_of(rule), 1, wait_us, &result, &test_error));
    return result;
}

bool give_back(const char *key, const char *rule, int64_t cost)
{
    bool refunded;
    assert_ok(ration_give_back(store, key, strlen(key), rule != NULL ? rule_of(rule) : NULL, cost,
                               &refunded, &test_error));
    return refunded;
}

void clear(const char *key)
{
    assert_ok(ration_clear(store, key, strlen(key), &test_error));
}

ration_limit limit_of(const char *key, const char *rule)
{
    return (ration_limit){.key = key, .key_len = strlen(key), .rule = *rule_of(rule)};
}

ration_result take_limits(const ration_limit *limits, size_t count, ration_result *each)
{
    ration_request request = {.limits = limits, .limit_count = count, .cost = 1, .each = each};
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    return result;
}

ration_result book(const char *key, const char *rule, int64_t cost, int64_t wait_us,
                   ration_receipt *receipt)
{
    ration_limit limit = limit_of(key, rule);
    ration_request request = {
        .limits = &limit, .limit_count = 1, .cost = cost, .wait_us = wait_us, .receipt = receipt};
    ration_result result;
    assert_ok(ration_request_book(store, &request, &result, &test_error));
    return result;
}

bool return_receipt(const char *key, const char *rule, ration_receipt receipt)
{
    ration_limit limit = limit_of(key, rule);
    ration_request request = {.limits = &limit, .limit_count = 1, .receipt = &receipt};
    bool refunded;
    assert_ok(ration_request_give_back(store, &request, &refunded, &test_error));
    return refunded;
}

void check_result(ration_result result, bool accepted, int64_t used, int64_t remaining,
                  int64_t time_us, const char *file, int line)
{
    if (result.accepted != accepted || result.used != used || result.remaining != remaining ||
        (accepted ? result.reset_in_us : result.retry_after_us) != time_us ||
        (accepted && result.retry_after_us != 0) || result.degraded)
        check_failed(file, line,
                     "%s, used %" PRId64 ", remaining %" PRId64 ", reset in %" PRId64
                     ", retry after %" PRId64,
                     result.accepted ? "accepted" : "refused", result.used, result.remaining,
                     result.reset_in_us, result.retry_after_us);
}

const char *under_algorithm(const char *rate, size_t index)
{
    static const char *const algorithms[ALGORITHM_COUNT] = {"fixed", "renew", "sliding", "bucket"};
    static _Thread_local char rule[RATION_TEXT_SIZE];
    snprintf(rule, sizeof rule, "%s %s", rate, algorithms[index]);
    return rule;
}
