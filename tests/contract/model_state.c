#include "contract/model_state.h"

#include "support/check.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

int64_t model_now_us;

/* It stops at INT64_MAX, as `used` does when a long period's debt is read under a short one. */
static int64_t divide_up(__int128 a, int64_t b)
{
    __int128 quotient = (a + b - 1) / b;
    return quotient < INT64_MAX ? (int64_t)quotient : INT64_MAX;
}

enum sort sort_of(const ration_rule *rule)
{
    static const enum sort sorts[] = {
        [RATION_FIXED] = WINDOW,  [RATION_RENEW] = WINDOW,    [RATION_SLIDING] = LOG,
        [RATION_BUCKET] = BUCKET, [RATION_CALENDAR] = WINDOW, [RATION_CONCURRENT] = LEASES};
    return sorts[rule->algorithm];
}

int64_t capacity_of(const ration_rule *rule)
{
    return rule->burst != 0 ? rule->burst : rule->limit;
}

/* ---- The calendar ---- */

static struct tm date_of(int64_t day)
{
    struct tm date;
    gmtime_r(&(time_t){day * 86400}, &date);
    return date;
}

static bool period_starts_on(const ration_rule *rule, int64_t day)
{
    struct tm date = date_of(day);
    struct tm from = date_of(rule->calendar.from_day);
    if (rule->period_us == RATION_WEEK)
        return date.tm_wday == (rule->calendar.from_day != 0 ? from.tm_wday : 1);
    bool month_too_short = date_of(day + 1).tm_mday == 1 && date.tm_mday < from.tm_mday;
    return (date.tm_mday == from.tm_mday || month_too_short) &&
           (rule->period_us == RATION_MONTH || date.tm_mon == from.tm_mon);
}

/* What the rule's clock reads. For a zone the C library says so, which ration never asks. */
static int64_t clock_reading_s(const ration_rule *rule, time_t unix_s)
{
    const char *zone = rule->calendar.zone;
    if (zone == NULL)
        return unix_s + (int64_t)rule->calendar.utc_offset_min * 60;
    const char *current = getenv("TZ");
    if (current == NULL || strcmp(current, zone) != 0) {
        setenv("TZ", zone, 1);
        tzset();
    }
    struct tm date;
    return unix_s + localtime_r(&unix_s, &date)->tm_gmtoff;
}

/* Watches the clock until it shows a new period. */
static int64_t calendar_close_us(const ration_rule *rule)
{
    int64_t period_s = rule->period_us / RATION_SECOND;
    int64_t step_s = min(period_s, rule->calendar.zone != NULL ? 15 * 60 : 86400);
    int64_t time_s = model_now_us / RATION_SECOND;
    int64_t unit_s = min(period_s, 86400);
    int64_t latest = clock_reading_s(rule, time_s) / unit_s;
    for (time_s -= clock_reading_s(rule, time_s) % step_s;;) {
        time_s += step_s;
        int64_t reading_s = clock_reading_s(rule, time_s);
        bool is_new = reading_s / unit_s > latest || (period_s < 86400 && reading_s % unit_s == 0);
        latest = max(latest, reading_s / unit_s);
        if (is_new && (period_s <= 86400 || period_starts_on(rule, latest)))
            return time_s * RATION_SECOND;
    }
}

/* ---- Reading ---- */

static bool is_good(const struct paid *paid)
{
    return paid->good_until_us > model_now_us;
}

static void forget_counts(struct state *state)
{
    state->count = 0;
    state->hit_count = 0;
    state->debt = 0;
    state->as_of_us = 0;
}

void state_age(struct state *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->paid_count; i++)
        if (is_good(&state->paid[i]) || state->paid[i].settle_until_us > model_now_us)
            state->paid[kept++] = state->paid[i];
    state->paid_count = kept;
    if (state->sort == LEASES) {
        state->expires_at_us = 0;
        for (size_t i = 0; i < kept; i++)
            state->expires_at_us = max(state->expires_at_us, state->paid[i].good_until_us);
    }
    if (state->expires_at_us <= model_now_us)
        forget_counts(state);
}

