/* Converting store files of formats 1 and 2, and giving their states today's names.
 *
 * v2/renamed-store has these, all taken in its first second:
 *
 *     lone first, joint first   2 under each of `rules` alone, and 3 together with 99/day
 *     hourly, month             3 under 3/h, and under 3/month calendar
 *     CUSTOMER                  two takes under POLICY, the first with RECEIPT
 *     ABUSER                    a block of a day; and another key's block was lifted */
#include "formats/kept.h"
#include "local/images.h"

#include "store/local/file/old_layout.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define POLICY                                                                                     \
    "[policy api]\nlimits = 9/h sliding, 3 concurrent lease=1h\nkey = header:Authorization\n"
#define CUSTOMER "header:Bearer a-customers-secret-token"
#define ABUSER "header:Bearer an-abusers-secret-token"
#define RECEIPT "r194f49db553aebc0d0006651728988000b87e0576"

static const char *const rules[] = {"9/h", "9/h sliding", "9/h bucket"};
static char path[256];
static ration_store *store;
static const ration_policy *api;

static struct image recorded(const char *name)
{
    return image_read(text_of("%s/%s", FORMATS_DIRECTORY, name));
}

static void put(struct image image)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    image_write(path, image);
    free(image.bytes);
}

static void open_it(void)
{
    store = open_store(path);
}

static void open_renamed(void)
{
    put(recorded("v2/renamed-store"));
    at(10);
    open_it();
}

static int close_sound(void **unused)
{
    (void)unused;
    assert_ok(ration_verify(store, &test_error));
    ration_close(store);
    return 0;
}

static void assert_opens_whole(size_t version)
{
    use_version(version);
    open_it();
    assert_ok(ration_verify(store, &test_error));
    ration_stats stats;
    assert_ok(ration_measure(store, &stats, &test_error));
    assert_int_equal(stats.format, 3);
    struct image image = image_read(path);
    size_t start = ((const struct file_shape *)image.bytes)->start;
    assert_int_equal(image.size - start + FILE_HEADER_SIZE, stats.size);
    for (size_t i = FILE_HEADER_SIZE; i < start; i++)
        if (image.bytes[i] != 0)
            fail_test("the old parts have not been given back");
    free(image.bytes);
    assert_whole(store, open_part("store-receipts.txt", "r"));
}

static void a_kill_at_each_step_of_a_conversion_loses_nothing(void **unused)
{
    (void)unused;
    static struct image images[MOST_IMAGES];
    const char *const names[] = {"v1/store", "v2/upgraded-store", "v2/store"};
    for (size_t name = 0; name < 3; name++) {
        put(recorded(names[name]));
        /* Between system calls it only writes to parts that no header names yet. */
        size_t count = images_record(path, NULL, open_it, EACH_SYSTEM_CALL, images);
        assert_true(count > 6);
        for (size_t i = 0; i < count; free(images[i++].bytes)) {
            image_write(path, images[i]);
            assert_opens_whole(name / 2);
        }
    }
}

static void a_file_whose_last_user_was_killed_is_converted_whole(void **unused)
{
    (void)unused;
    struct image image = recorded("v2/store");
    struct old_header *header = (struct old_header *)image.bytes;
    const struct old_extension *parts = (const void *)(image.bytes + header->extension);
    struct old_shard *shard = (struct old_shard *)(image.bytes + parts->grid.offset);
    struct slot *slot = (struct slot *)(shard + 1);
    while (slot->value != 6)
        slot++;
    header->extension += OLD_SPLITTING;
    shard->lock = UINT64_C(1) << 61;
    shard->journal = (struct journal){1, {{(uint64_t)((uint8_t *)&slot->value - image.bytes), 6}}};
    slot->value = 9;
    put(image);
    assert_opens_whole(1);
}

static void assert_fails_and_is_kept(ration_status status, const char *words)
{
    struct image before = image_read(path);
    assert_error(ration_open(path, NULL, &store, &test_error), status, words);
    struct image after = image_read(path);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    free(before.bytes);
    free(after.bytes);
}

