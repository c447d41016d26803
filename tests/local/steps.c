/* kill -9 after every single write of every operation.
 *
 * Each image that images_record() saves is put back, and must recover. The code under test is the
 * code that ships. */
#include "local/fixture.h"

#include "store/local/file/file.h"
#include "store/local/methods.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYSTANDERS 15
#define TRACKED 12
/* When the operations run, four of its six hits have lapsed. */
#define WRAPPING_RULE "50/2003ms sliding"

static const char *const rules[] = {"50/h", "50/h sliding", "50/900d bucket"};
static char path[256];
static ration_store *store;
static ration_receipt receipts[3];

enum { LEASES, QUOTA, STRICT, POLICY_COUNT };
static const ration_policy *policies[POLICY_COUNT];
static ration_receipt policy_receipts[POLICY_COUNT];

static ration_request policy_request(int index, int64_t cost)
{
    static int64_t costs[1];
    ration_request request = ration_policy_request(policies[index], "k", 1);
    costs[0] = cost;
    request.costs = costs;
    return request;
}

static const char *bystander_rule(int index)
{
    return rules[index % 3];
}

static void request(const char *key, const char *rule, ration_receipt *receipt, bool give_back)
{
    ration_limit limit = {.key = key, .key_len = strlen(key), .rule = *rule_of(rule)};
    ration_request request = {.limits = &limit, .limit_count = 1, .cost = 2, .receipt = receipt};
    ration_result result;
    assert_ok(give_back ? ration_request_give_back(store, &request, NULL, &test_error)
                        : ration_request_take(store, &request, &result, &test_error));
}

struct scene {
    void (*prepare)(void); /* adds to it; may be NULL */
    bool is_copied;
};
static const struct scene usual = {NULL, false};

/* A crowded store: live bystanders, expired keys between them, and "k" under every rule, with a
 * log that fills its chunk and has a receipt for a hit in its middle. */
static void make_scene(struct scene scene)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    create_file(path, 44, 1, 4096);
    store = open_store(path);
    for (int hit = 0; hit < 6; hit++, *test_clock() += 1000) {
        take(store, text_of("expired %d", hit), "9/s sliding", 1);
        take(store, text_of("expired %d", hit / 2), "9/s sliding", 1);
        take(store, "wrapping", WRAPPING_RULE, 1);
        for (int i = 0; i < BYSTANDERS && hit < 2; i++)
            take(store, text_of("bystander %d", i), bystander_rule(i), i + 1);
        for (int r = 0; r < 3; r++)
            request("k", rules[r], hit == 2 ? &receipts[r] : NULL, false);
    }
    *test_clock() += 2 * S;
    if (scene.prepare != NULL)
        scene.prepare();
    ration_close(store);
}

static void open_scene(void)
{
    store = open_store(path);
}

static size_t record(void (*operation)(void), struct image *images)
{
    return images_record(path, open_scene, operation, EACH_INSTRUCTION, images);
}

/* What "k" and "new" have used under each rule, then "wrapping", what "k" has used under each
 * policy, and whether it is blocked under the last two. */
struct counts {
    int64_t used[TRACKED];
};

/* "k" starts at 12, of which its receipt paid 2. An odd count has had a give-back by key. */
static int64_t least_after_receipt(int64_t count)
{
    return count == 0 ? 0 : count == 11 ? 9 : 10;
}

static struct counts recover_at(const char *file, struct image image)
{
    image_write(file, image);
    store = open_store(file);
    assert_ok(ration_verify(store, &test_error));
    struct counts counts;
    for (int i = 0; i < 6; i++)
        counts.used[i] = used(store, i < 3 ? "k" : "new", rules[i % 3]);
    counts.used[6] = used(store, "wrapping", WRAPPING_RULE);
    for (int i = 0; i < POLICY_COUNT; i++) {
        ration_request peek = policy_request(i, 1);
        ration_result result;
        assert_ok(ration_request_peek(store, &peek, &result, &test_error));
        counts.used[7 + i] = result.used;
        if (i != LEASES)
            counts.used[9 + i] = result.blocked;
    }
    for (int i = 0; i < BYSTANDERS; i++)
        assert_int_equal(used(store, text_of("bystander %d", i), bystander_rule(i)), 2 * (i + 1));
    /* However far a refund got, its receipt is not worth more than once. */
    for (int r = 0; r < 3; r++) {
        request("k", rules[r], &receipts[r], true);
        assert_true(used(store, "k", rules[r]) >= least_after_receipt(counts.used[r]));
    }
    /* Whatever a kill left of growth is counted, and the next growth goes on from there. */
    assert_int_equal(size_of(file), stats_of(store).size);
    assert_ok(ration_resize(store, 2 * stats_of(store).capacity, 0, &test_error));
    assert_sound_and_leakless(store);
    ration_close(store);
    return counts;
}

static struct counts recover(struct image image)
{
    return recover_at(path, image);
}

