/* Long random sequences of every operation, through the reference model and a store under one
 * clock. The same seeds run on every store, which holds the C and the Lua algorithms together.
 *
 * With $RATION_ROUND set, only that round runs, and each of its operations is printed. */
#include "contract/draw.h"
#include "contract/model_state.h"
#include "contract/requests.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEPS 400
#define KEPT_RECEIPTS 8
#define BATCH 5

static uint64_t round_number;
static int step;
static bool tracing;
static struct pair receipts[KEPT_RECEIPTS];

static struct {
    int accepted, refused, booked, forced, blocked, penalized, spared;
    int refunded_by_key, refunded_by_receipt, settled, released, extended, lost, found;
    int plain_blocks, charged, finished, lost_at_finish;
} seen;

/* ---- Comparing ---- */

static void describe(const char *operation, const struct pair *pair)
{
    const struct model_request *model = &pair->model;
    printf("step %d at %" PRId64 " us: %s%s, wait %" PRId64 ", receipt %d, policy %s:", step, now(),
           model->force ? "forced " : "", operation, model->wait_us, model->receipt,
           model->policy != NULL ? text_of("%s %s", model->policy->name, model->key) : "none");
    for (size_t i = 0; i < model->count; i++)
        printf(" [%s %s, cost %" PRId64 "]", (const char *)model->limits[i].key,
               ration_rule_format(&model->limits[i].rule, (char[RATION_TEXT_SIZE]){0}),
               model->costs[i]);
    putchar('\n');
    fflush(stdout);
}

static void expect(const struct pair *pair, const char *what, int64_t got, int64_t wanted)
{
    if (got == wanted)
        return;
    describe("this differs", pair);
    fail_test("round %" PRIu64 ", step %d: %s is %" PRId64 ", but the model says %" PRId64,
              round_number, step, what, got, wanted);
}

/* The library's request for an operation, which is printed if the round is traced. */
static ration_request request_to(const char *operation, struct pair *pair)
{
    if (tracing)
        describe(operation, pair);
    return request_of(pair);
}

static void expect_result(const struct pair *pair, ration_result got, ration_result wanted)
{
#define FIELD(name) expect(pair, #name, got.name, wanted.name)
    FIELD(accepted);
    FIELD(blocked);
    FIELD(binding_request);
    FIELD(binding);
    FIELD(limit);
    FIELD(used);
    FIELD(remaining);
    FIELD(reset_in_us);
    FIELD(retry_after_us);
    if (wanted.used < INT64_MAX)
        FIELD(more_in_us);
    FIELD(delay_us);
}

static void expect_answer(const struct pair *pair, ration_result result,
                          const struct model_answer *wanted)
{
    for (size_t i = 0; i < pair->model.count; i++)
        expect_result(pair, pair->each[i], wanted->each[i]);
    expect_result(pair, result, wanted->result);
    expect(pair, "penalized", result.penalized, wanted->result.penalized);
    seen.accepted += result.accepted;
    seen.refused += !result.accepted;
    seen.booked += result.delay_us > 0;
    seen.forced += pair->model.force;
    seen.blocked += result.blocked;
    seen.penalized += result.penalized;
}

static void keep_receipt(const struct pair *pair)
{
    if (pair->model.receipt == 0)
        return;
    struct pair *kept = &ANY(receipts);
    *kept = *pair;
    kept->model.force = false;
}

static void compare_take(const struct pair *pair, bool peek, ration_result result)
{
    struct model_answer wanted;
    model_take(&pair->model, 1, peek, &wanted);
    expect_answer(pair, result, &wanted);
    if (result.accepted)
        keep_receipt(pair);
}

/* ---- Takes ---- */