static void a_file_that_an_older_release_has_open_says_what_to_restart(void **unused)
{
    (void)unused;
    for (size_t version = 0; version < 2; version++) {
        put(recorded(text_of("%s/store", versions[version])));
        int fd = open(path, O_RDWR);
        struct flock in_use = {.l_type = F_RDLCK, .l_start = (off_t)version, .l_len = 1};
        assert_int_equal(fcntl(fd, F_OFD_SETLK, &in_use), 0);
        assert_fails_and_is_kept(RATION_UNAVAILABLE, "restart that with this release");
        close(fd);
        assert_opens_whole(version);
    }
}

static void a_file_that_cannot_be_converted_is_left_as_it_was(void **unused)
{
    (void)unused;
    put(recorded("v2/store"));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, RLIM_INFINITY});
    assert_fails_and_is_kept(RATION_UNAVAILABLE, "twice its size");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    assert_int_equal(truncate(path, 80000), 0);
    assert_fails_and_is_kept(RATION_DAMAGED, "truncated");
    struct image image = recorded("v1/store");
    ((struct old_header *)image.bytes)->shape.shard_count++;
    put(image);
    assert_fails_and_is_kept(RATION_DAMAGED, "header is not valid");
}

static ration_result ask(const char *key, const char *rule, bool takes)
{
    ration_result result;
    assert_ok((takes ? ration_take : ration_peek)(store, key, strlen(key), rule_of(rule), 1,
                                                  &result, &test_error));
    return result;
}

static int open_and_take(void *unused)
{
    (void)unused;
    open_it();
    return ask("lone first", "9/h", true).accepted;
}

static void processes_that_open_it_together_convert_it_once(void **unused)
{
    (void)unused;
    put(recorded("v2/renamed-store"));
    at(10);
    pid_t racers[12];
    for (int i = 0; i < 12; i++)
        racers[i] = child_start(open_and_take, NULL);
    int passed = 0;
    for (int i = 0; i < 12; i++)
        passed += child_wait(racers[i]);
    assert_int_equal(passed, 4);
}

static void a_state_without_a_period_goes_to_the_first_rule_that_it_fits(void **unused)
{
    (void)unused;
    open_renamed();
    assert_int_equal(ask("hourly", "10/s", true).used, 1);
    assert_int_equal(ask("hourly", "9/day", false).used, 3);
    assert_false(ask("hourly", "3/h", true).accepted);
    assert_int_equal(ask("hourly", "9/day", true).used, 1);
    assert_int_equal(ask("month", "3/day calendar", true).used, 1);
    assert_false(ask("month", "3/month calendar", true).accepted);
}

static void a_key_that_has_it_beside_the_rules_own_state_loses_no_count(void **unused)
{
    (void)unused;
    open_renamed();
    for (int i = 0; i < 6; i++) {
        const char *key = i < 3 ? "lone first" : "joint first";
        assert_int_equal(ask(key, rules[i % 3], false).used, 5);
        assert_int_equal(ask(key, rules[i % 3], true).used, 6);
        assert_int_equal(ask(key, rules[i % 3], true).used, 7);
        assert_int_equal(ask(key, "99/day", false).used, 9);
    }
}

static void giving_back_without_a_rule_and_clearing_reach_old_states(void **unused)
{
    (void)unused;
    open_renamed();
    assert_ok(ration_give_back(store, "hourly", 6, NULL, 2, NULL, &test_error));
    assert_ok(ration_give_back(store, "month", 5, NULL, 2, NULL, &test_error));
    assert_ok(ration_clear(store, "lone first", 10, &test_error));
    assert_int_equal(ask("hourly", "3/h", true).used, 2);
    assert_int_equal(ask("month", "3/month calendar", false).used, 3);
    assert_int_equal(ask("lone first", "9/h", true).used, 1);
}

