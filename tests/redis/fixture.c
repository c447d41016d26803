#include "redis/fixture.h"

#include <stdatomic.h>
#include <stdio.h>

#define START_US (INT64_C(1800000000) * RATION_SECOND)
#define KEPT_REQUESTS 256

redis_rig *rig;
struct redis_server *server;
ration_store *store;

static bool real_time;
static _Atomic int64_t clock_us = START_US;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return clock_us;
}

void advance(int64_t duration_us)
{
    clock_us += duration_us;
    if (rig != NULL)
        redis_rig_set_time(rig, clock_us);
}

void use_rig(struct redis_plan plan)
{
    stop_rig(NULL);
    rig = redis_rig_build(plan);
    server = redis_rig_server(rig, 0);
    real_time = plan.real_time;
    advance(0);
}

void use_url(const char *url)
{
    close_store(NULL);
    ration_options options = {.now_us = real_time ? NULL : read_clock};
    assert_ok(ration_open(url, &options, &store, &test_error));
}

void use_store(const char *more_options)
{
    use_url(text_of("%s%s", redis_rig_url(rig), more_options));
}

int start_empty(void **state)
{
    (void)state;
    redis_rig_command_all(rig, "FLUSHALL");
    redis_rig_command_all(rig, "CONFIG RESETSTAT");
    use_store("");
    return 0;
}

int close_store(void **state)
{
    (void)state;
    ration_close(store);
    store = NULL;
    return 0;
}

int stop_rig(void **state)
{
    if (rig != NULL)
        redis_rig_stop(rig);
    rig = NULL;
    real_time = false;
    return close_store(state);
}

ration_result take_cost(const char *key, const char *rule, int64_t cost)
{
    ration_result result;
    assert_ok(ration_take(store, key, strlen(key), rule_of(rule), cost, &result, &test_error));
    return result;
}

ration_result take(const char *key, const char *rule)
{
    return take_cost(key, rule, 1);
}

ration_result peek(const char *key, const char *rule)
{
    ration_result result;
    assert_ok(ration_peek(store, key, strlen(key), rule_of(rule), 1, &result, &test_error));
    return result;
}

ration_status try_take(const char *key, const char *rule)
{
    ration_result result;
    return ration_take(store, key, strlen(key), rule_of(rule), 1, &result, &test_error);
}

bool take_fails_with(const char *words)
{
    return try_take("probe", "1000000/min") != RATION_OK &&
           strstr(test_error.message, words) != NULL;
}

struct kept_request {
    ration_limit limits[RATION_MAX_LIMITS];
    char keys[RATION_MAX_LIMITS][64];
};

void request_add(ration_request *request, const char *key, const char *rule)
{
    struct kept_request *kept = (struct kept_request *)request->limits;
    size_t index = request->limit_count++;
    assert_true(strlen(key) < sizeof kept->keys[index]);
    snprintf(kept->keys[index], sizeof kept->keys[index], "%s", key);
    kept->limits[index] =
        (ration_limit){.key = kept->keys[index], .key_len = strlen(key), .rule = *rule_of(rule)};
}

ration_request request_of(const char *key, const char *rule)
{
    static struct kept_request kept[KEPT_REQUESTS];
    static _Atomic size_t next;
    ration_request request = {.limits = kept[next++ % KEPT_REQUESTS].limits, .cost = 1};
    request_add(&request, key, rule);
    return request;
}

ration_request policy_request(const char *key, const char *settings)
{
    static ration_config *configs[16];
    static size_t next;
    ration_config **config = &configs[next++ % 16];
    ration_config_free(*config);
    const char *text = text_of("[policy p]\n%s\n", settings);
    assert_ok(ration_config_parse(text, strlen(text), "test", config, &test_error));
    return ration_policy_request(ration_config_describe(*config)->policies[0], key, strlen(key));
}

ration_result take_request(ration_request request)
{
    ration_result result;
    assert_ok(ration_request_book(store, &request, &result, &test_error));
    return result;
}

const char *documented_commands(void)
{
    static char line[512];
    FILE *manual = fopen(MANUAL, "re");
    assert_non_null(manual);
    while (strncmp(line, "ACL SETUSER", strlen("ACL SETUSER")) != 0)
        assert_non_null(fgets(line, sizeof line, manual));
    fclose(manual);
    line[strcspn(line, "\n")] = '\0';
    return strchr(line, '+');
}

int64_t commands_run(void)
{
    return redis_info(server, "stats", "total_commands_processed:");
}

static ration_status held_status;

static void *take_and_note(void *unused)
{
    held_status = try_take("k", "9/min");
    return unused;
}

pthread_t hold_a_take(void)
{
    redis_text(server, "CLIENT PAUSE 3600000 WRITE");
    held_status = RATION_INVALID;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_and_note, NULL), 0);
    wait_until(redis_info(server, "clients", "blocked_clients:") == 1);
    return thread;
}

void release_the_take(pthread_t thread)
{
    redis_text(server, "CLIENT UNPAUSE");
    pthread_join(thread, NULL);
    assert_int_equal(held_status, RATION_OK);
}

int64_t calls_of(const struct redis_server *of, const char *command)
{
    return redis_info(of, "commandstats", text_of("cmdstat_%s:calls=", command));
}
