/* The seam between the public functions and the stores. Everything that crosses it is valid. */
#ifndef RATION_STORE_H
#define RATION_STORE_H

#include "algorithm/verdict.h"
#include "base/error.h"
#include "os/clock.h"
#include "os/presence.h"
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
    uint64_t lane;           /* tells a key's states of one kind apart; rule/lanes.h says how */
    /* 0 to rule_max_count(). In a take or a peek it fits the rule, unless the call is forced. */
    int64_t cost;
};

/* What a ration_receipt holds. All zeroes is the receipt for nothing. */
struct receipt {
    uint64_t nonce;       /* random, and odd; drawn before the store is called */
    int64_t issued_at_us; /* the store's time at the take */
};

/* How long a take under a rule with a unit can still be settled, even if it no longer counts. */
#define SETTLE_TIME_US RATION_HOUR

#define PENALTY_MAX_STEPS 16

/* The nth offence blocks a key for the nth step, or the last. Offences are forgotten `memory_us`
 * after the key's block ends, whether a penalty or an operator made that block. */
struct penalty {
    int64_t steps_us[PENALTY_MAX_STEPS];
    size_t step_count;
    int64_t memory_us;
};

/* One operation on limits that name different states. */
struct call {
    const struct scope *scope;
    const struct limit *limits;
    size_t count; /* 0 only for a policy's tier without limits */
    /* In a named scope, the key of all the limits; in any scope, the key to block or unblock.
     * Otherwise NULL, and a block of any limit's key holds for the call. */
    const void *key;
    size_t key_len;
    /* If `key` is a digest and its plain text is known: that text, under which formats 1 and 2 kept
     * its states and its block. The store moves what it finds there, and never stores the text. */
    const void *former_key;
    size_t former_key_len;
    const struct penalty *penalty; /* NULL if a refusal is no offence */

    int64_t patience_us; /* how much longer the caller is willing to wait */
    int64_t horizon_us;  /* how far ahead a take may book: its patience, or 0 */
    bool peek;    /* it has its say, and is not charged. It changes nothing without a penalty */
    bool force;   /* charge now, whatever the limits and the block say; every wait is then 0 */
    bool at_once; /* RATION_BUSY, with nothing changed, rather than wait for a lock or a server */
    /* 1 to 4 if the key stands in for the newcomers of an ever wider network. Some room is kept for
     * each of those from the one before. */
    uint8_t sharing;
    bool needs_receipt; /* it lacks room rather than go without one */
    /* NULL without a receipt. A take sets its time, or zeroes it if no state had room to keep it.
     * The other operations read it. */
    struct receipt *receipt;
};

/* Whether waiting could not get the call past a limit with this wait. A lease may be released at
 * any time, so it is worth waiting for as long as there is patience. */
static inline bool wait_is_hopeless(const struct call *call, const ration_rule *rule,
                                    int64_t wait_us)
{
    return wait_us > call->patience_us && (rule_kind(rule) != KIND_LEASE || call->patience_us == 0);
}

/* A take is accepted if its key is not blocked and no limit's wait is beyond the horizon. All
 * limits are then charged at the moment when the longest wait ends, and each verdict's figures are
 * as of that moment. After a refusal or a peek they are as they stand now. Each wait is always
 * that limit's own.
 *
 * A refused take is an offence if it has a penalty, its key is not blocked, and the wait of one of
 * its own limits is hopeless. The store then blocks the key, in the same atomic step. */
struct answer {
    /* If the store itself fails, every call of the job has that status. If only some keys do, as
     * for want of room, only their calls have. None is charged then, and the others have their
     * verdicts as a peek would give them. */
    ration_status status;
    bool must_refuse; /* with a failure: a live key's, which no failure policy may let through */
    uint8_t roomless; /* with RATION_FULL: a bit for each limit whose key found no room */
    bool degraded;    /* without a failure: it is refused only because room was short; no offence */
    bool done;        /* of anything but a take: see enum verb */
    bool penalized;   /* this call began the block */
    int64_t blocked_us; /* until the key's block ends; 0 if it has none, or the call is forced */
    struct verdict verdicts[RATION_MAX_LIMITS];
};

HOT int64_t answer_wait_us(const struct call *call, const struct answer *answer)
{
    int64_t wait_us = 0;
    for (size_t i = 0; i < call->count; i++)
        wait_us = most(wait_us, answer->verdicts[i].wait_us);
    return wait_us;
}

