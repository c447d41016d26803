#include "contract/model.h"

#include "contract/model_state.h"
#include "support/check.h"

#include <string.h>

/* What tells one state from another. */
struct name {
    const struct model_policy *policy;
    const char *key;
    ration_rule rule;
    int rank; /* among the key's rules that are alike in all else */
};

static struct {
    struct name name;
    struct state state;
} states[MOST];
static size_t state_count;

static struct block {
    const struct model_policy *policy;
    const char *key;
    int64_t ends_at_us;
    size_t offences;
} blocks[MOST];
static size_t block_count;

static bool counters_are_whole_ms;

void model_reset(bool like_redis)
{
    state_count = 0;
    block_count = 0;
    counters_are_whole_ms = like_redis;
}

void model_set_time(int64_t unix_time_us)
{
    model_now_us = unix_time_us;
}

/* ---- Which state a limit has ---- */

/* The period is part of a state's name, but for a counter's and a lease's. */
static bool are_alike(const ration_rule *a, const ration_rule *b)
{
    return sort_of(a) == sort_of(b) && strcmp(a->unit, b->unit) == 0 && a->flags == b->flags &&
           (a->algorithm == RATION_CALENDAR) == (b->algorithm == RATION_CALENDAR) &&
           (a->flags == RATION_COUNTER || sort_of(a) == LEASES || a->period_us == b->period_us);
}

static bool belongs_to(const struct name *name, const struct model_policy *policy, const char *key)
{
    return name->policy == policy && strcmp(name->key, key) == 0;
}

static bool is_same_name(const struct name *a, const struct name *b)
{
    return belongs_to(a, b->policy, b->key) && a->rank == b->rank && are_alike(&a->rule, &b->rule);
}

static struct state *find(struct name name)
{
    size_t at = 0;
    while (at < state_count && !is_same_name(&states[at].name, &name))
        at++;
    assert_true(at < MOST);
    struct state *state = &states[at].state;
    if (at == state_count) {
        states[state_count++].name = name;
        state->sort = sort_of(&name.rule);
        state->whole_ms = counters_are_whole_ms && name.rule.flags == RATION_COUNTER &&
                          name.policy == NULL && name.rank == 0;
        state_clear(state);
    }
    state_age(state);
    return state;
}

/* The first of the differences that is not 0. */
static int64_t first_difference(const int64_t *differences, size_t count)
{
    while (count > 1 && *differences == 0)
        differences++, count--;
    return *differences;
}

static bool ranks_before(const ration_limit *first, const ration_limit *second)
{
    const ration_rule *a = &first->rule;
    const ration_rule *b = &second->rule;
    const ration_calendar *x = &a->calendar;
    const ration_calendar *y = &b->calendar;
    const int64_t order[] = {(int64_t)a->algorithm - b->algorithm,
                             a->limit - b->limit,
                             capacity_of(a) - capacity_of(b),
                             a->period_us - b->period_us,
                             x->from_day - y->from_day,
                             (x->utc_offset_min < 0) - (y->utc_offset_min < 0),
                             x->utc_offset_min - y->utc_offset_min,
                             strcmp(x->zone != NULL ? x->zone : "", y->zone != NULL ? y->zone : ""),
                             (const char *)first - (const char *)second};
    return first_difference(order, sizeof order / sizeof *order) < 0;
}

static struct state *state_of(const struct model_request *request, size_t index)
{
    const ration_limit *own = &request->limits[index];
    struct name name = {request->policy, own->key, own->rule, .rank = 0};
    const struct model_request *company = request->company != NULL ? request->company : request;
    for (size_t i = 0; i < (request->company != NULL ? request->company_size : 1); i++)
        for (const ration_limit *other = company[i].limits;
             other < company[i].limits + company[i].count; other++)
            name.rank += belongs_to(&name, company[i].policy, other->key) &&
                         are_alike(&other->rule, &own->rule) && ranks_before(other, own);
    return find(name);
}

/* ---- Blocks ---- */

static int64_t memory_us(const struct model_policy *policy)
{
    return policy != NULL ? policy->penalty_memory_us : 0;
}

static struct block *block_of(const struct model_policy *policy, const char *key)
{
    struct block *block = blocks;
    while (block < blocks + block_count &&
           (block->policy != policy || strcmp(block->key, key) != 0))
        block++;
    if (block == blocks + block_count)
        blocks[block_count++] = (struct block){.policy = policy, .key = key};
    if (block->ends_at_us + memory_us(policy) <= model_now_us)
        block->offences = 0;
    return block;
}

int64_t model_blocked_us(const struct model_policy *policy, const char *key)
{
    return max(block_of(policy, key)->ends_at_us - model_now_us, 0);
}

int64_t model_block(const struct model_policy *policy, const char *key, int64_t duration_us)
{
    struct block *block = block_of(policy, key);
    block->ends_at_us = max(block->ends_at_us, model_now_us + duration_us);
    return model_blocked_us(policy, key);
}

