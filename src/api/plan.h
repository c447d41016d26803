/* A caller's request, checked and put in the form that stores take. */
#ifndef RATION_PLAN_H
#define RATION_PLAN_H

#include "config/policy.h"
#include "rule/rule.h"

enum purpose { TO_TAKE, TO_PEEK, TO_GIVE_BACK, TO_CLEAR };

/* `call` points into the plan, so a plan is never copied. */
struct plan {
    struct call call;
    ration_on_failure on_failure;
    bool shadow;
    struct receipt receipt;
    struct limit limits[RATION_MAX_LIMITS];
};

static inline ration_status store_check(const ration_store *store, ration_error *error)
{
    return store != NULL ? RATION_OK : fail(error, RATION_INVALID, "the store is NULL");
}

/* A plan for a key by itself. The caller has checked the arguments; the rule may be NULL. */
void plan_key(struct plan *plan, const ration_store *store, const void *key, size_t key_len,
              const ration_rule *rule, int64_t cost);

/* For a take, the horizon is the request's wait if its limits can be booked, and 0 otherwise. */
ration_status plan_request(struct plan *plan, const ration_store *store,
                           const ration_request *request, enum purpose purpose,
                           ration_error *error);

#endif
