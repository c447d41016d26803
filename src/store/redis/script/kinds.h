/* The kinds of state that Redis keeps. Each is a row in kinds.c and a file in lua/modules/kinds/.
 */
#ifndef RATION_REDIS_KINDS_H
#define RATION_REDIS_KINDS_H

#include "store/store.h"

struct redis_kind {
    const char *module;
    const char *short_module; /* its arithmetic, if take_short.lua can serve it */
    /* A state's id is its lane above a byte for its tag. This is what the kind adds to the lane. */
    uint64_t id_bits;
    /* Completes a verdict from the two figures that follow the wait and the reset in a record.
     * False if they make no sense. */
    bool (*read_figures)(const ration_rule *rule, int64_t first, int64_t second,
                         struct verdict *verdict);
};

/* A window that is a plain key's only rule, and has a Redis key to itself. */
static inline bool is_counter(const struct call *call, const struct limit *limit)
{
    return limit->lane == 0 && call->scope->name == NULL && rule_kind(limit->rule) == KIND_WINDOW;
}

const struct redis_kind *redis_kind_of(const struct call *call, const struct limit *limit);

#endif
