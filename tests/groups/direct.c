/* The direct take against the steps: seeded visits to two stores, which have to answer alike. One
 * is made to look as if it had no fast path. */
#include "api/group.h"
#include "groups/actions.h"

#define DRAW(array) (array)[random_below(&seed, sizeof(array) / sizeof *(array))]
#define VISITS 20000

static const char policies[] =
    "[policy site]\nmatch = /*\nlimits = 9/s bucket, 400/min calendar\n"
    "[policy probes]\nmatch = /*\nlimits = 3/s\ncount = 404\npenalty = 1s\n"
    "[policy api]\nmatch = /api/*\nkey = header:Authorization\nlimits = 4/s renew\n"
    "tier.pro = 8/s renew\ntier.free = unlimited\ntier.abuser = deny\n"
    "[policy login]\nmatch = /login\nlimits = 2/s\nrefund = 2xx\n"
    "[policy queue]\nmatch = /queue\nlimits = 2/s bucket\nwait = 1s\n"
    "[policy log]\nmatch = /log\nlimits = 2/s sliding\n"
    "[policy export]\nmatch = /export\nlimits = 1 concurrent lease=1s\n"
    "[policy trial]\nmatch = /trial\nlimits = 2/s\nshadow = true\n";
static const char *const clients[] = {"192.0.2.7", "192.0.2.8", "2001:db8::1"};
static const char *const paths[] = {"/",      "/",    "/api/a", "/api/a", "/login",
                                    "/queue", "/log", "/trial", "/export"};
static const char *const tokens[] = {"Bearer a", "Bearer b", NULL};
static const char *const tiers[] = {"pro", "free", "abuser"};
static const int statuses[] = {200, 200, 401, 404};
static const ration_operation operations[] = {RATION_TAKE, RATION_TAKE, RATION_BOOK, RATION_PEEK};
static const uint32_t flags[] = {0, 0, 0, 0, 0, RATION_RECEIPT, RATION_RECEIPT, RATION_FORCE};

static uint64_t seed;
static int64_t now_us;

static int64_t tell_time(void *unused)
{
    (void)unused;
    return now_us;
}

static void sleep_not(void *unused, int64_t duration_us)
{
    (void)unused;
    (void)duration_us;
}

static void give_an_order(ration_store *stores[2], const ration_config *config)
{
    const char *tier = DRAW(tiers);
    bool blocks = random_below(&seed, 3) == 0;
    for (int i = 0; i < 2; i++)
        assert_ok(blocks ? ration_block(stores[i], NULL, "192.0.2.0/24", 12, RATION_SECOND, NULL,
                                        &test_error)
                         : ration_override_tier(stores[i], policy_in(config, "api"), "Bearer a", 8,
                                                tier, 3 * RATION_SECOND, NULL, &test_error));
}

static bool was_direct(const ration_group *group)
{
    return ((const struct group *)group)->then == NULL;
}

static void assert_alike(const ration_group *a, const ration_group *b)
{
    assert_memory_equal(&a->result, &b->result, sizeof a->result);
    assert_int_equal(a->needs_finish, b->needs_finish);
    for (size_t i = 0; i < a->count; i++) {
        assert_ptr_equal(a->members[i]->policy, b->members[i]->policy);
        assert_memory_equal(a->members[i]->each, b->members[i]->each,
                            a->members[i]->rule_count * sizeof(ration_result));
    }
}

static void the_direct_take_answers_as_the_steps_do(void **unused)
{
    (void)unused;
    seed = 1;
    ration_config *config = config_of(policies);
    ration_store *stores[2];
    for (int i = 0; i < 2; i++)
        assert_ok(
            ration_open("memory:", &(ration_options){.now_us = tell_time, .sleep_us = sleep_not},
                        &stores[i], &test_error));
    struct store_methods methods = *stores[1]->methods;
    methods.take_fast = NULL;
    stores[1]->methods = &methods;
    int direct_takes = 0;
    int refusals = 0;
    for (int n = 0; n < VISITS; n++) {
        now_us += (int64_t)random_below(&seed, 100) * RATION_MILLISECOND;
        if (random_below(&seed, 100) == 0)
            give_an_order(stores, config);
        const char *client = DRAW(clients);
        const char *path = DRAW(paths);
        const char *token = DRAW(tokens);
        ration_group *groups[2];
        for (int i = 0; i < 2; i++)
            groups[i] = group_of_visit(stores[i], config, client, path, token);
        ration_action action = {.operation = DRAW(operations), .flags = DRAW(flags)};
        direct_takes += was_direct(run(groups[0], &action));
        assert_false(was_direct(run(groups[1], &action)));
        assert_alike(groups[0], groups[1]);
        refusals += !groups[0]->result.accepted;

        ration_action ending = {.operation = RATION_FINISH, .http_status = DRAW(statuses)};
        if (groups[0]->result.accepted && random_below(&seed, 10) == 0)
            ending.operation = RATION_GIVE_BACK;
        for (int i = 0; i < 2; i++)
            ration_group_free(run(groups[i], &ending));
    }
    assert_in_range(direct_takes, VISITS / 2, VISITS);
    assert_in_range(refusals, VISITS / 20, VISITS / 2);
    for (int i = 0; i < 2; i++)
        ration_close(stores[i]);
    ration_config_free(config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_direct_take_answers_as_the_steps_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
