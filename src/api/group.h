/* A group: the requests that pass together, and the state of what is being done with them. Every
 * operation on keys is one on a group, but for the takes that a store's fast path answers. */
#ifndef RATION_GROUP_H
#define RATION_GROUP_H

#include "config/policy.h"
#include "rule/rule.h"

#include <sys/queue.h>

/* Where a member is counted: under its own key, under one of its ever wider networks if a full
 * store has no room for that, or in the fallback store. */
#define NETWORK_ROUTES 4
enum member_route { ROUTE_OWN = 0, ROUTE_FALLBACK = NETWORK_ROUTES + 1 };

/* A set of a member's limits, with a bit for each. */
typedef unsigned limit_set;

/* One request. `call` points into it, so it is never copied. */
struct member {
    ration_member view;
    struct call call;
    ration_on_failure on_failure;
    bool has_client;
    ration_address client;
    bool may_be_overridden;
    const ration_policy *own_policy; /* while an override stands in for it; else NULL */
    ration_tier_source own_source;
    bool has_counted;    /* its response */
    bool sees_response;  /* it is an HTTP request's, and its policy has `refund` or `count` */
    ration_result *each; /* may be NULL */

    /* The last take. */
    bool wants_receipt;
    int64_t wait_us;
    struct receipt receipt;
    bool is_freed;    /* its leases were given up on purpose */
    bool knows_route; /* so its receipt need not be looked for on the others */
    enum member_route receipt_route;

    /* The operation under way. */
    bool is_open; /* it has yet to be answered */
    enum verb verb;
    limit_set wanted;
    enum member_route route;
    ration_status cause; /* the first failure, whether or not a failure policy answered it */
    bool has_failed;     /* and none did */
    bool was_charged;    /* apart from the others, so it may have to be undone */
    int64_t held_off_us; /* by a block that its key does not have: a network's, or a recalled one */
    struct {
        ration_status status;
        bool done;
        int64_t blocked_us;
    } reply; /* to anything but a take */

    /* The rest is written before it is read, and is not zeroed. */
    struct limit limits[RATION_MAX_LIMITS];
    struct answer answer;
    /* What the last take paid, and what RATION_CHARGE has counted: RATION_UNCHANGED at first. */
    int64_t paid[RATION_MAX_LIMITS];
    int64_t spent[RATION_MAX_LIMITS];
    int64_t to_be_spent[RATION_MAX_LIMITS];
    /* What a job's call points to, where that differs from `call`. */
    limit_set asked;
    struct limit asked_limits[RATION_MAX_LIMITS];
    struct scope fallback_scope;
    char network[RATION_TEXT_SIZE + 8];
};

struct group;

/* An operation is a series of steps. A step names the next, and may ask the store for jobs, which
 * are answered before that one runs. A step that asks may be repeated, so it changes nothing that
 * a second run would not set again. */
typedef void step(struct group *group);

struct named_cost {
    char unit[RATION_UNIT_SIZE]; /* in lower case; "" for the rules that have none */
    int64_t cost;
    size_t member; /* as in `cost_members` */
};
#define MAX_NAMED_COSTS 64

struct group {
    ration_group view;
    ration_store *store;
    struct member *members;
    size_t count;
    bool is_allocated;
    bool is_http;
    bool is_ready; /* nothing has been done with it, and it has the terms of a plain take */
    bool has_taken;
    bool is_holding; /* its last take had RATION_HOLD, and leases that it has yet to free */
    bool has_receipt;
    char *receipt_text;
    bool is_lost;      /* an extension found a lease gone */
    struct hold *hold; /* that extends its leases, or NULL */

    /* The action. */
    ration_operation operation;
    uint32_t flags;
    int64_t duration_us;
    int http_status;
    size_t cost_count;
    bool has_terms; /* its members were given theirs one by one */
    step *resumes;  /* in place of the operation's first step, for a take in steps */

    /* engine.c */
    step *next;
    step *current;
    step *last; /* if set, it runs once there is no other and no sleep */
    bool at_once;
    bool is_busy;           /* it stopped where it would have had to wait */
    bool has_changed;       /* something in a store, so that starting again would repeat it */
    ration_status given_up; /* if set, the store is not asked, and counts as having failed so */
    bool has_answers;       /* to some of the jobs of the current step */
    bool is_answered;       /* its first job was run as a direct take, which did not stand */
    size_t job_count;
    size_t call_count;
    struct job *jobs; /* these four have room for one of each member */
    struct call *calls;
    struct answer *answers;
    struct member **askers;