HOT bool answer_accepts(const struct call *call, const struct answer *answer)
{
    return answer->blocked_us == 0 && answer_wait_us(call, answer) <= call->horizon_us;
}

static inline bool answer_is_hopeless(const struct call *call, const struct answer *answer)
{
    for (size_t i = 0; i < call->count; i++)
        if (wait_is_hopeless(call, call->limits[i].rule, answer->verdicts[i].wait_us))
            return true;
    return false;
}

enum verb {
    VERB_TAKE,      /* or peek. Either all calls but the peeks are charged, or none is */
    VERB_GIVE_BACK, /* done if anything was lowered or freed. By cost, it leaves leases alone */
    VERB_RELEASE,   /* the call has leases alone. Done if any was freed */
    VERB_EXTEND,    /* the same. Each that is held now ends a period from now, unless it would end
                     * later anyway. Done if all were held */
    VERB_SETTLE,    /* no leases; each cost is the real one. Done if any had the receipt unspent */
    VERB_FINISH,    /* frees the receipt's leases, and the room of the receipt under every other
                     * limit, and refunds nothing. Done if all its leases were held */
    VERB_CLEAR,     /* forgets all that each limit's key has in the scope. Done if any was live.
                     * Limits have their rules if the caller named any */
    VERB_BLOCK,     /* the call has a key and no limits. Sets `blocked_us`. With a penalty, offences
                     * are remembered for its memory after the new block; this is none itself */
    VERB_UNBLOCK    /* the same call. Forgets the offences too. Done if the key was blocked */
};

/* One atomic step. Only a take has several calls, up to RATION_MAX_REQUESTS: then none has a
 * horizon, no two name the same state, and they have passed `are_together`. */
struct job {
    enum verb verb;
    const struct call *calls;
    size_t count;
    int64_t duration_us;    /* of a block */
    struct answer *answers; /* one for each call; zeroed up to the verdicts */
    ration_error *error;    /* explains the first call that fails; otherwise left alone */
};

/* What an operator has ordered for every process: a network's block, or a key's tier. A store keeps
 * them as a list of names and values, each until a time, and looks into neither. */
#define ORDER_MAX_NAME 255
#define ORDER_MAX_VALUE 64
#define MAX_ORDERS 200000 /* that are live; one more is RATION_INVALID */

struct order {
    const char *name;
    size_t name_len;
    const char *value;
    size_t value_len;
    int64_t ends_in_us;
};

typedef void order_visitor(void *context, const struct order *order);

/* A give-back without a rule lowers each of the key's windows and logs that has no unit and no
 * calendar. If it lowers none, and there is a bucket, it is RATION_INVALID with this message. */
#define BUCKET_NEEDS_RULE "the key has a bucket, and giving back to a bucket needs its rule"

/* The most jobs that a store is given at once. */
#define STORE_BATCH 64

/* A take of one key, for which no room has to be made. Its key is valid. The store checks its plain
 * rule and its costs, and leaves it to the general path if they are not. */
struct fast_take {
    const void *key;
    size_t key_len;
    const struct scope *scope; /* NULL for a lone plain rule */
    const ration_rule *rules;
    int64_t cost;
    ration_result *each; /* may be NULL */
    /* The rest is only read with a scope. */
    const uint64_t *lanes;
    const int64_t *costs;    /* NULL if `cost` is for all */
    struct receipt *receipt; /* NULL unless its only rule is a lease. The store sets its time */
    uint32_t count;        /* narrow, since gcc would zero a larger struct with a slow `rep stos` */
    bool waits, penalizes; /* and so a refusal is not the end of it */
};

/* A method explains its failure in `error`, which is never NULL, and the caller adds the store's
 * name. What a method writes to has been zeroed, except for answers. */
#define ORDERS_ARE_FORBIDDEN "the Redis user may not read their key; grant ~PREFIXorders~ration~*"

struct store_methods {
    /* Up to STORE_BATCH independent jobs, pipelined where that helps. Those on one key keep their
     * order. After one job's timeout the others do not wait again. */
    void (*run)(ration_store *store, const struct job *jobs, size_t count);

    /* The fast path; all three NULL unless the store is local. The first two are false, with
     * nothing changed, if the take needs `run`. The first is the second for a plain rule, with its
     * take in registers. The third does up to STORE_BATCH until one needs `run`, and returns how
     * many. */
    bool (*take_key)(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                     int64_t cost, ration_result *result);
    bool (*take_fast)(ration_store *store, const struct fast_take *take, ration_result *result);
    size_t (*take_fast_batch)(ration_store *store, const struct fast_take *takes, size_t count,
                              ration_result *results);

