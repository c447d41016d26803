#include "store/redis/refusals.h"

#include "base/error.h"
#include "os/random.h"

#include <stdlib.h>

#define ENTRIES 16384
#define GENERATIONS 4096

/* What one call of a job was told. Each word is written with release and read with acquire order,
 * so a reader that finds the same even version before and after has read one writer's words. */
struct entry {
    _Atomic int64_t version; /* odd during a write */
    _Atomic int64_t id[2];
    /* The server answered between these two. Its refusal lapses as if at the first, and its waits
     * shrink as if from the second, so both err on the caller's side. */
    _Atomic int64_t asked_at_us, answered_at_us;
    _Atomic int64_t blocked_us;
    struct {
        _Atomic int64_t wait_us, used, reset_in_us, more_in_us;
    } verdicts[RATION_MAX_LIMITS];
};

struct refusals {
    int64_t duration_us;
    uint64_t secret[2];
    /* A key's generation is part of every id that involves it, so raising it disowns them all. */
    _Atomic uint64_t generations[GENERATIONS];
    struct entry entries[ENTRIES];
};

static int64_t load(const _Atomic int64_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire);
}

static void store(_Atomic int64_t *word, int64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

ration_status refusals_create(int64_t duration_us, struct refusals **refusals, ration_error *error)
{
    uint64_t secret[2];
    TRY(random_draw(secret, error));
    *refusals = calloc(1, sizeof **refusals);
    if (*refusals == NULL)
        return fail_no_memory(error);
    (*refusals)->duration_us = duration_us;
    memcpy((*refusals)->secret, secret, sizeof secret);
    return RATION_OK;
}

static struct digest hash_key(const struct refusals *refusals, const struct call *call,
                              struct key key)
{
    const uint64_t secret[2] = {refusals->secret[0] ^ call->scope->salt[0],
                                refusals->secret[1] ^ call->scope->salt[1]};
    return siphash(secret, key.bytes, key.len);
}

static struct digest add_key(const struct refusals *refusals, struct digest id,
                             const struct call *call, struct key key)
{
    struct digest hash = hash_key(refusals, call, key);
    const uint64_t words[] = {hash.word[0], hash.word[1],
                              atomic_load(&refusals->generations[hash.word[0] % GENERATIONS])};
    return siphash(id.word, words, sizeof words);
}

static struct digest identify(const struct refusals *refusals, const struct job *job)
{
    struct digest id = {{0}};
    for (const struct call *call = job->calls; call < job->calls + job->count; call++) {
        id = siphash(id.word, &call->count, sizeof call->count);
        if (call->key != NULL)
            id = add_key(refusals, id, call, (struct key){call->key, call->key_len});
        for (size_t i = 0; i < call->count; i++) {
            const struct limit *limit = &call->limits[i];
            if (call->key == NULL)
                id = add_key(refusals, id, call, key_of(limit));
            id = siphash(id.word, limit->rule, sizeof *limit->rule);
            id = siphash(id.word, &limit->cost, sizeof limit->cost);
        }
    }
    return id;
}

/* Not a peek, which always asks; not a forced take, which always counts; and not a take of a lease,
 * which another client may release at any time. */
static bool can_be_cached(const struct job *job)
{
    bool can = true;
    for (const struct call *call = job->calls; call < job->calls + job->count; call++) {
        can &= !call->peek && !call->force;
        for (size_t i = 0; i < call->count; i++)
            can &= rule_kind(call->limits[i].rule) != KIND_LEASE;
    }
    return can;
}

/* A job's calls have neighbouring entries. */
static struct digest id_of_call(const struct inquiry *inquiry, size_t index)
{
    return (struct digest){{inquiry->id.word[0] + index, inquiry->id.word[1]}};
}

static int64_t aged(const _Atomic int64_t *duration_us, int64_t age_us)
{
    return most(load(duration_us) - age_us, 0);
}

/* False if the server has to be asked. Otherwise sets `*refused` if this call is still refused. */
static bool recall(const struct refusals *refusals, struct digest id, const struct call *call,
                   int64_t now_us, struct answer *answer, bool *refused)
{
    const struct entry *entry = &refusals->entries[id.word[0] % ENTRIES];
    int64_t version = load(&entry->version);
    if (version % 2 != 0 || (uint64_t)load(&entry->id[0]) != id.word[0] ||
        (uint64_t)load(&entry->id[1]) != id.word[1])
        return false;

    int64_t longest_age_us = most(now_us - load(&entry->asked_at_us), 0);
    int64_t age_us = most(now_us - load(&entry->answered_at_us), 0);
    bool blocked = aged(&entry->blocked_us, longest_age_us) > 0;
    *refused |= blocked;
    answer->blocked_us = aged(&entry->blocked_us, age_us);
    answer->penalized = false;
    for (size_t i = 0; i < call->count; i++) {
        *refused |= aged(&entry->verdicts[i].wait_us, longest_age_us) > call->horizon_us;
        answer->verdicts[i] = (struct verdict){
            .wait_us = aged(&entry->verdicts[i].wait_us, age_us),
            .used = load(&entry->verdicts[i].used),
            .reset_in_us = aged(&entry->verdicts[i].reset_in_us, age_us),
            .more_in_us = aged(&entry->verdicts[i].more_in_us, age_us),
        };
    }
    bool may_offend = call->penalty != NULL && !blocked;
    return !may_offend && longest_age_us < refusals->duration_us &&
           load(&entry->version) == version;
}

bool refusals_find(const struct refusals *refusals, const struct job *job, int64_t now_us,
                   struct inquiry *inquiry, struct answer *answers)
{
    if (!can_be_cached(job))
        return false;
    *inquiry = (struct inquiry){identify(refusals, job), now_us};
    bool refused = false;
    for (size_t i = 0; i < job->count; i++)
        if (!recall(refusals, id_of_call(inquiry, i), &job->calls[i], now_us, &answers[i],
                    &refused))
            return false;
    return refused;
}

static void keep(struct refusals *refusals, struct digest id, const struct call *call,
                 const struct answer *answer, int64_t asked_at_us, int64_t now_us)
{
    struct entry *entry = &refusals->entries[id.word[0] % ENTRIES];
    int64_t version = load(&entry->version);
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    store(&entry->id[0], (int64_t)id.word[0]);
    store(&entry->id[1], (int64_t)id.word[1]);
    store(&entry->asked_at_us, asked_at_us);
    store(&entry->answered_at_us, now_us);
    store(&entry->blocked_us, answer->blocked_us);
    for (size_t i = 0; i < call->count; i++) {
        store(&entry->verdicts[i].wait_us, answer->verdicts[i].wait_us);
        store(&entry->verdicts[i].used, answer->verdicts[i].used);
        store(&entry->verdicts[i].reset_in_us, answer->verdicts[i].reset_in_us);
        store(&entry->verdicts[i].more_in_us, answer->verdicts[i].more_in_us);
    }
    store(&entry->version, version + 2);
}

void refusals_note(struct refusals *refusals, const struct job *job, const struct inquiry *inquiry,
                   const struct answer *answers, int64_t now_us)
{
    bool refused = false;
    for (size_t i = 0; i < job->count; i++) {
        refused |= !answer_accepts(&job->calls[i], &answers[i]);
        /* The key's wait has grown past what any entry says. */
        if (job->calls[i].force)
            refusals_forget(refusals, &job->calls[i]);
    }
    for (size_t i = 0; i < job->count && refused && can_be_cached(job); i++)
        keep(refusals, id_of_call(inquiry, i), &job->calls[i], &answers[i], inquiry->asked_at_us,
             now_us);
}

static void forget_key(struct refusals *refusals, const struct call *call, struct key key)
{
    atomic_fetch_add(&refusals->generations[hash_key(refusals, call, key).word[0] % GENERATIONS],
                     1);
}

void refusals_forget(struct refusals *refusals, const struct call *call)
{
    if (call->key != NULL)
        forget_key(refusals, call, (struct key){call->key, call->key_len});
    for (size_t i = 0; i < call->count && call->key == NULL; i++)
        forget_key(refusals, call, key_of(&call->limits[i]));
}

void refusals_forget_all(struct refusals *refusals)
{
    for (size_t i = 0; i < GENERATIONS; i++)
        atomic_fetch_add(&refusals->generations[i], 1);
}