static void do_takes(size_t count)
{
    struct pair pairs[BATCH];
    ration_request requests[BATCH];
    ration_result results[BATCH];
    for (size_t i = 0; i < count; i++) {
        pairs[i] = draw_pair();
        draw_take(&pairs[i]);
        requests[i] = request_to(count == 1 ? "book" : "batch", &pairs[i]);
    }
    assert_ok(count == 1 ? ration_request_book(store, requests, results, &test_error)
                         : ration_take_batch(store, requests, count, results, NULL, &test_error));
    for (size_t i = 0; i < count; i++)
        compare_take(&pairs[i], false, results[i]);
}

static void do_booking(void)
{
    do_takes(1);
}

static void do_batch(void)
{
    do_takes(BATCH);
}

static void do_plain_take(void)
{
    struct pair pair = draw_pair_under(NULL);
    pair.model.count = 1;
    pair.model.wait_us = 0;
    const ration_limit *limit = pair.model.limits;
    if (pair.has_costs || limit->rule.algorithm == RATION_CONCURRENT)
        return;
    assert_ok(ration_take(store, limit->key, limit->key_len, &limit->rule,
                          request_to("take", &pair).cost, pair.each, &test_error));
    compare_take(&pair, false, pair.each[0]);
}

/* Copies the model's side of requests that pass together. */
static void gather(const struct pair *pairs, size_t count, struct model_request *models)
{
    for (size_t i = 0; i < count; i++) {
        models[i] = pairs[i].model;
        models[i].company = models;
        models[i].company_size = count;
    }
}

static void do_take_all(void)
{
    size_t count = 2 + (size_t)draw_below(MOST_TOGETHER - 1);
    struct pair pairs[MOST_TOGETHER];
    struct model_request models[MOST_TOGETHER];
    ration_request requests[MOST_TOGETHER];
    draw_together(pairs, count);
    for (size_t i = 0; i < count; i++) {
        draw_take(&pairs[i]);
        requests[i] = request_to("take all", &pairs[i]);
    }
    gather(pairs, count, models);
    ration_result result;
    ration_result results[MOST_TOGETHER];
    struct model_answer answers[MOST_TOGETHER];
    assert_ok(ration_take_all(store, requests, count, &result, results, &test_error));
    ration_result wanted = model_take(models, count, false, answers);
    for (size_t i = 0; i < count; i++) {
        expect_answer(&pairs[i], results[i], &answers[i]);
        seen.spared += results[i].accepted && !result.accepted;
        if (result.accepted)
            keep_receipt(&pairs[i]);
    }
    expect_result(pairs, result, wanted);
}

static void peek_at(struct pair pair)
{
    pair.model.receipt = 0;
    ration_request request = request_to("peek", &pair);
    ration_result result;
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    compare_take(&pair, true, result);
}

static void do_peek(void)
{
    peek_at(draw_pair());
}

/* ---- After a take ---- */

typedef ration_status amendment(ration_store *, const ration_request *, bool *, ration_error *);

/* Does the same to the store and to the model, and then looks at what that left. */
static bool amend(const char *operation, struct pair pair, amendment *in_store,
                  bool (*in_model)(const struct model_request *))
{
    ration_request request = request_to(operation, &pair);
    bool done;
    assert_ok(in_store(store, &request, &done, &test_error));
    expect(&pair, operation, done, in_model(&pair.model));
    for (size_t i = 0; i < COUNT(pair.model.costs); i++)
        pair.model.costs[i] = 1;
    peek_at(pair);
    return done;
}

static void do_give_back(void)
{
    struct pair pair = draw_pair();
    if (lease_count(&pair) < pair.model.count)
        seen.refunded_by_key += amend("give back", pair, ration_request_give_back, model_give_back);
}

static void do_return_receipt(void)
{
    struct pair pair = ANY(receipts);
    if (pair.model.receipt != 0)
        seen.refunded_by_receipt +=
            amend("give back", pair, ration_request_give_back, model_give_back);
}

static void do_settle(void)
{
    struct pair pair = ANY(receipts);
    draw_real_costs(&pair);
    if (lease_count(&pair) < pair.model.count)
        seen.settled += amend("settle", pair, ration_request_settle, model_settle);
}

