#include "contract/draw.h"

#include "contract/model_state.h"
#include "contract/subject.h"

#include <string.h>

#define MOST_LIMITS 3

const char *const keys[KEY_COUNT] = {"{t}a", "{t}b"};

const struct model_policy policies[POLICY_COUNT] = {
    {.name = "p"},
    {.name = "q",
     .penalty_us = {200 * MS, S, 2500},
     .penalty_count = 3,
     .penalty_memory_us = 4 * S},
};
static const char policy_file[] = "[policy p]\n"
                                  "limits = 4/s bucket, 9/10s sliding\n"
                                  "tier.other = 6/2s counter, 30/day calendar tz=Europe/Berlin\n"
                                  "tier.more = 8/s bucket, 20/10s sliding, 2 concurrent lease=2s\n"
                                  "tier.free = unlimited\n"
                                  "[policy q]\n"
                                  "limits = 5/2s sliding, 60 tokens/3s bucket\n"
                                  "tier.other = 7/2s sliding, 4/1500us renew counter\n"
                                  "tier.more = 9/2s sliding, 90 tokens/3s, 3 concurrent lease=1s\n"
                                  "tier.free = unlimited\n"
                                  "penalty = 200ms, 1s, 2.5ms\n"
                                  "penalty_memory = 4s\n";

static uint64_t seed;
static ration_rule rules[3];
static int receipt_count;
static bool round_has_counters;

int64_t draw_below(int64_t bound)
{
    return (int64_t)random_below(&seed, (uint64_t)bound);
}

bool one_in(int64_t odds)
{
    return draw_below(odds) == 0;
}

static int64_t largest_count(const ration_rule *rule)
{
    bool quota = rule->algorithm == RATION_CALENDAR || (sort_of(rule) == WINDOW && *rule->unit);
    return quota ? RATION_MAX_QUOTA : RATION_MAX_COUNT;
}

static void draw_calendar(ration_rule *rule)
{
    static const int64_t periods_us[] = {S,          S,           RATION_MINUTE, RATION_HOUR,
                                         RATION_DAY, RATION_WEEK, RATION_MONTH,  RATION_YEAR};
    /* 31 January and 29 February 2024, and others. */
    static const int32_t from_days[] = {0, 19753, 19782, 19812, 20001};
    static const char *const zones[] = {"America/Los_Angeles", "America/Santiago", "America/Havana",
                                        "Australia/Lord_Howe", "Asia/Kathmandu"};
    rule->period_us = ANY(periods_us);
    if (one_in(3))
        rule->calendar.zone = ANY(zones);
    else if (one_in(2))
        rule->calendar.utc_offset_min = (int32_t)draw_below(2879) - 1439;
    rule->calendar.from_day = rule->period_us > RATION_DAY ? ANY(from_days) : 0;
}

static ration_rule any_rule(void)
{
    static const ration_algorithm algorithms[] = {RATION_FIXED,    RATION_RENEW,     RATION_SLIDING,
                                                  RATION_SLIDING,  RATION_BUCKET,    RATION_BUCKET,
                                                  RATION_CALENDAR, RATION_CONCURRENT};
    static const int64_t limits[] = {1, 2, 3, 7, 10, 40, 10000, 1000000007, RATION_MAX_QUOTA};
    static const int64_t periods_us[] = {1001,   7 * MS, 142857,          S, S, S + 500,
                                         10 * S, 10 * S, 400 * RATION_DAY};
    static const char *const units[] = {"", "", "", "", "tokens", "tokens", "bytes"};
    ration_rule rule = {.algorithm = ANY(algorithms)};
    rule.period_us = ANY(periods_us);
    if (rule.algorithm == RATION_CALENDAR)
        draw_calendar(&rule);
    const char *unit = rule.algorithm != RATION_CONCURRENT ? ANY(units) : "";
    memcpy(rule.unit, unit, strlen(unit));
    /* On Redis a window copies a live counter of its key, so there a round has only one sort. */
    if (rule.algorithm <= RATION_RENEW && *unit == '\0' &&
        (subject_is_redis() ? round_has_counters : one_in(2)))
        rule.flags = RATION_COUNTER;
    rule.limit = min(ANY(limits), largest_count(&rule));
    if (rule.algorithm == RATION_BUCKET && rule.limit < 100 && one_in(2))
        rule.burst = 1 + draw_below(12);
    return rule;
}

void draw_replace_a_rule(void)
{
    ration_rule rule = any_rule();
    ANY(rules) = rule;
}

void draw_start_round(uint64_t round)
{
    seed = round * 0x9e3779b97f4a7c15;
    round_has_counters = round % 2 == 1;
    use_policies(policy_file);
    for (size_t i = 0; i < COUNT(rules); i++)
        rules[i] = any_rule();
    /* Two rules that differ in their limit alone compete for one count. */
    if (one_in(4)) {
        rules[1] = rules[0];
        rules[1].limit = rules[0].limit / 2 + 2;
    }
    /* Two that differ in their period alone do not, unless they are counters or leases. */
    if (one_in(3) && rules[0].burst == 0) {
        rules[2] = rules[0];
        rules[2].period_us = rules[0].calendar.from_day != 0 ? RATION_WEEK : RATION_MINUTE;
    }
}

static void draw_limits(struct model_request *model)
{
    model->count = one_in(3) ? 2 + (size_t)draw_below(MOST_LIMITS - 1) : 1;
    for (size_t i = 0; i < model->count; i++) {
        model->limits[i] = (ration_limit){.key = one_in(4) ? keys[1] : keys[0], .key_len = 4};
        model->limits[i].rule = ANY(rules);
    }
}