static ration_result peek_under(const ration_policy *policy, const char *key,
                                ration_result each[RATION_MAX_LIMITS])
{
    ration_request request = ration_policy_request(policy, key, strlen(key));
    ration_result result;
    request.each = each;
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    return result;
}

static void meet_both_tokens(void)
{
    ration_result each[RATION_MAX_LIMITS];
    peek_under(api, CUSTOMER, each);
    assert_true(each[0].used == 2 && each[1].used == 2);
    assert_true(peek_under(api, ABUSER, NULL).blocked);
}

static void assert_tokens_are_gone_and_their_states_kept(void)
{
    meet_both_tokens();
    ration_receipt receipt;
    ration_request request = ration_policy_request(api, CUSTOMER, strlen(CUSTOMER));
    request.receipt = &receipt;
    bool released;
    assert_ok(ration_receipt_parse(RECEIPT, &receipt, &test_error));
    assert_ok(ration_request_release(store, &request, &released, &test_error));
    assert_true(released);
    close_sound(NULL);
    struct image image = image_read(path);
    assert_null(memmem(image.bytes, image.size, "secret", 6));
    free(image.bytes);
}

static void a_key_that_is_now_a_digest_keeps_all_and_leaves_the_file_through_any_kill(void **unused)
{
    (void)unused;
    static struct image images[MOST_IMAGES];
    open_renamed();
    ration_close(store);
    size_t count = images_record(path, open_it, meet_both_tokens, EACH_INSTRUCTION, images);
    assert_true(count > 100);
    for (size_t i = 0; i < count; free(images[i++].bytes)) {
        image_write(path, images[i]);
        open_it();
        assert_tokens_are_gone_and_their_states_kept();
    }
}

static void a_key_from_format_1_joins_its_policy_when_it_is_used_or_cleared(void **unused)
{
    (void)unused;
    use_version(0);
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, "api", &policy, &test_error));
    for (int clears = 0; clears < 2; clears++) {
        put(recorded("v1/store"));
        open_it();
        if (clears)
            assert_ok(ration_clear_policy(store, policy, NULL, &test_error));
        ration_stats stats;
        assert_ok(ration_measure(store, &stats, &test_error));
        assert_int_equal(stats.unattributed_keys, stats.live_keys);
        assert_int_equal(peek_under(policy, "fixed", NULL).used, clears ? 0 : 6);
        uint64_t live_keys;
        assert_ok(ration_count_keys(store, &policy, 1, &live_keys, &test_error));
        assert_int_equal(live_keys, !clears);
        assert_int_equal(ask("fixed", "9/h", false).used, 6);
        close_sound(NULL);
    }
}

int main(void)
{
    ration_config *own;
    assert_ok(ration_config_parse(POLICY, strlen(POLICY), "test", &own, &test_error));
    api = ration_config_describe(own)->policies[0];
#define ON_ONE_STORE(test) cmocka_unit_test_teardown(test, close_sound)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_at_each_step_of_a_conversion_loses_nothing),
        cmocka_unit_test(a_file_whose_last_user_was_killed_is_converted_whole),
        cmocka_unit_test(a_file_that_an_older_release_has_open_says_what_to_restart),
        cmocka_unit_test(a_file_that_cannot_be_converted_is_left_as_it_was),
        cmocka_unit_test(processes_that_open_it_together_convert_it_once),
        ON_ONE_STORE(a_state_without_a_period_goes_to_the_first_rule_that_it_fits),
        ON_ONE_STORE(a_key_that_has_it_beside_the_rules_own_state_loses_no_count),
        ON_ONE_STORE(giving_back_without_a_rule_and_clearing_reach_old_states),
        cmocka_unit_test(a_key_that_is_now_a_digest_keeps_all_and_leaves_the_file_through_any_kill),
        cmocka_unit_test(a_key_from_format_1_joins_its_policy_when_it_is_used_or_cleared),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ration_config_free(own);
    return failed;
}