void state_clear(struct state *state)
{
    state->expires_at_us = 0;
    state->paid_count = 0;
    state->receipts_until_us = 0;
}

static __int128 debt_at(const struct state *state, int64_t time_us)
{
    __int128 debt = state->debt - (__int128)(time_us - state->as_of_us) * state->rate;
    return time_us < state->expires_at_us && debt > 0 ? debt : 0;
}

static int64_t last_hit_us(const struct state *state)
{
    return state->hit_count > 0 ? state->hits[state->hit_count - 1].at_us : 0;
}

int64_t state_used(const struct state *state, const ration_rule *rule, int64_t time_us)
{
    if (time_us >= state->expires_at_us)
        return 0;
    int64_t used = state->count + divide_up(debt_at(state, time_us), rule->period_us);
    for (size_t i = 0; i < state->hit_count; i++)
        used += state->hits[i].at_us + rule->period_us > time_us ? state->hits[i].cost : 0;
    for (size_t i = 0; i < state->paid_count && state->sort == LEASES; i++)
        used += state->paid[i].good_until_us > time_us ? state->paid[i].cost : 0;
    return used;
}

int64_t state_reset_in(const struct state *state, const ration_rule *rule, int64_t time_us)
{
    int64_t end_us = state->expires_at_us;
    if (state->sort == LOG)
        end_us = min(end_us, last_hit_us(state) + rule->period_us);
    return max(end_us - time_us, 0);
}

/* Use only ever falls, so the first moment when it is low enough can be found by halving. */
static int64_t when_used_at_most(const struct state *state, const ration_rule *rule, int64_t used,
                                 int64_t early_us)
{
    for (int64_t late_us = state->expires_at_us; early_us < late_us;) {
        int64_t middle_us = early_us + (late_us - early_us) / 2;
        if (state_used(state, rule, middle_us) <= used)
            late_us = middle_us;
        else
            early_us = middle_us + 1;
    }
    return early_us;
}

int64_t state_more_in(const struct state *state, const ration_rule *rule, int64_t time_us)
{
    int64_t used = state_used(state, rule, time_us);
    return used > 0 ? when_used_at_most(state, rule, used - 1, time_us) - time_us : 0;
}

int64_t state_wait(const struct state *state, const ration_rule *rule, int64_t cost)
{
    int64_t early_us = max(model_now_us, last_hit_us(state));
    return when_used_at_most(state, rule, capacity_of(rule) - cost, early_us) - model_now_us;
}

/* ---- Charging ---- */

static void charge_window(struct state *state, const ration_rule *rule, int64_t cost)
{
    bool quota = rule->unit[0] != '\0' || rule->algorithm == RATION_CALENDAR;
    state->count = min(state->count + cost, quota ? RATION_MAX_QUOTA : RATION_MAX_COUNT);
    if (state->expires_at_us > model_now_us && rule->algorithm != RATION_RENEW)
        return;
    int64_t grain_us = state->whole_ms ? RATION_MILLISECOND : 1;
    state->expires_at_us = rule->algorithm == RATION_CALENDAR
                               ? calendar_close_us(rule)
                               : model_now_us + divide_up(rule->period_us, grain_us) * grain_us;
}

static void drop_hits(struct state *state, int64_t until_us)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->hit_count; i++)
        if (state->hits[i].at_us > until_us && state->hits[i].cost > 0)
            state->hits[kept++] = state->hits[i];
    state->hit_count = kept;
}

static void charge_log(struct state *state, const ration_rule *rule, int64_t cost,
                       int64_t moment_us)
{
    drop_hits(state, model_now_us - rule->period_us);
    assert_true(state->hit_count < MOST);
    state->hits[state->hit_count].at_us = moment_us;
    state->hits[state->hit_count++].cost = cost;
    state->expires_at_us = moment_us + rule->period_us;
}