static void draw_tier(struct pair *pair)
{
    static const char *const tiers[] = {"more", "more", "more", "more", "other", "free"};
    struct model_request *model = &pair->model;
    pair->policy = policy_named(model->policy->name);
    if (one_in(3))
        pair->policy = tier_named(model->policy->name, ANY(tiers));
    const ration_rule *own = ration_policy_rules(pair->policy, &model->count);
    model->key = ANY(keys);
    for (size_t i = 0; i < model->count; i++)
        model->limits[i] = (ration_limit){.key = model->key, .key_len = 4, .rule = own[i]};
}

/* Each cost is at most what `bound` says of its rule. */
static void draw_costs(struct pair *pair, int64_t (*bound)(const ration_rule *))
{
    struct model_request *model = &pair->model;
    int64_t room = RATION_MAX_COUNT;
    pair->has_costs = model->count > 0 && one_in(5);
    for (size_t i = 0; i < model->count; i++) {
        room = min(room, bound(&model->limits[i].rule));
        pair->has_costs |= *model->limits[i].rule.unit != '\0';
    }
    model->costs[0] = one_in(2) ? 1 : 1 + draw_below(room);
    for (size_t i = 0; i < model->count; i++) {
        const ration_rule *rule = &model->limits[i].rule;
        model->costs[i] = !pair->has_costs ? model->costs[0]
                          : one_in(2)      ? !(*rule->unit && one_in(3))
                                           : 1 + draw_below(bound(rule));
    }
}

struct pair draw_pair_under(const struct model_policy *policy)
{
    struct pair pair = {.model.policy = policy};
    if (policy != NULL)
        draw_tier(&pair);
    else
        draw_limits(&pair.model);
    draw_costs(&pair, capacity_of);
    pair.model.wait_us = one_in(3) ? draw_below(30 * S) : 0;
    return pair;
}

struct pair draw_pair(void)
{
    return draw_pair_under(one_in(5) ? &ANY(policies) : NULL);
}

static int64_t twice_the_capacity(const ration_rule *rule)
{
    return min(2 * capacity_of(rule), largest_count(rule));
}

void draw_take(struct pair *pair)
{
    pair->model.force = one_in(12);
    if (pair->model.force)
        draw_costs(pair, one_in(20) ? largest_count : twice_the_capacity);
    if (one_in(2) || lease_count(pair) != 0)
        pair->model.receipt = ++receipt_count;
}

void draw_together(struct pair *pairs, size_t count)
{
    size_t first = (size_t)draw_below(MOST_TOGETHER);
    for (size_t i = 0; i < count; i++) {
        size_t scope = (first + i) % MOST_TOGETHER;
        do
            pairs[i] = draw_pair_under(scope < POLICY_COUNT ? &policies[scope] : NULL);
        while (pairs[i].model.count == 0);
        pairs[i].model.wait_us = 0;
    }
}

/* Lowers the unit's cost to what fits the rule, and returns where it is. */
static const ration_cost *fit_cost(ration_cost *costs, size_t *cost_count, const ration_rule *rule)
{
    ration_cost *own = costs;
    while (own < costs + *cost_count && strcmp(own->unit, rule->unit) != 0)
        own++;
    if (own == costs + *cost_count)
        costs[(*cost_count)++] = (ration_cost){rule->unit, 1 + draw_below(*rule->unit ? 40 : 3)};
    own->cost = min(own->cost, capacity_of(rule));
    return own;
}

size_t draw_group_take(struct pair *pairs, size_t count, ration_cost costs[UNIT_COUNT])
{
    size_t cost_count = 0;
    /* Only the second pass knows what fits every rule. */
    for (size_t i = 0; i < 2 * count; i++) {
        struct model_request *model = &pairs[i % count].model;
        for (size_t j = 0; j < model->count; j++)
            model->costs[j] = fit_cost(costs, &cost_count, &model->limits[j].rule)->cost;
        model->receipt = ++receipt_count;
    }
    return cost_count;
}

size_t lease_count(const struct pair *pair)
{
    size_t count = 0;
    for (size_t i = 0; i < pair->model.count; i++)
        count += pair->model.limits[i].rule.algorithm == RATION_CONCURRENT;
    return count;
}

void draw_real_costs(struct pair *pair)
{
    struct model_request *model = &pair->model;
    model->force = false;
    pair->has_costs = true;
    for (size_t i = 0; i < model->count; i++) {
        int64_t most = min(2 * model->costs[i] + 1, largest_count(&model->limits[i].rule));
        model->costs[i] = model->count > 1 && one_in(4) ? RATION_UNCHANGED : draw_below(most + 1);
    }
}

ration_request request_of(struct pair *pair)
{
    const struct model_request *model = &pair->model;
    ration_request request = {.limits = model->limits, .limit_count = model->count};
    if (pair->policy != NULL)
        request = ration_policy_request(pair->policy, model->key, strlen(model->key));
    request.cost = pair->has_costs ? 1 : model->costs[0];
    request.costs = pair->has_costs ? model->costs : NULL;
    request.wait_us = model->wait_us;
    request.flags = model->force ? RATION_FORCE : 0;
    request.receipt = model->receipt != 0 ? &pair->receipt : NULL;
    request.each = pair->each;
    return request;
}
