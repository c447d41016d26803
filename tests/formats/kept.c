#include "formats/kept.h"

#include <string.h>

const char *const versions[] = {"v1", "v2", "v3"};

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
    {"counted", NULL, {"9/h counter"}, 3, 6, 3590 * S, 2},
    {"fixed", NULL, {"9/2h"}, 3, 6, 7190 * S, 2},
    {"zoned", NULL, {"9/day calendar tz=Asia/Tokyo"}, 3, 6, 25190 * S, 2},
    {"header:Bearer a-secret-token", "api", {NULL}, 3, 6, 3592 * S, 2},
};
#define KEPT_COUNT (sizeof kept / sizeof *kept)

static size_t version = VERSION_COUNT - 1;
const char *directory;
ration_config *config;
void (*on_time)(int64_t now_us);
static int64_t now_us;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

void at(int second)
{
    now_us = RECORDED_AT_US + second * S;
    if (on_time != NULL)
        on_time(now_us);
}

ration_store *open_store(const char *url)
{
    ration_store *store;
    assert_ok(ration_open(url, &(ration_options){.now_us = read_clock}, &store, &test_error));
    return store;
}

FILE *open_part(const char *name, const char *mode)
{
    FILE *file = fopen(text_of("%s/%s", directory, name), mode);
    assert_non_null(file);
    return file;
}

void use_directory(const char *path)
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

/* At second 2. One key offends once, and an operator blocks another and moves a third to a tier. */
static void add_blocks(ration_store *store)
{
    assert_true(log_in(store, "offender").accepted);
    assert_false(log_in(store, "offender").accepted);
    assert_ok(
        ration_block(store, policy_named("login"), "banned", 6, RATION_DAY, NULL, &test_error));
    assert_ok(ration_override_tier(store, policy_named("api"), "lucky", 5, "pro", RATION_DAY, NULL,
                                   &test_error));
}

static void assert_orders_whole(ration_store *store)
{
    ration_request request = ration_policy_request(policy_named("api"), "lucky", 5);
    ration_group *group;
    assert_ok(ration_group_new(store, &request, 1, &group, &test_error));
    assert_ok(ration_group_run(group, &(ration_action){.operation = RATION_PEEK}));
    assert_int_equal(group->result.limit, 90);
    ration_group_free(group);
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
    assert_true(counts[0] == (version < 2 ? 1 : 2) && counts[1] == 2);
    at(70);
    assert_false(log_in(store, "offender").accepted);
    assert_ok(ration_list_blocks(store, NULL, add_to_listing, ends_in_us, &test_error));
    assert_int_equal(ends_in_us[0], 10 * RATION_MINUTE);
}

void fill(ration_store *store, FILE *receipts)
{
    for (int second = 0; second < 3; second++) {
        at(second);
        for (const struct kept *state = kept; state < kept + KEPT_COUNT; state++) {
            ration_limit limits[2];
            ration_receipt receipt;
            ration_result result;
            ration_request request = request_for(state, limits);
            request.receipt = second == 1 || strcmp(state->key, "leases") == 0 ? &receipt : NULL;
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

void assert_whole(ration_store *store, FILE *receipts)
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
    if (version > 1)
        assert_orders_whole(store);
    if (version > 0)
        assert_blocks_whole(store);
    fclose(receipts);
    ration_close(store);
}

void use_version(size_t index)
{
    use_directory(text_of("%s/%s", FORMATS_DIRECTORY, versions[index]));
    version = index;
    at(10);
}
