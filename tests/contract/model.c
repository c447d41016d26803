#include "contract/model.h"

#include "support/check.h"

#include <string.h>

#define MOST 512

enum sort { WINDOW, LOG, BUCKET };

struct state {
    const char *policy, *key;
    enum sort sort;
    int64_t lane_period_us; /* 0 for a key's only rule */

    int64_t expires_at_us;
    int64_t count;
    struct {
        int64_t at_us, cost;
    } hits[MOST];
    size_t hit_count;
    /* A bucket lacks debt / period tokens at `as_of_us`, and gains rate / period a microsecond. */
    __int128 debt;
    int64_t as_of_us, rate;

    struct paid {
        int receipt;
        int64_t cost, moment_us, until_us;
    } paid[MOST];
    size_t paid_count;
};

static struct state states[MOST];
static size_t state_count;
static int64_t now_us;

static int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t divide_up(__int128 a, int64_t b)
{
    return (int64_t)((a + b - 1) / b);
}

static enum sort sort_of(const ration_rule *rule)
{
    return rule->algorithm == RATION_SLIDING  ? LOG
           : rule->algorithm == RATION_BUCKET ? BUCKET
                                              : WINDOW;
}

static int64_t capacity(const ration_rule *rule)
{
    return rule->burst != 0 ? rule->burst : rule->limit;
}

void model_reset(void)
{
    state_count = 0;
}

void model_set_time(int64_t time_us)
{
    now_us = time_us;
}

static struct state *find(const char *policy, const char *key, enum sort sort,
                          int64_t lane_period_us)
{
    struct state *state = states;
    while (state < states + state_count &&
           (state->policy != policy || strcmp(state->key, key) != 0 || state->sort != sort ||
            state->lane_period_us != lane_period_us))
        state++;
    assert_true(state < states + MOST);
    if (state == states + state_count) {
        state_count++;
        *state = (struct state){
            .policy = policy, .key = key, .sort = sort, .lane_period_us = lane_period_us};
    }
    if (state->expires_at_us <= now_us) {
        state->count = 0;
        state->hit_count = 0;
        state->debt = 0;
        state->as_of_us = 0;
    }
    return state;
}

/* No request gives one key two rules of the same sort and period. */
static struct state *state_of(const struct model_request *request, size_t index)
{
    const ration_limit *limit = &request->limits[index];
    bool alone = request->policy == NULL;
    for (size_t i = 0; i < request->count; i++)
        alone &= i == index || strcmp(request->limits[i].key, limit->key) != 0;
    return find(request->policy, limit->key, sort_of(&limit->rule),
                alone ? 0 : limit->rule.period_us);
}

static __int128 debt_at(const struct state *state, int64_t time_us)
{
    __int128 debt = state->debt - (__int128)(time_us - state->as_of_us) * state->rate;
    return time_us < state->expires_at_us && debt > 0 ? debt : 0;
}

static void set_debt(struct state *state, __int128 debt, int64_t time_us)
{
    state->debt = debt;
    state->as_of_us = time_us;
    state->expires_at_us = time_us + divide_up(debt, state->rate);
}

static int64_t used_at(const struct state *state, const ration_rule *rule, int64_t time_us)
{
    if (time_us >= state->expires_at_us)
        return 0;
    int64_t used = state->count + divide_up(debt_at(state, time_us), rule->period_us);
    for (size_t i = 0; i < state->hit_count; i++)
        used += state->hits[i].at_us + rule->period_us > time_us ? state->hits[i].cost : 0;
    return used;
}

static int64_t last_hit_us(const struct state *state)
{
    return state->hit_count > 0 ? state->hits[state->hit_count - 1].at_us : 0;
}

static int64_t reset_in(const struct state *state, const ration_rule *rule, int64_t time_us)
{
    int64_t end_us = state->expires_at_us;
    if (state->sort == LOG)
        end_us = min(end_us, last_hit_us(state) + rule->period_us);
    return max(end_us - time_us, 0);
}