static void do_release(void)
{
    struct pair pair = ANY(receipts);
    if (lease_count(&pair) > 0)
        seen.released += amend("release", pair, ration_request_release, model_release);
}

static void do_extend(void)
{
    struct pair pair = ANY(receipts);
    if (lease_count(&pair) == 0)
        return;
    bool held = amend("extend", pair, ration_request_extend, model_extend);
    seen.extended += held;
    seen.lost += !held;
}

static void do_give_back_without_rule(void)
{
    struct pair pair = draw_pair_under(NULL);
    const char *key = pair.model.limits->key;
    int64_t cost = request_to("give back without a rule", &pair).cost;
    bool got;
    bool wanted;
    expect(&pair, "the status", ration_give_back(store, key, strlen(key), NULL, cost, &got, NULL),
           model_give_back_without_rule(key, cost, &wanted));
    expect(&pair, "refunded without a rule", got, wanted);
}

/* ---- Groups ---- */

/* A group whose take was accepted, and is not finished yet. */
static struct work {
    ration_group *group;
    size_t count;
    struct pair pairs[MOST_TOGETHER];
    struct model_request models[MOST_TOGETHER];
    int64_t spent[MOST_TOGETHER][RATION_MAX_LIMITS];
} works[3];

static void run_on(struct work *work, const char *operation, ration_action action)
{
    for (size_t i = 0; i < work->count && tracing; i++)
        describe(operation, &work->pairs[i]);
    act(work->group, action);
}

static void compare_group(struct work *work, const struct model_request *models, bool peek)
{
    struct model_answer answers[MOST_TOGETHER];
    ration_result wanted = model_take(models, work->count, peek, answers);
    for (size_t i = 0; i < work->count; i++) {
        const ration_member *member = work->group->members[i];
        memcpy(work->pairs[i].each, member->each, member->rule_count * sizeof *member->each);
        expect_answer(&work->pairs[i], member->result, &answers[i]);
    }
    expect_result(work->pairs, work->group->result, wanted);
}

static void peek_at_group(struct work *work)
{
    struct model_request models[MOST_TOGETHER];
    gather(work->pairs, work->count, models);
    for (size_t i = 0; i < work->count; i++)
        for (size_t j = 0; j < RATION_MAX_LIMITS; j++)
            models[i].costs[j] = 1;
    run_on(work, "group peek", (ration_action){.operation = RATION_PEEK});
    compare_group(work, models, true);
}

static void abandon(struct work *work)
{
    ration_group_free(work->group);
    work->group = NULL;
}

static void start(struct work *work)
{
    ration_cost costs[UNIT_COUNT];
    ration_request requests[MOST_TOGETHER];
    work->count = one_in(3) ? 2 : 1;
    draw_together(work->pairs, work->count);
    size_t cost_count = draw_group_take(work->pairs, work->count, costs);
    gather(work->pairs, work->count, work->models);
    for (size_t i = 0; i < work->count; i++) {
        requests[i] = request_of(&work->pairs[i]);
        for (size_t j = 0; j < RATION_MAX_LIMITS; j++)
            work->spent[i][j] = RATION_UNCHANGED;
    }
    assert_ok(ration_group_new(store, requests, work->count, &work->group, &test_error));
    run_on(work, "group take",
           (ration_action){.flags = RATION_RECEIPT, .costs = costs, .cost_count = cost_count});
    compare_group(work, work->models, false);
    if (!work->group->result.accepted)
        abandon(work);
}

static void charge(struct work *work)
{
    const struct model_request *model = &work->models[draw_below((int64_t)work->count)];
    size_t index = (size_t)draw_below((int64_t)model->count);
    const ration_rule *rule = &model->limits[index].rule;
    if (rule->algorithm == RATION_CONCURRENT)
        return;
    ration_cost cost = {rule->unit, draw_below(model->costs[index] + 2)};
    run_on(work, text_of("charge %" PRId64 " %s", cost.cost, cost.unit),
           (ration_action){.operation = RATION_CHARGE, .costs = &cost, .cost_count = 1});
    for (size_t i = 0; i < work->count; i++)
        model_charge(&work->models[i], work->spent[i], cost.unit, cost.cost);
    seen.charged++;
    peek_at_group(work);
}

