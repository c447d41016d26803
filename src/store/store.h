/* The seam between the public functions and the stores. Everything that crosses it is valid. */
#ifndef RATION_STORE_H
#define RATION_STORE_H

#include "algorithm/verdict.h"
#include "clock.h"
#include "ration.h"

/* Where keys live. Policies have a scope each, and plain rules share the one without a name. */
struct scope {
    const char *name; /* NULL, or 1 to 64 of a-z 0-9 _ - . */
    uint64_t salt[2]; /* a digest of the name; zero without one */
};

/* A scope, a key, the rule's kind and a lane name one state. */
struct limit {
    const void *key;
    size_t key_len;
    const ration_rule *rule; /* NULL only in a give-back without a rule, and in a clear */
    /* 0 for a key's only rule. For several rules on a key, and in a policy: period_us * 8, plus the
     * rule's rank among those of its kind and period. Below 2^54. */
    uint64_t lane;
};

/* What a receipt holds. All zeroes is the receipt for nothing. */
struct ticket {
    uint64_t nonce;       /* random, and never 0; drawn before the store is called */
    int64_t issued_at_us; /* the store's time at the take */
};

/* One operation on limits that name different states. */
struct call {
    const struct scope *scope;
    const struct limit *limits;
    size_t count;
    int64_t cost;       /* fits every rule, in a take or peek */
    int64_t horizon_us; /* how far ahead a take may book; 0 if any rule is a window */
    bool peek;
    struct ticket *ticket; /* NULL without a receipt. A take sets its time; a give-back reads it */
};

/* A take is accepted if no limit's wait is beyond the horizon. All limits are then charged at the
 * moment when the longest wait ends, and each verdict's use and reset are as of that moment. After
 * a refusal or a peek they are as they stand now. Each wait is always that limit's own. */
struct answer {
    ration_status status; /* set by take_batch alone */
    struct verdict verdicts[RATION_MAX_LIMITS];
};

/* A give-back without a rule lowers the window and the log in lane 0. If it lowers neither, and
 * there is a bucket, it is RATION_INVALID with this message. */
#define BUCKET_NEEDS_RULE "the key has a bucket, and giving back to a bucket needs its rule"

/* The most calls that take_batch is given at once. */
#define STORE_BATCH 64

/* A method explains its failure in `error`, which is never NULL. The caller adds the store's name.
 */
struct store_methods {
    ration_status (*take)(ration_store *store, const struct call *call, struct answer *answer,
                          ration_error *error);
    /* May be NULL. A short cut for a take of one plain limit, with no wait and no receipt. False
     * means that nothing happened, and that `take` has to do it. */
    bool (*try_take)(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                     int64_t cost, struct verdict *verdict);
    /* Explains the first call that fails. */
    void (*take_batch)(ration_store *store, const struct call *calls, size_t count,
                       struct answer *answers, ration_error *error);
    ration_status (*give_back)(ration_store *store, const struct call *call, bool *refunded,
                               ration_error *error);
    /* Forgets every state that each limit's key has in the call's scope. */
    ration_status (*clear)(ration_store *store, const struct call *call, ration_error *error);
    /* NULL where the store releases keys by itself. */
    ration_status (*purge)(ration_store *store, uint64_t *released, ration_error *error);
    /* Both NULL where the store cannot be read as a whole. */
    ration_status (*measure)(ration_store *store, ration_stats *stats, ration_error *error);
    ration_status (*verify)(ration_store *store, ration_error *error);
    void (*close)(ration_store *store);
};

#define STORE_NAME_SIZE 200

/* The first member of each store's own struct. A store's opener zeroes it, and sets the methods and
 * the name; ration_open() sets the rest. */
struct ration_store {
    const struct store_methods *methods;
    struct clock_source clock;
    ration_on_failure on_failure;
    char *fallback_url;
    ration_store *_Atomic fallback; /* opened when it is first needed */
    char name[STORE_NAME_SIZE];     /* escaped, and without credentials */
    /* Of the options that tell stores of one name apart, such as a key prefix. May stay zero. */
    uint64_t identity;
};

#endif