static void assert_between(struct counts counts, struct counts before, struct counts after)
{
    for (int i = 0; i < TRACKED; i++) {
        bool rising = before.used[i] < after.used[i];
        assert_in_range(counts.used[i], (rising ? before : after).used[i],
                        (rising ? after : before).used[i]);
    }
}

static void peek_once(void)
{
    used(store, "k", rules[0]);
}

/* With `recovery_stride`, the recovery from every so many kills is itself killed at each write. */
static void kill_at_each_write(struct scene scene, void (*operation)(void), size_t recovery_stride)
{
    static struct image images[MOST_IMAGES];
    static struct image later[MOST_IMAGES];
    make_scene(scene);
    size_t count = record(operation, images);
    assert_true(count > 3);
    struct counts before = recover(images[0]);
    struct counts after = recover(images[count - 1]);
    for (size_t i = 0; i < count; i++) {
        assert_between(recover(images[i]), before, after);
        /* Elsewhere the file is recovered as a whole, as it is after a reboot. */
        if (scene.is_copied)
            assert_between(recover_at(text_of("%s.copy", path), images[i]), before, after);
        bool again = recovery_stride != 0 && i % recovery_stride == 0;
        image_write(path, images[i]);
        for (size_t left = again ? record(peek_once, later) : 0; left-- > 0;
             free(later[left].bytes))
            assert_between(recover(later[left]), before, after);
        free(images[i].bytes);
    }
    print_message("%zu kills\n", count);
}

static void take_again(void)
{
    for (int r = 0; r < 3; r++)
        take(store, "k", rules[r], 2);
}

static void a_take_that_grows_a_log_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, take_again, 9);
}

static void take_over_lapsed_hits(void)
{
    assert_int_equal(take(store, "wrapping", WRAPPING_RULE, 1).used, 3);
}

static void a_take_that_overwrites_a_lapsed_hit_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, take_over_lapsed_hits, 0);
}

static void take_several_with_receipt(void)
{
    ration_limit limits[] = {{.key = "new", .key_len = 3, .rule = *rule_of(rules[1])},
                             {.key = "k", .key_len = 1, .rule = *rule_of(rules[2])}};
    ration_receipt receipt;
    ration_request request = {.limits = limits, .limit_count = 2, .cost = 1, .receipt = &receipt};
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
}

static void a_take_of_several_limits_with_a_receipt_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, take_several_with_receipt, 0);
}

static void take_new_keys(void)
{
    for (int i = 0; i < 4; i++)
        request("new", rules[i == 3 ? 1 : i], NULL, false);
}

static void new_keys_that_push_out_expired_ones_survive(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, take_new_keys, 0);
}

static void return_receipts(void)
{
    for (int r = 0; r < 3; r++)
        request("k", rules[r], &receipts[r], true);
}

static void returning_receipts_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, return_receipts, 0);
}

static void give_back_by_key(void)
{
    for (int r = 0; r < 3; r++)
        assert_ok(ration_give_back(store, "k", 1, rule_of(rules[r]), 1, NULL, &test_error));
}

static void giving_back_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, give_back_by_key, 0);
}

static void clear(void)
{
    assert_ok(ration_clear(store, "k", 1, &test_error));
}

static void clearing_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, clear, 61);
}

static void purge(void)
{
    assert_ok(ration_purge(store, NULL, &test_error));
}

static void purging_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(usual, purge, 0);
}

static void take_under(int index, int64_t cost)
{
    ration_request request = policy_request(index, cost);
    request.receipt = &policy_receipts[index];
    ration_result result;
    assert_ok(ration_request_take(store, &request, &result, &test_error));
}

static void take_under_each_policy(void)
{
    for (int i = 0; i < POLICY_COUNT; i++)
        take_under(i, 3);
}

static const struct scene with_policies = {take_under_each_policy, false};

static void a_lease_a_quota_and_a_penalty_survive(void **unused)
{
    (void)unused;
    kill_at_each_write(with_policies, take_under_each_policy, 0);
}

static void amend_and_block(void)
{
    ration_request lease = policy_request(LEASES, 3);
    lease.receipt = &policy_receipts[LEASES];
    assert_ok(ration_request_extend(store, &lease, NULL, &test_error));
    assert_ok(ration_request_release(store, &lease, NULL, &test_error));
    ration_request quota = policy_request(QUOTA, 7);
    quota.receipt = &policy_receipts[QUOTA];
    assert_ok(ration_request_settle(store, &quota, NULL, &test_error));
    assert_ok(ration_block(store, policies[QUOTA], "k", 1, RATION_HOUR, NULL, &test_error));
}

static void releasing_settling_and_blocking_survive(void **unused)
{
    (void)unused;
    kill_at_each_write(with_policies, amend_and_block, 0);
}

static void clear_policy(void)
{
    assert_ok(ration_clear_policy(store, policies[QUOTA], NULL, &test_error));
}

