/* A caller's request, checked and put in the form that stores take. Inline where every take passes
 * through. */
#ifndef RATION_PLAN_H
#define RATION_PLAN_H

#include "config/policy.h"
#include "rule/rule.h"

/* `call` points into the plan, so a plan is never copied. */
struct plan {
    struct call call;
    const ration_request *request;
    ration_on_failure on_failure;
    bool shadow;
    bool denied;
    struct receipt receipt;
    struct limit limits[RATION_MAX_LIMITS];
};

HOT ration_status store_check(const ration_store *store, ration_error *error)
{
    return store != NULL ? RATION_OK : fail(error, RATION_INVALID, "the store is NULL");
}

/* Plans the request's keys and rules, with no cost, wait or receipt. */
ration_status plan_limits(struct plan *plan, const ration_store *store,
                          const ration_request *request, ration_error *error);

/* Plans a key by itself, with one limit that has no rule. `policy` may be NULL. */
ration_status plan_key(struct plan *plan, const ration_store *store, const ration_policy *policy,
                       const void *key, size_t key_len, ration_error *error);

/* After plan_limits(): gives each limit its cost, which is at least `least_requests` or, under a
 * rule with a unit, `least_units`. */
ration_status plan_costs(struct plan *plan, int64_t least_requests, int64_t least_units,
                         ration_error *error);

ration_status plan_peek(struct plan *plan, const ration_store *store, const ration_request *request,
                        ration_error *error);

/* The take has waited `waited_us` already. Its horizon is what is left of the request's wait if its
 * limits can be booked, and 0 otherwise. */
ration_status plan_take(struct plan *plan, const ration_store *store, const ration_request *request,
                        int64_t waited_us, ration_error *error);

/* Makes the take ask for a receipt, whether or not its request does. */
ration_status plan_receipt(struct plan *plan, ration_error *error);

/* The arguments of ration_take() and its kin, as a request. It points into itself. */
struct lone_request {
    ration_request request;
    ration_limit limit;
};

ration_status lone_request_make(struct lone_request *lone, const void *key, size_t key_len,
                                const ration_rule *rule, int64_t cost, ration_error *error);

static inline bool same_key(const struct limit *a, const struct limit *b)
{
    return a->key_len == b->key_len && (a->key == b->key || !memcmp(a->key, b->key, a->key_len));
}

#endif