static void set_debt(struct state *state, __int128 debt, int64_t time_us)
{
    state->debt = debt;
    state->as_of_us = time_us;
    state->expires_at_us = time_us + divide_up(debt, state->rate);
}

static void charge_bucket(struct state *state, const ration_rule *rule, int64_t cost,
                          int64_t moment_us)
{
    __int128 ceiling = (__int128)RATION_MAX_DURATION * rule->limit;
    __int128 debt = debt_at(state, moment_us);
    if (debt >= ceiling)
        return;
    debt += (__int128)cost * rule->period_us;
    state->rate = rule->limit;
    set_debt(state, debt < ceiling ? debt : ceiling, moment_us);
}

static void keep_receipt(struct state *state, const ration_rule *rule, struct paid paid)
{
    paid.good_until_us =
        paid.moment_us +
        (state->sort == LEASES ? rule->period_us : state_reset_in(state, rule, paid.moment_us));
    paid.settle_until_us = rule->unit[0] != '\0' ? paid.moment_us + RATION_HOUR : 0;
    assert_true(state->paid_count < MOST);
    state->paid[state->paid_count++] = paid;
    state->receipts_until_us =
        max(state->receipts_until_us, max(paid.good_until_us, paid.settle_until_us));
    state_age(state);
}

void state_charge(struct state *state, const ration_rule *rule, int64_t cost, int64_t moment_us,
                  int receipt)
{
    int64_t old_expiry_us = state->expires_at_us;
    struct paid paid = {.receipt = receipt, .cost = cost};
    if (state->sort == BUCKET && cost > 0 && moment_us > model_now_us && old_expiry_us <= moment_us)
        paid.idle_from_us = max(old_expiry_us, model_now_us);
    moment_us = max(moment_us, last_hit_us(state)); /* only a forced take comes earlier */
    if (state->sort == WINDOW)
        charge_window(state, rule, cost);
    if (state->sort == LOG && cost > 0)
        charge_log(state, rule, cost, moment_us);
    if (state->sort == BUCKET && cost > 0)
        charge_bucket(state, rule, cost, moment_us);
    if (state->expires_at_us < old_expiry_us)
        state->paid_count = 0;
    paid.moment_us = moment_us;
    if (receipt != 0)
        keep_receipt(state, rule, paid);
}

/* ---- Refunding ---- */

