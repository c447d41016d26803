/* The reference model's smallest part: what one key has under one rule. */
#ifndef TESTS_MODEL_STATE_H
#define TESTS_MODEL_STATE_H

#include "ration.h"

#define MOST 512

enum sort { WINDOW, LOG, BUCKET, LEASES };

struct state {
    enum sort sort;
    bool whole_ms; /* a window whose period is rounded up, as a Redis counter's is */

    int64_t expires_at_us;
    int64_t count;
    struct {
        int64_t at_us, cost;
    } hits[MOST];
    size_t hit_count;
    /* A bucket lacks debt / period tokens at `as_of_us`, and gains rate / period a microsecond. */
    __int128 debt;
    int64_t as_of_us, rate;

    /* Unspent receipts, in the order of their takes. A lease is a receipt that is still good. */
    struct paid {
        int receipt;
        bool cancelled;
        int64_t cost, moment_us, good_until_us, settle_until_us;
        /* Of a booking that a bucket has to wait for while full: when it is full without it. */
        int64_t idle_from_us;
    } paid[MOST];
    size_t paid_count;
    int64_t receipts_until_us; /* how long a store may have some trace of them */
};

extern int64_t model_now_us;

static inline int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

enum sort sort_of(const ration_rule *rule);
int64_t capacity_of(const ration_rule *rule);

/* Forgets what has expired. It comes before any of the functions below. */
void state_age(struct state *state);
void state_clear(struct state *state);

int64_t state_used(const struct state *state, const ration_rule *rule, int64_t time_us);
int64_t state_reset_in(const struct state *state, const ration_rule *rule, int64_t time_us);
int64_t state_more_in(const struct state *state, const ration_rule *rule, int64_t time_us);
int64_t state_wait(const struct state *state, const ration_rule *rule, int64_t cost);

/* `receipt` is 0 for none. */
void state_charge(struct state *state, const ration_rule *rule, int64_t cost, int64_t moment_us,
                  int receipt);

bool state_give_back_cost(struct state *state, int64_t period_us, int64_t cost);
bool state_give_back(struct state *state, const ration_rule *rule, int receipt);
bool state_settle(struct state *state, const ration_rule *rule, int receipt, int64_t cost);
/* Spends the receipt and refunds nothing. False if there is none. */
bool state_drop(struct state *state, int receipt);
bool state_extend(struct state *state, const ration_rule *rule, int receipt);

#endif