/* Its receipt is worth nothing afterwards. */
static void finish(struct work *work)
{
    char *receipt = strdup(ration_group_receipt(work->group));
    run_on(work, "finish", (ration_action){.operation = RATION_FINISH});
    bool held = true;
    for (size_t i = 0; i < work->count; i++)
        held &= model_finish(&work->models[i], work->spent[i]);
    expect(work->pairs, "finished with its leases", work->group->done, held);
    seen.finished += held;
    seen.lost_at_finish += !held;
    run_on(work, "give back", (ration_action){.operation = RATION_GIVE_BACK, .receipt = receipt});
    free(receipt);
    expect(work->pairs, "refunded after the finish", work->group->done, false);
    peek_at_group(work);
    abandon(work);
}

static void do_work(void)
{
    struct work *work = &ANY(works);
    (work->group == NULL ? start : one_in(2) ? charge : finish)(work);
}

/* ---- What an operator does ---- */

static void do_forget(void)
{
    struct pair pair = draw_pair();
    ration_request request = request_to("forget", &pair);
    bool found = forget(&request);
    enum model_found wanted = model_forget(&pair.model);
    if (wanted != FOUND_TRACES)
        expect(&pair, "found", found, wanted == FOUND_STATE);
    seen.found += found;
}

/* Counts a policy's keys, and now and then clears them. */
static void do_whole_policy(void)
{
    struct pair pair = draw_pair_under(&ANY(policies));
    bool clearing = one_in(4);
    ration_request request = request_to(clearing ? "clear the policy" : "count keys", &pair);
    uint64_t count;
    assert_ok(clearing ? ration_clear_policy(store, request.policy, &count, &test_error)
                       : ration_count_keys(store, &request.policy, 1, &count, &test_error));
    uint64_t least = 0;
    uint64_t most = 0;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        enum model_found found =
            (clearing ? model_forget_key : model_look_for)(pair.model.policy, keys[i]);
        least += found == FOUND_STATE;
        most += found != FOUND_NOTHING;
    }
    if (count < least || count > most)
        expect(&pair, "the number of keys", (int64_t)count, (int64_t)least);
}

static void do_block(void)
{
    static const int64_t durations_us[] = {MS, 1500, 100 * MS, S, 3 * S};
    struct pair pair = draw_pair_under(&ANY(policies));
    pair.model.wait_us = ANY(durations_us);
    ration_request request = request_to("block for its wait", &pair);
    int64_t ends_in_us;
    assert_ok(ration_block(store, request.policy, request.key, request.key_len, request.wait_us,
                           &ends_in_us, &test_error));
    expect(&pair, "the block's end", ends_in_us,
           model_block(pair.model.policy, request.key, request.wait_us));
}

static void do_unblock(void)
{
    struct pair pair = draw_pair_under(&ANY(policies));
    ration_request request = request_to("unblock", &pair);
    bool was_blocked;
    assert_ok(ration_unblock(store, request.policy, request.key, request.key_len, &was_blocked,
                             &test_error));
    expect(&pair, "was blocked", was_blocked, model_unblock(pair.model.policy, request.key));
}

/* Blocks or unblocks every key of a request with plain rules. */
static void do_plain_block(void)
{
    struct pair pair = draw_pair_under(NULL);
    bool blocks = one_in(2);
    pair.model.wait_us = MS + draw_below(S);
    ration_request request = request_to(blocks ? "block for its wait" : "unblock", &pair);
    ration_group *group = group_of(&request, 1);
    act(group, (ration_action){.operation = blocks ? RATION_BLOCK : RATION_UNBLOCK,
                               .duration_us = request.wait_us});
    int64_t wanted = 0;
    for (size_t i = 0; i < pair.model.count; i++) {
        const char *key = pair.model.limits[i].key;
        wanted = max(wanted,
                     blocks ? model_block(NULL, key, request.wait_us) : model_unblock(NULL, key));
    }
    expect(&pair, blocks ? "the block's end" : "was blocked",
           blocks ? group->ends_in_us : group->done, wanted);
    seen.plain_blocks += wanted > 0;
    ration_group_free(group);
}