bool model_unblock(const struct model_policy *policy, const char *key)
{
    bool was_blocked = model_blocked_us(policy, key) > 0;
    *block_of(policy, key) = (struct block){.policy = policy, .key = key};
    return was_blocked;
}

static int64_t penalize(const struct model_policy *policy, const char *key)
{
    size_t offences = block_of(policy, key)->offences;
    size_t step = offences < policy->penalty_count ? offences : policy->penalty_count - 1;
    int64_t blocked_us = model_block(policy, key, policy->penalty_us[step]);
    block_of(policy, key)->offences++;
    return blocked_us;
}

/* ---- Takes ---- */

/* What one request says, before anything is charged. */
struct opinion {
    int64_t waits_us[RATION_MAX_LIMITS];
    int64_t wait_us;
    int64_t blocked_us;
    bool accepted;
    bool offence;
};

static struct opinion judge(const struct model_request *request, bool may_book, bool peek)
{
    struct opinion opinion = {.accepted = request->force};
    if (request->force)
        return opinion;
    for (size_t i = 0; i < request->count; i++) {
        const ration_limit *limit = &request->limits[i];
        enum sort sort = sort_of(&limit->rule);
        int64_t wait_us = state_wait(state_of(request, i), &limit->rule, request->costs[i]);
        opinion.waits_us[i] = wait_us;
        opinion.wait_us = max(opinion.wait_us, wait_us);
        /* A waiter can always hope that a lease is released. */
        opinion.offence |= wait_us > request->wait_us && (sort != LEASES || request->wait_us == 0);
        may_book &=
            (sort == LOG || sort == BUCKET) && strcmp(limit->key, request->limits->key) == 0;
    }
    if (request->policy != NULL)
        opinion.blocked_us = model_blocked_us(request->policy, request->key);
    for (size_t i = 0; i < request->count; i++)
        opinion.blocked_us =
            max(opinion.blocked_us, model_blocked_us(request->policy, request->limits[i].key));
    opinion.accepted =
        opinion.blocked_us == 0 && opinion.wait_us <= (may_book && !peek ? request->wait_us : 0);
    opinion.offence &= !peek && opinion.blocked_us == 0 && request->policy != NULL &&
                       request->policy->penalty_count > 0;
    return opinion;
}

static bool is_tighter(const ration_result *a, const ration_result *b)
{
    const int64_t order[] = {a->retry_after_us - b->retry_after_us, b->remaining - a->remaining,
                             a->reset_in_us - b->reset_in_us};
    return first_difference(order, 3) > 0;
}

static ration_result figures_of(const struct model_request *request, size_t index,
                                const struct opinion *opinion, int64_t moment_us)
{
    const ration_rule *rule = &request->limits[index].rule;
    const struct state *state = state_of(request, index);
    int64_t wait_us = opinion->waits_us[index];
    if (sort_of(rule) == LEASES)
        wait_us = min(wait_us, 5 * RATION_SECOND);
    ration_result result = {
        .binding = (uint8_t)index,
        .limit = capacity_of(rule),
        .used = state_used(state, rule, moment_us),
        .reset_in_us = max(state_reset_in(state, rule, moment_us), opinion->blocked_us),
        .retry_after_us = opinion->accepted ? 0 : max(wait_us, opinion->blocked_us),
        .more_in_us = state_more_in(state, rule, moment_us),
        .blocked = opinion->blocked_us > 0,
        .penalized = opinion->offence};
    result.accepted = result.retry_after_us == 0;
    result.remaining = max(result.limit - result.used, 0);
    if (result.blocked || (!result.accepted && result.remaining >= request->costs[index]))
        result.remaining = 0;
    return result;
}

static struct model_answer carry_out(const struct model_request *request, struct opinion opinion,
                                     bool charge)
{
    if (opinion.offence)
        opinion.blocked_us = penalize(request->policy, request->key);
    int64_t delay_us = charge ? opinion.wait_us : 0;
    /* This is the whole answer for a tier without limits. */
    struct model_answer answer = {.result = {.accepted = opinion.accepted,
                                             .reset_in_us = opinion.blocked_us,
                                             .retry_after_us = opinion.blocked_us,
                                             .blocked = opinion.blocked_us > 0}};
    for (size_t i = 0; i < request->count; i++) {
        if (charge)
            state_charge(state_of(request, i), &request->limits[i].rule, request->costs[i],
                         model_now_us + delay_us, request->receipt);
        answer.each[i] = figures_of(request, i, &opinion, model_now_us + delay_us);
        if (i == 0 || is_tighter(&answer.each[i], &answer.result))
            answer.result = answer.each[i];
    }
    answer.result.delay_us = delay_us;
    return answer;
}