    /* Replaces the order of that name, or removes it if `ends_in_us` is 0. `*ended_in_us` gets what
     * was left of the one before, or 0. With `keep_longer`, one that ends later stays as it is. */
    ration_status (*write_order)(ration_store *store, const struct order *order, bool keep_longer,
                                 int64_t *ended_in_us, ration_error *error);
    /* Visits every live order and updates `*version`, unless that is the list's version already.
     * A list that was never written has version 0, and no other version comes twice.
     * RATION_INVALID if the user may not read it. */
    ration_status (*read_orders)(ration_store *store, uint64_t *version, order_visitor *visit,
                                 void *context, ration_error *error);
    /* Called at most once, just after opening: from now on the handle shares no state, block or
     * order with those of another namespace. `name` is valid as a policy's. */
    ration_status (*enter_namespace)(ration_store *store, const char *name, ration_error *error);

    /* Whether one take can have all these calls. NULL if it always can. */
    bool (*are_together)(ration_store *store, const struct call *calls, size_t count);

    /* `scope` is NULL for every policy. */
    ration_status (*list_blocks)(ration_store *store, const struct scope *scope,
                                 ration_block_visitor *visit, void *context, ration_error *error);
    /* The same for the keys of a named scope that may be from format 2, as far as their text is
     * kept: on Redis all, and in a file those that are blocked. */
    ration_status (*list_former_keys)(ration_store *store, const struct scope *scope,
                                      ration_block_visitor *visit, void *context,
                                      ration_error *error);

    /* Both are for named scopes, and count distinct keys that have any live state. */
    ration_status (*count_keys)(ration_store *store, const struct scope *const *scopes,
                                size_t count, uint64_t *live_keys, ration_error *error);
    ration_status (*clear_scope)(ration_store *store, const struct scope *scope, uint64_t *cleared,
                                 ration_error *error);
    /* NULL where the store releases keys by itself. */
    ration_status (*purge)(ration_store *store, uint64_t *released, ration_error *error);
    /* All three NULL unless the store is local. */
    ration_status (*measure)(ration_store *store, ration_stats *stats, ration_error *error);
    ration_status (*verify)(ration_store *store, ration_error *error);
    ration_status (*resize)(ration_store *store, uint64_t keys, uint64_t log_space,
                            ration_error *error);
    void (*close)(ration_store *store);
};

#define STORE_NAME_SIZE 200

/* The first member of each store's own struct. A store's opener zeroes it, and sets the methods and
 * the name; ration_open() sets the rest. */
struct ration_store {
    const struct store_methods *methods;
    struct clock_source clock;
    ration_on_failure on_failure;
    uint32_t open_flags; /* which hold for its fallback too */
    char *fallback_url;
    ration_store *_Atomic fallback; /* opened when it is first needed */
    uint64_t fallback_salt[2];      /* a digest of its name and identity */
    char name[STORE_NAME_SIZE];     /* escaped, and without credentials */
    /* Of the options that tell stores of one name apart, such as a key prefix. May stay zero. */
    uint64_t identity;
    /* Of a local store: the version of its orders, where it can be read without a lock. */
    const _Atomic uint64_t *orders_version;
    int64_t timeout_us; /* how long it waits for a lock or a server */
    bool is_borrowed;   /* it calls the program's own code to reach its server */
    ration_store_info info;
    struct lobby *_Atomic lobby;   /* api/lobby.h */
    struct orders *_Atomic orders; /* api/orders.h */
    _Atomic uint64_t orders_empty_version;
    _Atomic int64_t crowded_until_us; /* while an address may be counted under its network */
    /* Nonzero for a default store that a reboot erases: no rule or block may last longer. */
    int64_t longest_us;
    uint64_t user_id; /* as in ration_options; it holds for the fallback too */
    struct presence default_presence, policy_presence; /* see default_store.h and policy_users.h */
};

static inline bool store_is_local(const ration_store *store)
{
    return store->methods->measure != NULL;
}

/* Puts the store's name before the message of a failure, and passes the status on. */
static inline ration_status store_blame(const ration_store *store, ration_status status,
                                        ration_error *error)
{
    if (is_store_failure(status))
        error_name(error, store->name);
    return status;
}

#endif