    /* take.c and amend.c */
    step *then; /* after the attempt or the amendment */
    bool may_book;
    bool is_looking;
    bool has_looked;
    bool is_split;
    size_t round;

    /* wait.c and line.c */
    struct progress {
        bool has_begun;
        bool is_booked;
        uint8_t booked; /* the member */
        enum member_route route;
        struct receipt booking;
        int64_t began_at_us;
        int64_t slept_us; /* with the sleep that was last asked for */
    } progress;
    bool uses_line;
    int64_t booked_for_us;
    const struct member *waiting; /* for whose limit it found a line */
    int64_t least_wait_us;        /* there */
    struct line *line;
    TAILQ_ENTRY(group) in_line;
    int64_t cost_in_line;
    unsigned line_generation;
    void (*wake)(struct group *group); /* ends its sleep; called with the lobby's lock */
    _Atomic uint32_t is_woken;

    /* crew.c */
    void (*deliver)(struct group *group); /* called with the lobby's lock */
    void *owner;
    TAILQ_ENTRY(group) in_queue;
    TAILQ_ENTRY(group) in_crew;
    enum { CREW_NONE, CREW_READY, CREW_RUNNING, CREW_ASLEEP } in_state;
    size_t timer;
    int64_t due_at_us;
    int64_t busy_since_us;
    int64_t cancel_at_us; /* if set, a sleep that would end later is cut short */

    /* Last, since they need no zeroing. */
    struct named_cost costs[MAX_NAMED_COSTS];
    ration_error job_error;
};

TAILQ_HEAD(group_list, group);

#define for_each_member(member, group)                                                             \
    for (struct member *member = (group)->members; (member) < (group)->members + (group)->count;   \
         (member)++)

static inline limit_set all_limits(const struct member *member)
{
    return (1U << member->call.count) - 1;
}

static inline bool is_lease(const struct limit *limit)
{
    return limit->rule != NULL && rule_kind(limit->rule) == KIND_LEASE;
}

static inline limit_set leases_of(const struct member *member)
{
    limit_set leases = 0;
    for (size_t i = 0; i < member->call.count; i++)
        leases |= (limit_set)is_lease(&member->limits[i]) << i;
    return leases;
}

/* Nothing of its last take is left to refund or to use up. */
static inline void forget_payment(struct member *member)
{
    for (size_t i = 0; i < RATION_MAX_LIMITS; i++) {
        member->paid[i] = 0;
        member->spent[i] = RATION_UNCHANGED;
    }
}

static inline bool same_key(const struct limit *a, const struct limit *b)
{
    return a->key_len == b->key_len && (a->key == b->key || !memcmp(a->key, b->key, a->key_len));
}

static inline bool has_one_key(const struct member *member)
{
    for (size_t i = 1; i < member->call.count; i++)
        if (!same_key(&member->limits[i], member->limits))
            return false;
    return true;
}

static inline bool is_shadow(const struct member *member)
{
    return member->view.policy != NULL && member->view.policy->shadow;
}

static inline bool is_denied(const struct member *member)
{
    return member->view.policy != NULL && member->view.policy->denies && !member->call.force;
}

/* Its policy counts responses, so a take only looks whether there is room for one. */
static inline bool only_looks(const struct member *member)
{
    return member->view.policy != NULL && member->sees_response && member->view.policy->counts;
}

/* Whether the operation charges the member, and whether a refusal is an offence. */
static inline void member_set_stance(struct member *member, ration_operation operation)
{
    const ration_policy *policy = member->view.policy;
    struct call *call = &member->call;
    bool judges = operation <= RATION_PEEK && !call->force;
    bool penalizes = policy != NULL && policy->penalty.step_count > 0 && !policy->shadow &&
                     operation != RATION_PEEK && !call->force;
    call->peek = judges && (operation == RATION_PEEK || only_looks(member));
    call->penalty = penalizes ? &policy->penalty : NULL;
}

HOT ration_status store_check(const ration_store *store, ration_error *error)
{
    return store != NULL ? RATION_OK : fail(error, RATION_INVALID, "the store is NULL");
}

#endif
