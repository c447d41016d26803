/* From jobs to the evals that run them. Each function returns an eval for eval_free(), or NULL if
 * there is no memory. */
#ifndef RATION_REQUEST_H
#define RATION_REQUEST_H

#include "rule/lanes.h"
#include "store/redis/script/names.h"
#include "store/redis/script/scripts.h"

/* One more verb, for walks. The call has a key. Done if that is live; sets `blocked_us`. */
#define VERB_INSPECT ((enum verb)(VERB_UNBLOCK + 1))

/* Whether the limit's state is the number under its key's bare name. */
static inline bool is_counter(const struct call *call, const struct limit *limit)
{
    return limit->rule != NULL && limit->lane == COUNTER_LANE && call->scope->name == NULL;
}

/* Whether formats 1 and 2 may have left the limit's count under its key's bare name. */
bool may_have_former_count(struct prefix prefix, const struct call *call,
                           const struct limit *limit);

/* What lies under the second name of a limit, read beforehand by an eval of its own: a window's
 * former count, or for a counter, a count of 1 if its key has a hash. */
struct second_name {
    int64_t count, closes_at_us;
};

/* A job, or a part of one, as it is to be sent. A clear has a key, and in the plain scope one
 * limit: a counter if the bare name is to be deleted, and otherwise one without a rule. */
struct step {
    enum verb verb;
    const struct call *calls;
    size_t count;
    int64_t duration_us;
    int64_t unix_us;       /* about what the server's clock says */
    bool is_full;          /* the server is out of memory, so only keys that it holds are written */
    bool as_peek;          /* the server takes no writes */
    bool by_bare_name;     /* a proxy is to send it where the key's counter is */
    uint32_t asking_calls; /* a bit for each call whose former key may still hold something */
    bool asks_for_counts;  /* it leaves former counts unnamed, and asks if it needs one */
    const struct second_name *second_names; /* NULL, or RATION_MAX_LIMITS for each call */
};

/* The server runs them in order. */
struct eval *request_steps(struct prefix prefix, const struct step *const *steps, size_t count);

/* The first Redis key that an eval for a limit names, by which a proxy would choose its server. */
struct home {
    const struct scope *scope; /* NULL for the key's bare name */
    struct key key;
};

/* These two ask which server they reach: by a probe's name, or by that of `home`. The second also
 * names `beside`, which a Cluster refuses unless the two share a slot. */
struct eval *request_probe(struct prefix prefix, uint64_t number);
struct eval *request_identity(struct prefix prefix, struct home home, struct home beside);

/* A command of scripts/move.lua. */
struct eval *request_move(struct prefix prefix, struct home home, const char *command,
                          const char *text);
/* The arguments of scripts/orders.lua, which end in NULL. */
struct eval *request_orders(struct prefix prefix, const char *const *words);

#define CURSOR_SIZE sizeof "18446744073709551615"

/* One page of the names of a scope's hashes, or of every policy's if that is NULL. */
struct eval *request_scan(struct prefix prefix, const struct scope *scope, const char *cursor,
                          bool in_script);

#endif
