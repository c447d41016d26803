/* What earlier releases stored still opens, whole.
 *
 * Each directory here holds a store file, Redis contents and a policy file, as the release that
 * introduced a format wrote them. `test_formats DIRECTORY` records a new one; its policies.ini has
 * to be there. A recorded directory never changes. */
#include "support/check.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define S RATION_SECOND
#define RECORDED_AT_US (INT64_C(1800000000) * S)
#define TEXT_SIZE 65536

static const char *const versions[] = {"v1"};

/* Each takes 2 at seconds 0, 1 and 2; those with `hits` of 1, only at 0. The one at second 1 has a
 * receipt. What is left is as of second 10. */
static const struct kept {
    const char *key, *policy, *rules[2];
    int hits;
    int64_t used, reset_in_us;
} kept[] = {
    {"fixed", NULL, {"9/h"}, 3, 6, 3590 * S},
    {"renewable", NULL, {"9/h renew"}, 3, 6, 3592 * S},
    {"log", NULL, {"9/h sliding"}, 3, 6, 3592 * S},
    {"single hit", NULL, {"9/h sliding"}, 1, 2, 3590 * S},
    {"bucket", NULL, {"7/h bucket burst=9"}, 3, 6, 3075714286},
    {"{odd}~ration~\xff and longer than a word", NULL, {"9/h"}, 3, 6, 3590 * S},
    {"two rules", NULL, {"9/h", "20/day sliding"}, 3, 6, 3590 * S},
    {"fixed", "api", {NULL}, 3, 6, 3592 * S},
};
#define KEPT_COUNT (sizeof kept / sizeof *kept)

static const char *directory;
static ration_config *config;
static redis_rig *rig;
static int64_t now_us;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

static void at(int second)
{
    now_us = RECORDED_AT_US + second * S;
    redis_rig_set_time(rig, now_us);
}

static ration_store *open_store(const char *url)
{
    ration_store *store;
    assert_ok(ration_open(url, &(ration_options){.now_us = read_clock}, &store, &test_error));
    return store;
}

static ration_store *open_redis(void)
{
    return open_store(text_of("%s&prefix=kept:", redis_rig_url(rig)));
}

static FILE *open_part(const char *name, const char *mode)
{
    FILE *file = fopen(text_of("%s/%s", directory, name), mode);
    assert_non_null(file);
    return file;
}

static void use_directory(const char *path)
{
    static char kept_path[1024];
    snprintf(kept_path, sizeof kept_path, "%s", path);
    directory = kept_path;
    ration_config_free(config);
    assert_ok(ration_config_load(text_of("%s/policies.ini", path), &config, &test_error));
}

static ration_request request_for(const struct kept *state, ration_limit limits[2])
{
    ration_request request = {.limits = limits, .cost = 2};
    if (state->policy != NULL) {
        const ration_policy *policy;
        assert_ok(ration_config_policy(config, state->policy, &policy, &test_error));
        request = ration_policy_request(policy, state->key, strlen(state->key));
        request.cost = 2;
    }
    for (size_t i = 0; i < 2 && state->rules[i] != NULL; i++, request.limit_count++)
        limits[i] = (ration_limit){
            .key = state->key, .key_len = strlen(state->key), .rule = *rule_of(state->rules[i])};
    return request;
}

static void fill(ration_store *store, FILE *receipts)
{
    for (int second = 0; second < 3; second++) {
        at(second);
        for (const struct kept *state = kept; state < kept + KEPT_COUNT; state++) {
            ration_limit limits[2];
            ration_receipt receipt;
            ration_result result;
            ration_request request = request_for(state, limits);
            request.receipt = second == 1 ? &receipt : NULL;
            if (second >= state->hits)
                continue;
            assert_ok(ration_request_take(store, &request, &result, &test_error));
            if (second == 1)
                fprintf(receipts, "%s\n",
                        ration_receipt_format(&receipt, (char[RATION_TEXT_SIZE]){0}));
        }
    }
    fclose(receipts);
    ration_close(store);
}

static void assert_whole(ration_store *store, FILE *receipts)
{
    for (const struct kept *state = kept; state < kept + KEPT_COUNT; state++) {
        ration_limit limits[2];
        ration_result result;
        ration_request request = request_for(state, limits);
        assert_ok(ration_request_peek(store, &request, &result, &test_error));
        assert_int_equal(result.used, state->used);
        assert_int_equal(result.reset_in_us, state->reset_in_us);
        if (state->hits == 1)
            continue;
        char text[RATION_TEXT_SIZE];
        ration_receipt receipt;
        assert_ok(ration_receipt_parse(fgets(text, sizeof text, receipts), &receipt, &test_error));
        request.receipt = &receipt;
        assert_ok(ration_request_give_back(store, &request, NULL, &test_error));
        request.receipt = NULL;
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_true(result.accepted);
        assert_int_equal(result.used, state->used);
    }
    fclose(receipts);
    ration_close(store);
}

