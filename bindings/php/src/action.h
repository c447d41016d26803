/* The way from a method to the library: terms become an action, which runs on a group. */
#ifndef PHP_RATION_ACTION_H
#define PHP_RATION_ACTION_H

#include "clock.h"

/* The parameters of Limits::take(), of which other methods have some. */
struct terms {
    zend_long cost;
    bool cost_is_null;
    double wait_s;
    bool wait_is_null;
    bool receipt;
    HashTable *costs; /* may be NULL */
    bool force;
    bool headers;
};

#define TERMS_COUNT 6
#define Z_PARAM_TERMS(terms)                                                                       \
    Z_PARAM_LONG((terms).cost)                                                                     \
    Z_PARAM_DOUBLE_OR_NULL((terms).wait_s, (terms).wait_is_null)                                   \
    Z_PARAM_BOOL((terms).receipt)                                                                  \
    Z_PARAM_ARRAY_HT((terms).costs)                                                                \
    Z_PARAM_BOOL((terms).force)                                                                    \
    Z_PARAM_BOOL((terms).headers)

#define DEFAULT_TERMS ((struct terms){.cost = 1, .wait_is_null = true})
#define NO_TERMS ((struct terms){.cost_is_null = true, .wait_is_null = true})

#define MAX_UNITS 32
typedef ration_cost cost_room[1 + MAX_UNITS];

/* The action then points into `room` and into the terms' array. */
void apply_terms(const struct terms *terms, ration_action *action, cost_room room);

/* A group of the handle's parts, for the caller to free; NULL once the method has thrown. */
ration_group *group_of_parts(const struct handle *handle);

/* Returns what the group's operation came to: a result, a block's seconds, or whether it was done.
 */
void return_outcome(zval *return_value, const struct handle *handle, ration_group *group,
                    ration_operation operation, const struct terms *terms);

/* Runs the action on a Hold's group, or else on one that lives for the call, and returns that. */
void return_action(zval *return_value, struct handle *handle, ration_action action,
                   const struct terms *terms);

/* The same for a take or a booking of Limits. */
void return_take(zval *return_value, struct handle *limits, ration_operation operation,
                 const struct terms *terms);

/* Gives a new Hold its group, takes from that, and returns the Hold's result. */
zval *hold_take(struct handle *hold, ration_group *group, const struct terms *terms,
                uint32_t flags);

#endif
