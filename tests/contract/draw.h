/* Random rules and requests for the differential test. */
#ifndef TESTS_DRAW_H
#define TESTS_DRAW_H

#include "contract/model.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ANY(array) (array)[draw_below(COUNT(array))]

#define KEY_COUNT 2
#define POLICY_COUNT 2
extern const char *const keys[KEY_COUNT];
extern const struct model_policy policies[POLICY_COUNT];

/* One request, in the model's form, and with what the library's needs besides. */
struct pair {
    struct model_request model;
    const ration_policy *policy; /* or one of its tiers */
    bool has_costs;              /* else every limit has the same cost */
    ration_receipt receipt;
    ration_result each[RATION_MAX_LIMITS];
};

/* Each round sticks to a few rules, so that operations meet. */
void draw_start_round(uint64_t round);
void draw_replace_a_rule(void);

int64_t draw_below(int64_t bound);
bool one_in(int64_t odds);

/* Under `policy`, or under plain rules if that is NULL. It has no receipt, and is not forced. */
struct pair draw_pair_under(const struct model_policy *policy);
struct pair draw_pair(void);

/* Makes it a take: that may be forced, and may get a receipt. */
void draw_take(struct pair *pair);
/* Requests that may pass together: each policy at most once, and up to two with plain rules. */
#define MOST_TOGETHER (POLICY_COUNT + 2)
void draw_together(struct pair *pairs, size_t count);
/* Gives them receipts, and one cost for each unit. Returns how many `costs` there are. */
#define UNIT_COUNT 3
size_t draw_group_take(struct pair *pairs, size_t count, ration_cost costs[UNIT_COUNT]);
/* Replaces what a take paid by figures to settle at. */
void draw_real_costs(struct pair *pair);

size_t lease_count(const struct pair *pair);

/* It points into `pair`. */
ration_request request_of(struct pair *pair);

#endif