ration_result model_take(const struct model_request *requests, size_t count, bool peek,
                         struct model_answer *answers)
{
    struct opinion opinions[RATION_MAX_REQUESTS];
    bool charge = !peek;
    for (size_t i = 0; i < count; i++) {
        opinions[i] = judge(&requests[i], count == 1, peek);
        charge &= opinions[i].accepted;
    }
    ration_result result = {0};
    for (size_t i = 0; i < count; i++) {
        answers[i] = carry_out(&requests[i], opinions[i], charge);
        if (i == 0 || is_tighter(&answers[i].result, &result)) {
            result = answers[i].result;
            result.binding_request = (uint8_t)i;
        }
    }
    return result;
}

/* ---- After a take ---- */

bool model_give_back(const struct model_request *request)
{
    bool refunded = false;
    for (size_t i = 0; i < request->count; i++) {
        struct state *state = state_of(request, i);
        const ration_rule *rule = &request->limits[i].rule;
        refunded |= request->receipt != 0
                        ? state_give_back(state, rule, request->receipt)
                        : state_give_back_cost(state, rule->period_us, request->costs[i]);
    }
    return refunded;
}

ration_status model_give_back_without_rule(const char *key, int64_t cost, bool *refunded)
{
    bool has_bucket = false;
    *refunded = false;
    for (size_t i = 0; i < state_count; i++) {
        const ration_rule *rule = &states[i].name.rule;
        struct state *state = &states[i].state;
        if (!belongs_to(&states[i].name, NULL, key) || rule->unit[0] != '\0' ||
            rule->algorithm == RATION_CALENDAR)
            continue;
        state_age(state);
        if (state->sort == BUCKET)
            has_bucket |= state->expires_at_us > model_now_us;
        else
            *refunded |= state_give_back_cost(state, 0, cost);
    }
    return !*refunded && has_bucket ? RATION_INVALID : RATION_OK;
}

bool model_settle(const struct model_request *request)
{
    bool settled = false;
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        if (sort_of(rule) != LEASES && request->costs[i] != RATION_UNCHANGED)
            settled |=
                state_settle(state_of(request, i), rule, request->receipt, request->costs[i]);
    }
    return settled;
}

bool model_release(const struct model_request *request)
{
    bool released = false;
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        if (sort_of(rule) == LEASES)
            released |= state_give_back(state_of(request, i), rule, request->receipt);
    }
    return released;
}

bool model_extend(const struct model_request *request)
{
    bool held = true;
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        if (sort_of(rule) == LEASES)
            held &= state_extend(state_of(request, i), rule, request->receipt);
    }
    return held;
}

void model_charge(const struct model_request *request, int64_t *spent, const char *unit,
                  int64_t cost)
{
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        if (sort_of(rule) == LEASES || strcmp(rule->unit, unit) != 0)
            continue;
        int64_t prepaid = max(request->costs[i] - max(spent[i], 0), 0);
        spent[i] = max(spent[i], 0) + cost;
        if (cost > prepaid)
            state_charge(state_of(request, i), rule, cost - prepaid, model_now_us, 0);
    }
}

bool model_finish(const struct model_request *request, const int64_t *spent)
{
    bool held = true;
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        if (spent[i] != RATION_UNCHANGED && spent[i] < request->costs[i])
            state_settle(state_of(request, i), rule, request->receipt, spent[i]);
        held &= state_drop(state_of(request, i), request->receipt) || sort_of(rule) != LEASES;
    }
    return held;
}

/* ---- Whole keys ---- */

enum model_found model_look_for(const struct model_policy *policy, const char *key)
{
    bool live = false;
    bool traces = false;
    for (size_t i = 0; i < state_count; i++) {
        struct state *state = &states[i].state;
        if (!belongs_to(&states[i].name, policy, key))
            continue;
        state_age(state);
        live |= state->expires_at_us > model_now_us;
        traces |= state->sort != LEASES && state->receipts_until_us > model_now_us;
    }
    const struct block *block = block_of(policy, key);
    live |= block->ends_at_us > model_now_us || block->offences > 0;
    traces |= block->ends_at_us + memory_us(policy) > model_now_us;
    return live ? FOUND_STATE : traces ? FOUND_TRACES : FOUND_NOTHING;
}

enum model_found model_forget_key(const struct model_policy *policy, const char *key)
{
    enum model_found found = model_look_for(policy, key);
    for (size_t i = 0; i < state_count; i++)
        if (belongs_to(&states[i].name, policy, key))
            state_clear(&states[i].state);
    model_unblock(policy, key);
    return found;
}

enum model_found model_forget(const struct model_request *request)
{
    if (request->policy != NULL)
        return model_forget_key(request->policy, request->key);
    int64_t found = FOUND_NOTHING;
    for (size_t i = 0; i < request->count; i++)
        found = max(found, model_forget_key(NULL, request->limits[i].key));
    return (enum model_found)found;
}