/* Takes up to `cost` off the newest hits from `from_us` to `to_us` that have not lapsed. */
static bool refund_hits(struct state *state, int64_t from_us, int64_t to_us, int64_t cost)
{
    int64_t period_us = state->expires_at_us - last_hit_us(state);
    int64_t left = cost;
    for (size_t i = state->hit_count; i-- > 0;) {
        int64_t at_us = state->hits[i].at_us;
        bool counts = at_us >= from_us && at_us <= to_us && at_us + period_us > model_now_us;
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
    int64_t amount = min(state->count, cost);
    state->count -= amount;
    return amount > 0;
}

static bool refund_debt(struct state *state, __int128 amount)
{
    __int128 debt = debt_at(state, model_now_us);
    set_debt(state, debt > amount ? debt - amount : 0, model_now_us);
    return debt > 0 && amount > 0;
}

bool state_give_back_cost(struct state *state, int64_t period_us, int64_t cost)
{
    if (state->expires_at_us <= model_now_us || state->sort == LEASES)
        return false;
    return state->sort == WINDOW ? refund_count(state, cost)
           : state->sort == LOG  ? refund_hits(state, 0, model_now_us, cost)
                                 : refund_debt(state, (__int128)cost * period_us);
}

static struct paid *find_receipt(struct state *state, int receipt)
{
    for (struct paid *paid = state->paid; paid < state->paid + state->paid_count; paid++)
        if (paid->receipt == receipt && !paid->cancelled)
            return paid;
    return NULL;
}

/* Returns it as it was. */
static struct paid spend(struct paid *paid)
{
    struct paid before = *paid;
    *paid = (struct paid){0};
    return before;
}

static bool has_waiters_behind(const struct state *state, const ration_rule *rule,
                               const struct paid *paid)
{
    return state->sort == BUCKET && is_good(paid) && state->expires_at_us > paid->good_until_us &&
           debt_at(state, model_now_us) > (__int128)capacity_of(rule) * rule->period_us;
}

/* The debts behind it move up, and are repaid that much sooner. */
static void refund_tokens(struct state *state, const ration_rule *rule, struct paid *paid,
                          int64_t cost)
{
    struct paid spent = spend(paid);
    __int128 unrepaid = (__int128)(spent.good_until_us - model_now_us) * state->rate;
    __int128 worth = (__int128)cost * rule->period_us;
    worth = worth < unrepaid ? worth : unrepaid;
    if (spent.idle_from_us != 0 && state->expires_at_us == spent.good_until_us) {
        __int128 earlier_debt = (__int128)max(spent.idle_from_us - model_now_us, 0) * state->rate;
        __int128 with_idle_time = debt_at(state, model_now_us) - earlier_debt;
        worth = worth > with_idle_time ? worth : with_idle_time;
    }
    while (++paid < state->paid + state->paid_count)
        paid->good_until_us -= (int64_t)(worth / state->rate);
    refund_debt(state, worth);
}

static struct paid *last_good_receipt(struct state *state)
{
    for (size_t i = state->paid_count; i-- > 0;)
        if (is_good(&state->paid[i]))
            return &state->paid[i];
    return NULL;
}

static void refund_cancelled(struct state *state, const ration_rule *rule)
{
    struct paid *last;
    while ((last = last_good_receipt(state)) != NULL && last->cancelled &&
           !has_waiters_behind(state, rule, last))
        refund_tokens(state, rule, last, last->cost);
}

/* Spends the receipt, and refunds `cost` of what it paid if it is still good. */
static bool refund_receipt(struct state *state, const ration_rule *rule, struct paid *paid,
                           int64_t cost)
{
    bool good = is_good(paid) && state->expires_at_us > model_now_us && cost > 0;
    if (good && state->sort == BUCKET) {
        refund_tokens(state, rule, paid, cost);
        refund_cancelled(state, rule);
        return true;
    }
    struct paid spent = spend(paid);
    if (!good || state->sort == LEASES)
        return good;
    if (state->sort == LOG)
        return refund_hits(state, spent.moment_us, spent.moment_us, cost);
    return (rule->algorithm == RATION_RENEW || state->expires_at_us == spent.good_until_us) &&
           refund_count(state, cost);
}

bool state_give_back(struct state *state, const ration_rule *rule, int receipt)
{
    struct paid *paid = find_receipt(state, receipt);
    if (paid == NULL)
        return false;
    paid->cancelled = paid->cost > 0 && has_waiters_behind(state, rule, paid);
    return !paid->cancelled && refund_receipt(state, rule, paid, paid->cost);
}

bool state_settle(struct state *state, const ration_rule *rule, int receipt, int64_t cost)
{
    struct paid *paid = find_receipt(state, receipt);
    if (paid == NULL)
        return false;
    int64_t unpaid = cost - paid->cost;
    paid->idle_from_us = 0;
    refund_receipt(state, rule, paid, -unpaid);
    if (unpaid > 0)
        state_charge(state, rule, unpaid, model_now_us, 0);
    return true;
}

bool state_drop(struct state *state, int receipt)
{
    struct paid *paid = find_receipt(state, receipt);
    if (paid != NULL)
        spend(paid);
    return paid != NULL;
}

bool state_extend(struct state *state, const ration_rule *rule, int receipt)
{
    struct paid *paid = find_receipt(state, receipt);
    if (paid != NULL)
        paid->good_until_us = max(paid->good_until_us, model_now_us + rule->period_us);
    return paid != NULL;
}
