/* The seam between the public functions and the stores. Everything that crosses it is valid. */
#ifndef RATION_STORE_H
#define RATION_STORE_H

#include "algorithm/verdict.h"
#include "clock.h"
#include "ration.h"

/* Where keys live. Policies have a scope each, and plain rules share the one without a name. */
typedef struct scope {
    const char *name; /* NULL, or 1 to 64 of a-z 0-9 _ - . */
    uint64_t salt[2]; /* a digest of the name; zero without one */
} scope;

/* A scope, a key, the rule's kind and a lane name one state. */
typedef struct limit {
    const void *key;
    size_t key_len;
    const ration_rule *rule; /* NULL only in a give-back without a rule, and in a clear */
    /* 0 for a key's only rule. For several rules on a key, and in a policy: period_us * 8, plus the
     * rule's rank among those of its kind and period. Below 2^54. */
    uint64_t lane;
} limit;

/* What a receipt holds. All zeroes is the receipt for nothing. */
typedef struct ticket {
    uint64_t nonce;       /* random, and never 0; drawn before the store is called */
    int64_t issued_at_us; /* the store's time at the take */
} ticket;

/* One operation on limits that name different states. */
typedef struct call {
    const scope *scope;
    const limit *limits;
    size_t count;
    int64_t cost;       /* fits every rule, in a take or peek */
    int64_t horizon_us; /* how far ahead a take may book; 0 if any rule is a window */
    bool peek;
    ticket *ticket; /* NULL without a receipt. A take sets its time; a give-back reads it */
} call;

/* A take is accepted if no limit's wait is beyond the horizon. All limits are then charged at the
 * moment when the longest wait ends, and each verdict's use and reset are as of that moment. After
 * a refusal or a peek they are as they stand now. Each wait is always that limit's own. */
typedef struct answer {
    ration_status status; /* set by take_batch alone */
    verdict verdicts[RATION_MAX_LIMITS];
} answer;

/* The most calls that take_batch is given at once. */
#define STORE_BATCH 64

/* A method explains its failure in `error`, which is never NULL. The caller adds the store's name.
 */
typedef struct store_methods {
    ration_status (*take)(ration_store *store, const call *call, answer *answer,
                          ration_error *error);
    /* Explains the first call that fails. */
    void (*take_batch)(ration_store *store, const call *calls, size_t count, answer *answers,
                       ration_error *error);
    ration_status (*give_back)(ration_store *store, const call *call, bool *refunded,
                               ration_error *error);
    /* Forgets every state that each limit's key has in the call's scope. */
    ration_status (*clear)(ration_store *store, const call *call, ration_error *error);
    /* NULL where the store releases keys by itself. */
    ration_status (*purge)(ration_store *store, uint64_t *released, ration_error *error);
    /* Both NULL where the store cannot be read as a whole. */
    ration_status (*measure)(ration_store *store, ration_stats *stats, ration_error *error);
    ration_status (*verify)(ration_store *store, ration_error *error);
    void (*close)(ration_store *store);
} store_methods;

#define STORE_NAME_SIZE 200

/* The first member of each store's own struct. A store's opener zeroes it, and sets the methods and
 * the name; ration_open() sets the rest. */
struct ration_store {
    const store_methods *methods;
    clock_source clock;
    ration_on_failure on_failure;
    struct fallback *fallback;
    char name[STORE_NAME_SIZE]; /* escaped, and without credentials */
    /* Of the options that tell stores of one name apart, such as a key prefix. May stay zero. */
    uint64_t identity;
};

#endif