static void clearing_a_policy_survives(void **unused)
{
    (void)unused;
    kill_at_each_write(with_policies, clear_policy, 0);
}

/* Fills the share, and no more. */
static void crowd(void)
{
    assert_ok(ration_purge(store, NULL, &test_error));
    for (int i = 0; stats_of(store).live_keys < stats_of(store).capacity; i++)
        take(store, text_of("crowd %d", i), rules[0], 1);
}

static void take_a_new_key(void)
{
    struct shard *shard = directory_first_shard((struct table *)store, 0).shard;
    take(store, "new", rules[0], 2);
    assert_int_not_equal(shard->next, 0);
}

static void a_take_that_moves_a_shard_to_a_larger_one_survives(void **unused)
{
    (void)unused;
    kill_at_each_write((struct scene){crowd, true}, take_a_new_key, 0);
}

/* A shard this small would hand over all its keys. With an heir that is no larger, as a killed
 * process may have left, it is split as a large one is. */
static void crowd_and_leave_an_heir(void)
{
    crowd();
    struct table *table = (struct table *)store;
    struct shard *shard = directory_first_shard(table, 0).shard;
    shard->heir = table->header->end;
    table->space->claimed = table->header->end += shard_size(shard->slot_count);
    assert_int_equal(truncate(path, (off_t)table->header->end), 0);
    *(struct shard *)table_at(table, shard->heir) =
        (struct shard){.share = shard->share, .slot_count = shard->slot_count};
}

static void a_take_that_splits_a_shard_survives(void **unused)
{
    (void)unused;
    kill_at_each_write((struct scene){crowd_and_leave_an_heir, true}, take_a_new_key, 151);
}

static void fill_the_log_space(void)
{
    assert_ok(ration_purge(store, NULL, &test_error));
    struct lack lack = {.order = 2, .room = ROOM_FOR_NEW_KEY};
    for (int i = 0; log_space_has((struct table *)store, &lack); i++, *test_clock() += 1)
        take(store, text_of("filler %d", i / 6), rules[1], 1);
    assert_int_equal(stats_of(store).log_space, 4096);
}

static void take_for_more_log_space(void)
{
    take(store, "k", rules[1], 2);
    assert_int_equal(((struct table *)store)->space->log_space, 8192);
}

static void a_take_that_enlarges_the_log_space_survives(void **unused)
{
    (void)unused;
    kill_at_each_write((struct scene){fill_the_log_space, true}, take_for_more_log_space, 0);
}

static void enlarge(void)
{
    assert_ok(ration_resize(store, 60, 8192, &test_error));
}

static void an_enlargement_survives(void **unused)
{
    (void)unused;
    kill_at_each_write((struct scene){take_under_each_policy, false}, enlarge, 0);
}

static void compact(void)
{
    assert_true(log_space_reclaim((struct table *)store,
                                  &(struct lack){.order = 5, .room = ROOM_FOR_OPERATOR}));
}

/* Leaves a small chunk in the second half of the log space, and plenty free in the first. */
static void fragment(void)
{
    assert_ok(ration_purge(store, NULL, &test_error));
    for (int i = 0; i < 60; i++, *test_clock() += 1)
        take(store, text_of("filler %d", i / 10), rules[1], 1);
    for (int i = 0; i < 5; i++)
        assert_ok(ration_clear(store, text_of("filler %d", i), 8, &test_error));
}

static void moving_chunks_together_survives(void **unused)
{
    (void)unused;
    kill_at_each_write((struct scene){fragment, false}, compact, 0);
}

int main(void)
{
    policies[LEASES] = policy_of("leases", "limits = 9 concurrent lease=1h");
    policies[QUOTA] = policy_of("quota", "limits = 900 tokens/day calendar");
    policies[STRICT] = policy_of("strict", "limits = 3/h\npenalty = 1h");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_take_that_grows_a_log_survives),
        cmocka_unit_test(a_take_that_overwrites_a_lapsed_hit_survives),
        cmocka_unit_test(a_take_of_several_limits_with_a_receipt_survives),
        cmocka_unit_test(new_keys_that_push_out_expired_ones_survive),
        cmocka_unit_test(returning_receipts_survives),
        cmocka_unit_test(giving_back_survives),
        cmocka_unit_test(clearing_survives),
        cmocka_unit_test(purging_survives),
        cmocka_unit_test(a_lease_a_quota_and_a_penalty_survive),
        cmocka_unit_test(releasing_settling_and_blocking_survive),
        cmocka_unit_test(clearing_a_policy_survives),
        cmocka_unit_test(a_take_that_moves_a_shard_to_a_larger_one_survives),
        cmocka_unit_test(a_take_that_splits_a_shard_survives),
        cmocka_unit_test(a_take_that_enlarges_the_log_space_survives),
        cmocka_unit_test(an_enlargement_survives),
        cmocka_unit_test(moving_chunks_together_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