/* Use only ever falls, so the first moment that fits can be found by halving. */
static int64_t wait_of(const struct state *state, const ration_rule *rule, int64_t cost)
{
    int64_t early_us = max(now_us, last_hit_us(state));
    for (int64_t late_us = state->expires_at_us; early_us < late_us;) {
        int64_t middle_us = early_us + (late_us - early_us) / 2;
        if (used_at(state, rule, middle_us) + cost <= capacity(rule))
            late_us = middle_us;
        else
            early_us = middle_us + 1;
    }
    return early_us - now_us;
}

static void drop_hits(struct state *state, int64_t until_us)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->hit_count; i++)
        if (state->hits[i].at_us > until_us && state->hits[i].cost > 0)
            state->hits[kept++] = state->hits[i];
    state->hit_count = kept;
}

static void keep_receipt(struct state *state, struct paid paid)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->paid_count; i++)
        if (state->paid[i].until_us > now_us)
            state->paid[kept++] = state->paid[i];
    assert_true(kept < MOST);
    state->paid[kept] = paid;
    state->paid_count = kept + 1;
}

static void charge(struct state *state, const ration_rule *rule, int64_t cost, int64_t moment_us,
                   int receipt)
{
    int64_t old_expiry_us = state->expires_at_us;
    if (state->sort == WINDOW) {
        state->count += cost;
        if (old_expiry_us <= now_us || rule->algorithm == RATION_RENEW)
            state->expires_at_us = now_us + rule->period_us;
    } else if (state->sort == LOG) {
        drop_hits(state, now_us - rule->period_us);
        assert_true(state->hit_count < MOST);
        state->hits[state->hit_count].at_us = moment_us;
        state->hits[state->hit_count++].cost = cost;
        state->expires_at_us = moment_us + rule->period_us;
    } else {
        __int128 debt = debt_at(state, moment_us) + (__int128)cost * rule->period_us;
        state->rate = rule->limit;
        set_debt(state, debt, moment_us);
    }
    if (state->expires_at_us < old_expiry_us)
        state->paid_count = 0;
    if (receipt != 0)
        keep_receipt(state, (struct paid){receipt, cost, moment_us, state->expires_at_us});
}

static bool is_tighter(const ration_result *a, const ration_result *b)
{
    const int64_t order[] = {a->retry_after_us - b->retry_after_us, b->remaining - a->remaining,
                             a->reset_in_us - b->reset_in_us};
    return order[order[0] != 0 ? 0 : order[1] != 0 ? 1 : 2] > 0;
}

ration_result model_take(const struct model_request *request, bool peek, ration_result *each)
{
    int64_t waits_us[RATION_MAX_LIMITS];
    int64_t wait_us = 0;
    bool bookable = !peek;
    for (size_t i = 0; i < request->count; i++) {
        const ration_limit *limit = &request->limits[i];
        waits_us[i] = wait_of(state_of(request, i), &limit->rule, request->cost);
        wait_us = max(wait_us, waits_us[i]);
        bookable &=
            sort_of(&limit->rule) != WINDOW && strcmp(limit->key, request->limits->key) == 0;
    }
    bool accepted = wait_us <= (bookable ? request->wait_us : 0);
    int64_t moment_us = now_us + (accepted ? wait_us : 0);

    ration_result result = {0};
    for (size_t i = 0; i < request->count; i++) {
        const ration_rule *rule = &request->limits[i].rule;
        struct state *state = state_of(request, i);
        if (accepted && !peek)
            charge(state, rule, request->cost, moment_us, request->receipt);
        each[i] = (ration_result){.accepted = accepted || waits_us[i] == 0,
                                  .binding = (uint8_t)i,
                                  .limit = capacity(rule),
                                  .used = used_at(state, rule, moment_us),
                                  .reset_in_us = reset_in(state, rule, moment_us),
                                  .retry_after_us = accepted ? 0 : waits_us[i]};
        each[i].remaining = max(each[i].limit - each[i].used, 0);
        if (!each[i].accepted && each[i].remaining >= request->cost)
            each[i].remaining = 0;
        if (i == 0 || is_tighter(&each[i], &result))
            result = each[i];
    }
    result.delay_us = moment_us - now_us;
    return result;
}

