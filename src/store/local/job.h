/* A job whose shards are locked, and what each verb does with one. */
#ifndef RATION_JOB_H
#define RATION_JOB_H

#include "store/local/kinds/kinds.h"

#define MAX_JOB_LIMITS (RATION_MAX_REQUESTS * RATION_MAX_LIMITS)

struct held_key {
    struct key_hash hash;
    struct locked_shard *locked; /* keys of one shard share it */
};

struct held_call {
    const struct call *call;
    struct answer *answer;
    const struct held_key *keys; /* the call's own key alone; or else each limit's */
    size_t key_count;
    const struct held_key *former_key; /* NULL unless the call has one, and the file may */
    bool keeps_receipt;                /* some state has, after a charge */
};

struct held_job {
    const struct job *job;
    struct operation operation;
    bool has_failed_call;
    size_t count, key_count, locked_count;
    struct held_call calls[RATION_MAX_REQUESTS];
    struct held_key keys[MAX_JOB_LIMITS];           /* the same one may come twice */
    struct locked_shard all_locked[MAX_JOB_LIMITS]; /* all at the same time */
};

static inline const struct held_key *held_key_of(const struct held_call *held, size_t index)
{
    return &held->keys[held->call->key != NULL ? 0 : index];
}

HOT struct state held_state(const struct held_call *held, size_t index)
{
    const struct held_key *key = held_key_of(held, index);
    return state_find(key->locked, key->hash, &held->call->limits[index]);
}

/* Notes a failure that is one call's alone. Only the job's first is explained. */
static inline void held_call_fail(struct held_job *job, const struct held_call *held,
                                  ration_status status)
{
    if (held->answer->status == RATION_OK)
        held->answer->status = status;
    job->has_failed_call = true;
    job->operation.error = NULL;
}

/* What these return is the status of every call. */
typedef ration_status held_verb(struct held_job *job);
held_verb table_take, table_give_back, table_extend_or_finish, table_settle, table_clear,
    table_block, table_unblock;

/* ---- Charging takes that have been judged and accepted: charge.c ----------------------------- */

/* One limit of one call. */
struct item {
    struct held_call *held;
    struct state state;
    uint8_t index;      /* of the limit in its call */
    uint8_t slots_due;  /* that it has been granted */
    bool lists_receipt; /* in a list beside the state; false again if that has no room */
};

/* Charges every item, or none: then the calls that lack room have failed. The answers hold their
 * verdicts, and get the figures after the charge. */
ration_status charge_all(struct held_job *job, struct item *items, size_t count);

/* ---- Blocking a call's key, which may move slots: blocks.c ----------------------------------- */

/* Counts an offence, imposes its step of the call's penalty, and answers how long that lasts. */
ration_status block_penalize(const struct held_call *held);

/* RATION_FULL only if room can be made for it. An operator's short text does not give way. */
ration_status block_keep_text(const struct held_call *held, bool by_operator, int64_t left_us);

/* ---- States from formats 1 and 2: former.c --------------------------------------------------- */

HOT bool may_have_formers(const struct locked_shard *locked)
{
    return UNLIKELY(locked->shard->former_until_us > locked->now_us);
}

bool key_has_formers(struct locked_shard locked, uint64_t hash);

/* Comes before the verb. A peek leaves a state without a period to the rule that takes from it. */
ration_status formers_adopt(const struct held_call *held);

/* Adds those states to a peek's verdicts. */
ration_status formers_peek(const struct held_call *held);

static inline struct state_id former_id(struct state_id id)
{
    return (struct state_id){{id.word[0], (id.word[1] & ~ID_EXTENDED) | ID_FORMER}};
}

/* Has the slots from format 1 that turn out to be this scope's expire. It needs no lock. */
ration_status formers_note_cleared(struct table *table, uint32_t tag, ration_error *error);

#endif
