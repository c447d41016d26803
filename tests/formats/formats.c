/* What earlier releases stored still opens, whole.
 *
 * Each directory here holds a store file, Redis contents and a policy file, as the release that
 * introduced a format wrote them. `test_formats DIRECTORY` records a new one; its policies.ini has
 * to be there. A recorded directory never changes.
 *
 * From v2 on, `store` has been enlarged, and `upgraded-store` is v1's store after an upgrade. */
#include "support/check.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define S RATION_SECOND
#define RECORDED_AT_US (INT64_C(1800000000) * S)
#define TEXT_SIZE 65536

static const char *const versions[] = {"v1", "v2"};
#define VERSION_COUNT (sizeof versions / sizeof *versions)

/* Each takes 2 at seconds 0, 1 and 2; those with `hits` of 1, only at 0. The one at second 1 has a
 * receipt. What is left is as of second 10. */
static const struct kept {
    const char *key, *policy, *rules[2];
    int hits;
    int64_t used, reset_in_us;
    size_t since; /* the index of the first version that has it */
} kept[] = {
    {"fixed", NULL, {"9/h"}, 3, 6, 3590 * S, 0},
    {"renewable", NULL, {"9/h renew"}, 3, 6, 3592 * S, 0},
    {"log", NULL, {"9/h sliding"}, 3, 6, 3592 * S, 0},
    {"single hit", NULL, {"9/h sliding"}, 1, 2, 3590 * S, 0},
    {"bucket", NULL, {"7/h bucket burst=9"}, 3, 6, 3075714286, 0},
    {"{odd}~ration~\xff and longer than a word", NULL, {"9/h"}, 3, 6, 3590 * S, 0},
    {"two rules", NULL, {"9/h", "20/day sliding"}, 3, 6, 3590 * S, 0},
    {"fixed", "api", {NULL}, 3, 6, 3592 * S, 0},
    {"fixed", NULL, {"9/day calendar"}, 3, 6, 57590 * S, 1},
    {"fixed", NULL, {"9 tokens/h"}, 3, 6, 3590 * S, 1},
    {"bucket", NULL, {"7 tokens/h bucket burst=9"}, 3, 6, 3075714286, 1},
    {"leases", "jobs", {NULL}, 3, 6, 3592 * S, 1},
    {"units", "model", {NULL}, 3, 6, 3592 * S, 1},
};
#define KEPT_COUNT (sizeof kept / sizeof *kept)

static size_t version = VERSION_COUNT - 1;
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

static const ration_policy *policy_named(const char *name)
{
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    return policy;
}

static ration_request request_for(const struct kept *state, ration_limit limits[2])
{
    static const int64_t costs[] = {2, 2, 2};
    ration_request request = {.limits = limits};
    if (state->policy != NULL)
        request =
            ration_policy_request(policy_named(state->policy), state->key, strlen(state->key));
    request.cost = 2;
    request.costs = state->since > 0 ? costs : NULL;
    for (size_t i = 0; i < 2 && state->rules[i] != NULL; i++, request.limit_count++)
        limits[i] = (ration_limit){
            .key = state->key, .key_len = strlen(state->key), .rule = *rule_of(state->rules[i])};
    return request;
}

static ration_result log_in(ration_store *store, const char *key)
{
    ration_request request = ration_policy_request(policy_named("login"), key, strlen(key));
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
    return result;
}

/* At second 2. One key offends once, and an operator blocks another. */
static void add_blocks(ration_store *store)
{
    assert_true(log_in(store, "offender").accepted);
    assert_false(log_in(store, "offender").accepted);
    assert_ok(
        ration_block(store, policy_named("login"), "banned", 6, RATION_DAY, NULL, &test_error));
}

static bool add_to_listing(void *ends_in_us, const ration_block_entry *entry)
{
    bool banned = entry->key_len == 6;
    assert_string_equal(entry->policy, "login");
    assert_memory_equal(entry->key, banned ? "banned" : "offender", entry->key_len);
    ((int64_t *)ends_in_us)[banned] = entry->ends_in_us;
    return true;
}