/* Takes up to `cost` off the newest hits from `from_us` to `to_us` that have not lapsed. */
static bool refund_hits(struct state *state, int64_t from_us, int64_t to_us, int64_t cost)
{
    int64_t period_us = state->expires_at_us - last_hit_us(state);
    int64_t left = cost;
    for (size_t i = state->hit_count; i-- > 0;) {
        int64_t at_us = state->hits[i].at_us;
        bool counts = at_us >= from_us && at_us <= to_us && at_us + period_us > now_us;
        int64_t amount = counts ? min(left, state->hits[i].cost) : 0;
        state->hits[i].cost -= amount;
        left -= amount;
    }
    drop_hits(state, -1);
    state->expires_at_us = state->hit_count > 0 ? last_hit_us(state) + period_us : 0;
    return left < cost;
}

static bool refund_count(struct state *state, int64_t cost)
{
    bool refunded = state->count > 0;
    state->count = max(state->count - cost, 0);
    return refunded;
}

static bool refund_debt(struct state *state, __int128 amount)
{
    __int128 debt = debt_at(state, now_us);
    set_debt(state, debt > amount ? debt - amount : 0, now_us);
    return amount > 0;
}

static bool refund_bucket_receipt(struct state *state, const ration_rule *rule, struct paid *paid,
                                  int64_t until_us)
{
    bool queue = debt_at(state, now_us) > (__int128)capacity(rule) * rule->period_us;
    if (queue && state->expires_at_us > until_us)
        return false;
    __int128 worth = (__int128)paid->cost * rule->period_us;
    if (worth > (__int128)(until_us - now_us) * state->rate)
        worth = (__int128)(until_us - now_us) * state->rate;
    while (++paid < state->paid + state->paid_count)
        paid->until_us -= (int64_t)(worth / state->rate);
    return refund_debt(state, worth);
}

static bool refund_receipt(struct state *state, const ration_rule *rule, int receipt)
{
    for (struct paid *paid = state->paid; paid < state->paid + state->paid_count; paid++) {
        int64_t until_us = paid->until_us;
        if (paid->receipt != receipt || until_us <= now_us)
            continue;
        paid->until_us = 0;
        if (state->sort == LOG)
            return refund_hits(state, paid->moment_us, paid->moment_us, paid->cost);
        if (state->sort == BUCKET)
            return refund_bucket_receipt(state, rule, paid, until_us);
        return (rule->algorithm == RATION_RENEW || state->expires_at_us == until_us) &&
               refund_count(state, paid->cost);
    }
    return false;
}

static bool refund_cost(struct state *state, int64_t period_us, int64_t cost)
{
    if (state->expires_at_us <= now_us)
        return false;
    return state->sort == WINDOW ? refund_count(state, cost)
           : state->sort == LOG  ? refund_hits(state, 0, now_us, cost)
                                 : refund_debt(state, (__int128)cost * period_us);
}

bool model_give_back(const struct model_request *request)
{
    bool refunded = false;
    for (size_t i = 0; i < request->count; i++) {
        struct state *state = state_of(request, i);
        const ration_rule *rule = &request->limits[i].rule;
        if (request->receipt == 0)
            refunded |= refund_cost(state, rule->period_us, request->cost);
        else if (state->expires_at_us > now_us)
            refunded |= refund_receipt(state, rule, request->receipt);
    }
    return refunded;
}

ration_status model_give_back_without_rule(const char *key, int64_t cost, bool *refunded)
{
    *refunded = refund_cost(find(NULL, key, WINDOW, 0), 0, cost);
    *refunded |= refund_cost(find(NULL, key, LOG, 0), 0, cost);
    return !*refunded && find(NULL, key, BUCKET, 0)->expires_at_us > now_us ? RATION_INVALID
                                                                            : RATION_OK;
}

void model_clear(const struct model_request *request)
{
    for (struct state *state = states; state < states + state_count; state++) {
        for (size_t i = 0; i < request->count; i++) {
            if (state->policy == request->policy &&
                strcmp(state->key, request->limits[i].key) == 0) {
                state->expires_at_us = 0;
                state->paid_count = 0;
            }
        }
    }
}
