/* An open Redis store, and what the files of this folder do for each other. Calls become evals, and
 * a link carries those to the servers. */
#ifndef RATION_REDIS_HANDLE_H
#define RATION_REDIS_HANDLE_H

#include "store/redis/link/link.h"
#include "store/redis/script/task.h"

/* What a survey finds behind a link. */
enum servers {
    SERVERS_UNKNOWN, /* there was none, or the user may not touch the keys that it needs */
    SERVERS_ONE,     /* or one for each Cluster slot */
    SERVERS_SEVERAL
};

struct redis_store {
    ration_store base;
    struct prefix prefix;
    struct link *link;
    struct refusals *refusals; /* NULL without a refusal cache; for free() */

    /* What placement.c has learnt of the servers behind the link. */
    _Atomic enum servers servers;
    _Atomic int64_t known_until_us;
    _Atomic size_t questions; /* about particular keys, while that was not known */

    /* How far the server's clock is ahead of ours, as far as a calendar has had to find out. */
    _Atomic int64_t skew_us;
    /* Digests of keys that formers.c has found to have nothing under a former name. */
    _Atomic uint64_t *_Atomic without_former;
    _Atomic size_t former_counts_read;
};

static inline int64_t redis_deadline_us(const struct redis_store *store)
{
    return real_time_us() + store->base.timeout_us;
}

/* Runs a list of evals, and fails as the first of them does. */
static inline ration_status redis_send(const struct redis_store *store, struct eval *evals,
                                       int64_t deadline_us, ration_error *error)
{
    store->link->run(store->link, evals, deadline_us);
    for (const struct eval *eval = evals; eval != NULL; eval = eval->next) {
        if (eval->error.status != RATION_OK) {
            *error = eval->error;
            return error->status;
        }
    }
    return RATION_OK;
}

/* ---- The methods of store.h: in jobs.c, placement.c, orders.c and walk.c ---- */

void redis_run(ration_store *base, const struct job *jobs, size_t count);
bool redis_are_together(ration_store *base, const struct call *calls, size_t count);
ration_status redis_write_order(ration_store *base, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error);
ration_status redis_read_orders(ration_store *base, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error);
ration_status redis_list_blocks(ration_store *base, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error);
ration_status redis_list_keys(ration_store *base, const struct scope *scope,
                              ration_block_visitor *visit, void *context, ration_error *error);
ration_status redis_count_keys(ration_store *base, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error);
ration_status redis_clear_scope(ration_store *base, const struct scope *scope, uint64_t *cleared,
                                ration_error *error);

/* ---- placement.c ---- */

/* RATION_INVALID, with the way out, if the keys of the calls are apart. */
ration_status placement_check(struct redis_store *store, const struct call *calls, size_t count,
                              int64_t deadline_us, ration_error *error);
/* Sets store->servers, unless that was done lately. */
ration_status placement_survey(struct redis_store *store, int64_t deadline_us, ration_error *error);

/* ---- formers.c ---- */

/* Tells the task what it may have to ask for. */
void formers_prepare(const struct redis_store *store, struct task *task);
/* Whether the task declares names that it could do without, once they have been read. */
bool formers_has_second_names(const struct redis_store *store, const struct task *task);
/* Answers the tasks that are asking, each of which is then waiting or has failed. */
void formers_answer(struct redis_store *store, struct task *tasks, int64_t deadline_us);

/* ---- refusals.c, whose last three do nothing without a cache ---- */

ration_status refusals_create(int64_t duration_us, struct refusals **refusals, ration_error *error);
/* Answers a take, if it knows that Redis would refuse it and would change nothing. Otherwise `*id`
 * is for refusals_note(). */
bool refusals_find(const struct refusals *refusals, const struct job *job, int64_t now_us,
                   struct digest *id);
/* Keeps the answers to a take, if they are a refusal. */
void refusals_note(struct redis_store *store, const struct task *task, int64_t asked_at_us);
/* Forgets the refusals that involve any key of the call, and those still on their way. */
void refusals_forget(struct refusals *refusals, const struct call *call);
void refusals_forget_all(struct refusals *refusals);

#endif
