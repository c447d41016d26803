/* What a limit says. This folder has what the local stores and Redis both work out: pure functions,
 * with no locks, no clock and no memory of their own. */
#ifndef RATION_VERDICT_H
#define RATION_VERDICT_H

#include "rule/algorithms.h"

/* What one limit says to a take. */
struct verdict {
    int64_t wait_us; /* until the take fits; 0 if it fits now */
    int64_t used;
    int64_t reset_in_us; /* until `used` is 0 */
    int64_t more_in_us;  /* until `used` next falls; 0 if nothing is used */
};

/* What a limit says when it has to refuse without knowing for how long. */
static inline struct verdict verdict_of_refusal(const ration_rule *rule)
{
    return (struct verdict){RATION_SECOND, rule_capacity(rule), RATION_SECOND, RATION_SECOND};
}

#endif
