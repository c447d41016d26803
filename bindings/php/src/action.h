/* From a method's arguments to an action, and running that on a group. Whatever returns false here
 * has thrown. */
#ifndef PHP_RATION_ACTION_H
#define PHP_RATION_ACTION_H

#include "handle.h"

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
bool apply_terms(const struct terms *terms, ration_action *action, cost_room room);

/* A take that waits sleeps here and not in the library, so that PHP code can run meanwhile: the
 * clock's sleep(), or a signal handler. If that throws or exits, its turn is given back. */
bool run_action(struct handle *limiter, ration_group *group, ration_action action);

/* The same, with terms. */
bool run_terms(struct handle *limiter, ration_group *group, ration_action action,
               const struct terms *terms);

#endif