static void do_list_blocks(void)
{
    struct pair pair = draw_pair_under(&ANY(policies));
    ration_request request = request_to("list blocks", &pair);
    expect(&pair, "the listed block", listed_block_us(pair.model.policy->name, request.key),
           model_blocked_us(pair.model.policy, request.key));
}

static void do_purge(void)
{
    assert_ok(ration_purge(store, NULL, &test_error));
}

/* Whole milliseconds, which is all that a Redis counter can tell apart. */
static void pass_time(void)
{
    static const int64_t steps_ms[] = {1, 1, 6, 7, 50, 100, 143, 250, 999, 1000, 3000};
    static const int64_t leaps_us[] = {RATION_HOUR - S, 9 * RATION_HOUR, 100 * RATION_DAY};
    at(now() + (one_in(80) ? ANY(leaps_us) : ANY(steps_ms) * MS));
}

static void do_anything(void)
{
    static const struct {
        int percent;
        void (*run)(void);
    } operations[] = {
        {6, do_plain_take},
        {17, do_booking},
        {7, do_work},
        {1, do_plain_block},
        {1, do_whole_policy},
        {3, do_batch},
        {4, do_take_all},
        {4, do_peek},
        {18, pass_time},
        {4, do_give_back},
        {12, do_return_receipt},
        {2, do_give_back_without_rule},
        {6, do_settle},
        {4, do_release},
        {5, do_extend},
        {1, do_forget},
        {1, do_block},
        {1, do_unblock},
        {1, do_list_blocks},
        {1, do_purge},
        {1, draw_replace_a_rule},
    };
    size_t chosen = 0;
    for (int64_t roll = draw_below(100); roll >= operations[chosen].percent; chosen++)
        roll -= operations[chosen].percent;
    model_set_time(ORIGIN_US + now());
    operations[chosen].run();
}

static void play_round(uint64_t number)
{
    round_number = number;
    subject_set_up(NULL);
    model_reset(subject_is_redis());
    memset(receipts, 0, sizeof receipts);
    draw_start_round(number);
    for (step = 0; step < STEPS; step++)
        do_anything();
    for (size_t i = 0; i < COUNT(works); i++)
        abandon(&works[i]);
    subject_tear_down(NULL);
}

static void the_store_never_differs_from_the_model(void **unused)
{
    (void)unused;
    const char *only = getenv("RATION_ROUND");
    tracing = only != NULL;
    if (tracing) {
        play_round(strtoull(only, NULL, 10));
        return;
    }
    uint64_t rounds = subject_is("redis") ? 100 : subject_is_redis() ? 20 : 600;
    for (uint64_t number = 1; number <= rounds; number++)
        play_round(number);
    /* The sequences are worth something only if they reach every kind of outcome. */
    assert_true(seen.accepted > 500 && seen.refused > 500 && seen.booked > 20 && seen.forced > 20);
    assert_true(seen.blocked > 20 && seen.penalized > 20 && seen.spared > 20 && seen.found > 20);
    assert_true(seen.refunded_by_key > 100 && seen.refunded_by_receipt > 100 && seen.settled > 50);
    assert_true(seen.released > 5 && seen.extended > 5 && seen.lost > 5);
    assert_true(seen.plain_blocks > 20 && seen.charged > 20 && seen.finished > 20 &&
                seen.lost_at_finish > 0);
}

int main(int argc, char **argv)
{
    subject_start(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_store_never_differs_from_the_model)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    subject_stop();
    return failed;
}