static void assert_blocks_whole(ration_store *store)
{
    int64_t ends_in_us[2] = {0};
    assert_ok(ration_list_blocks(store, NULL, add_to_listing, ends_in_us, &test_error));
    assert_int_equal(ends_in_us[0], 52 * S);
    assert_int_equal(ends_in_us[1], RATION_DAY - 8 * S);
    assert_true(log_in(store, "banned").blocked);
    const ration_policy *policies[] = {policy_named("api"), policy_named("login")};
    uint64_t counts[2];
    assert_ok(ration_count_keys(store, policies, 2, counts, &test_error));
    assert_true(counts[0] == 1 && counts[1] == 2);
    at(70);
    assert_false(log_in(store, "offender").accepted);
    assert_ok(ration_list_blocks(store, NULL, add_to_listing, ends_in_us, &test_error));
    assert_int_equal(ends_in_us[0], 10 * RATION_MINUTE);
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
            request.receipt =
                second == 1 || ration_request_lease_us(&request) != 0 ? &receipt : NULL;
            if (second >= state->hits)
                continue;
            assert_ok(ration_request_take(store, &request, &result, &test_error));
            if (second == 1)
                fprintf(receipts, "%s\n",
                        ration_receipt_format(&receipt, (char[RATION_TEXT_SIZE]){0}));
        }
    }
    add_blocks(store);
    fclose(receipts);
}

static void assert_whole(ration_store *store, FILE *receipts)
{
    for (const struct kept *state = kept; state < kept + KEPT_COUNT; state++) {
        if (state->since > version)
            continue;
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
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_true(result.accepted);
        assert_int_equal(result.used, state->used);
    }
    if (version > 0)
        assert_blocks_whole(store);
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

/* Tells where the copy is. */
static const char *copy_file(const char *from_path, const char *to_path)
{
    FILE *from = fopen(from_path, "rb");
    FILE *to = fopen(to_path, "wb");
    assert_true(from != NULL && to != NULL);
    for (int byte; (byte = getc(from)) != EOF;)
        putc(byte, to);
    fclose(from);
    fclose(to);
    return to_path;
}

static ration_store *open_copy(const char *name)
{
    ration_store *store =
        open_store(copy_file(text_of("%s/%s", FORMATS_DIRECTORY, name), scratch_path()));
    assert_ok(ration_verify(store, &test_error));
    return store;
}

static void record_files(void)
{
    ration_store *store = open_store(text_of("file:%s/store?keys=10&log_space=1K", directory));
    assert_ok(ration_resize(store, 100, 8192, &test_error));
    fill(store, open_part("store-receipts.txt", "w"));
    ration_close(store);
    store = open_store(
        copy_file(FORMATS_DIRECTORY "/v1/store", text_of("%s/upgraded-store", directory)));
    assert_ok(ration_resize(store, 0, 0, &test_error));
    ration_close(store);
}

static void record(void)
{
    record_files();
    ration_store *store = open_redis();
    fill(store, open_part("redis-receipts.txt", "w"));
    ration_close(store);
    redisReply *reply = redis_reply(redis_rig_server(rig, 0), "EVAL %s 0", save_script);
    FILE *contents = open_part("redis.txt", "w");
    fputs(reply->str, contents);
    fclose(contents);
    freeReplyObject(reply);
}

static void use_version(size_t index)
{
    use_directory(text_of("%s/%s", FORMATS_DIRECTORY, versions[index]));
    version = index;
    at(10);
}

static void store_files_of_every_version_open_whole_and_grow(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        use_version(i);
        assert_whole(open_copy(text_of("%s/store", versions[i])),
                     open_part("store-receipts.txt", "r"));
        use_version(i);
        ration_store *store = open_copy(text_of("%s/store", versions[i]));
        assert_ok(ration_resize(store, 50000, 65536, &test_error));
        assert_ok(ration_verify(store, &test_error));
        assert_whole(store, open_part("store-receipts.txt", "r"));
    }
}

static void a_file_that_was_upgraded_opens_whole(void **unused)
{
    (void)unused;
    use_version(0);
    assert_whole(open_copy("v2/upgraded-store"), open_part("store-receipts.txt", "r"));
}

static void redis_contents_of_every_version_open_whole(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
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

static const char *as_printed(const char *line)
{
    if (strcmp(line, "token = example-token\n") == 0)
        return "token = ";
    return strcmp(line, "tiers = tiers.txt\n") == 0 ? "/tiers.txt\n" : line;
}

/* Each policies.ini is written as `ration check` prints it. Later releases may print more. */
static void policy_files_of_every_version_mean_the_same(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        use_version(i);
        static char understood[TEXT_SIZE];
        ration_config_format(config, understood, sizeof understood);
        FILE *file = open_part("policies.ini", "r");
        for (char line[256]; fgets(line, sizeof line, file) != NULL;)
            if (strstr(understood, as_printed(line)) == NULL)
                fail_test("this is not how it was understood: %s", line);
        fclose(file);
        assert_string_equal(ration_config_server(config)->token, "example-token");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(store_files_of_every_version_open_whole_and_grow),
        cmocka_unit_test(a_file_that_was_upgraded_opens_whole),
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