/* Redis contents are commands, one to a line, with the arguments in hex. */
static const char save_script[] =
    "local lines = {} "
    "local function put(...) "
    "  local words = {...} "
    "  for i = 2, #words do "
    "    words[i] = words[i]:gsub('.', function(c) return ('%02x'):format(c:byte()) end) end "
    "  lines[#lines + 1] = table.concat(words, ' ') .. '\\n' "
    "end "
    "for _, key in ipairs(redis.call('KEYS', '*')) do "
    "  if redis.call('TYPE', key).ok == 'string' then put('SET', key, redis.call('GET', key)) "
    "  else put('HSET', key, unpack(redis.call('HGETALL', key))) end "
    "  put('PEXPIREAT', key, ('%.0f'):format(redis.call('PEXPIRETIME', key))) "
    "end "
    "return table.concat(lines)";
static const char load_script[] =
    "for command, rest in ARGV[1]:gmatch('(%u+)([^\\n]*)') do "
    "  local words = {} "
    "  for word in rest:gmatch('%x+') do "
    "    words[#words + 1] = word:gsub('..', function(x) return string.char(tonumber(x, 16)) end) "
    "  end "
    "  redis.call(command, unpack(words)) "
    "end "
    "return 'loaded'";

static void record(void)
{
    fill(open_store(text_of("file:%s/store?keys=8192&log_space=4K", directory)),
         open_part("store-receipts.txt", "w"));
    fill(open_redis(), open_part("redis-receipts.txt", "w"));
    redisReply *reply = redis_reply(redis_rig_server(rig, 0), "EVAL %s 0", save_script);
    FILE *contents = open_part("redis.txt", "w");
    fputs(reply->str, contents);
    fclose(contents);
    freeReplyObject(reply);
}

static void use_version(size_t index)
{
    use_directory(text_of("%s/%s", FORMATS_DIRECTORY, versions[index]));
    at(10);
}

static void store_files_of_every_version_open_whole(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        use_version(i);
        const char *path = scratch_path();
        FILE *from = open_part("store", "rb");
        FILE *to = fopen(path, "wb");
        for (int byte; (byte = getc(from)) != EOF;)
            putc(byte, to);
        fclose(from);
        fclose(to);
        ration_store *store = open_store(path);
        assert_ok(ration_verify(store, &test_error));
        assert_whole(store, open_part("store-receipts.txt", "r"));
    }
}

static void redis_contents_of_every_version_open_whole(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        use_version(i);
        static char contents[TEXT_SIZE];
        FILE *file = open_part("redis.txt", "r");
        contents[fread(contents, 1, sizeof contents - 1, file)] = '\0';
        fclose(file);
        redis_rig_command_all(rig, "FLUSHALL");
        assert_string_equal(
            redis_text(redis_rig_server(rig, 0), "EVAL %s 0 %s", load_script, contents), "loaded");
        assert_whole(open_redis(), open_part("redis-receipts.txt", "r"));
    }
}

/* Each policies.ini is written as `ration check` prints it. Later releases may print more. */
static void policy_files_of_every_version_mean_the_same(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        use_version(i);
        static char understood[TEXT_SIZE];
        ration_config_format(config, understood, sizeof understood);
        FILE *file = open_part("policies.ini", "r");
        for (char line[256]; fgets(line, sizeof line, file) != NULL;)
            if (strncmp(line, "token", strlen("token")) != 0 && strstr(understood, line) == NULL)
                fail_test("this is not how it was understood: %s", line);
        fclose(file);
        assert_string_equal(ration_config_server(config)->token, "example-token");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(store_files_of_every_version_open_whole),
        cmocka_unit_test(redis_contents_of_every_version_open_whole),
        cmocka_unit_test(policy_files_of_every_version_mean_the_same),
    };
    rig = redis_rig_start("redis");
    int failed = 0;
    if (argc == 2) {
        use_directory(argv[1]);
        record();
    } else {
        failed = cmocka_run_group_tests(tests, NULL, NULL);
    }
    redis_rig_stop(rig);
    ration_config_free(config);
    return failed;
}
