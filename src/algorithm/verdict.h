/* What the algorithms share. They are pure: no locks, no clock, no memory of their own. */
#ifndef RATION_VERDICT_H
#define RATION_VERDICT_H

#include "hot.h"
#include "ration.h"

/* What one limit says to a take. */
struct verdict {
    int64_t wait_us; /* until the take fits; 0 if it fits now */
    int64_t used;
    int64_t reset_in_us;
};

/* Rules of one kind share a key's state. The numbers are part of the store file's format. */
enum kind { KIND_WINDOW = 1, KIND_LOG = 2, KIND_BUCKET = 3 };

static inline enum kind rule_kind(const ration_rule *rule)
{
    return rule->algorithm == RATION_SLIDING  ? KIND_LOG
           : rule->algorithm == RATION_BUCKET ? KIND_BUCKET
                                              : KIND_WINDOW;
}

/* The most that can pass at once. */
static inline int64_t rule_capacity(const ration_rule *rule)
{
    return rule->burst != 0 ? rule->burst : rule->limit;
}

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
