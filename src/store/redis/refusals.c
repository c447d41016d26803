/* The refusal cache: a fixed table of takes that Redis refused a moment ago. It holds nothing but
 * refusals, so whatever it forgets or keeps, it never accepts a take. Readers take no lock. */
#include "os/random.h"
#include "store/redis/handle.h"

#include <stdlib.h>

#define ENTRIES 16384
#define GENERATIONS 4096

/* What one call of a job was told. */
struct refusal {
    struct digest id;
    /* The server answered between these two. Its refusal lapses as if at the first, and its waits
     * shrink as if from the second, so both err on the caller's side. */
    int64_t asked_at_us, answered_at_us;
    int64_t blocked_us;
    struct verdict verdicts[RATION_MAX_LIMITS];
};

#define WORDS_FOR(limits)                                                                          \
    ((offsetof(struct refusal, verdicts) + (limits) * sizeof(struct verdict)) / 8)

union copy {
    struct refusal refusal;
    int64_t words[WORDS_FOR(RATION_MAX_LIMITS)];
};

/* Each word is written with release and read with acquire order, so a reader that finds the same
 * even version before and after has read one writer's words. */
struct entry {
    _Atomic int64_t version; /* odd during a write */
    _Atomic int64_t words[WORDS_FOR(RATION_MAX_LIMITS)];
};

struct refusals {
    int64_t duration_us;
    uint64_t secret[2];
    /* A key's generation is part of every id that involves it, so raising it disowns them all. */
    _Atomic uint64_t generations[GENERATIONS];
    struct entry entries[ENTRIES];
};

ration_status refusals_create(int64_t duration_us, struct refusals **refusals, ration_error *error)
{
    *refusals = calloc(1, sizeof **refusals);
    if (*refusals == NULL)
        return fail_no_memory(error);
    (*refusals)->duration_us = duration_us;
    return random_draw((*refusals)->secret, error);
}

static struct digest hash_key(const struct refusals *refusals, const struct call *call,
                              size_t index)
{
    const uint64_t secret[2] = {refusals->secret[0] ^ call->scope->salt[0],
                                refusals->secret[1] ^ call->scope->salt[1]};
    return siphash(secret, key_at(call, index).bytes, key_at(call, index).len);
}

/* A digest of the job's keys, rules and costs. Zero for a peek, which always asks; a forced take,
 * which always counts; and a take of a lease, which another client may release at any time. */
static struct digest identify(const struct refusals *refusals, const struct job *job)
{
    struct digest id = {{0}};
    for (const struct call *call = job->calls; call < job->calls + job->count; call++) {
        struct {
            struct digest key;
            uint64_t generation, index;
            int64_t cost;
            ration_rule rule;
        } limit = {0};
        for (; limit.index == 0 || limit.index < call->count; limit.index++) {
            if (limit.index < key_count(call))
                limit.key = hash_key(refusals, call, limit.index);
            limit.generation = refusals->generations[limit.key.word[0] % GENERATIONS];
            if (call->count > 0) {
                limit.cost = call->limits[limit.index].cost;
                limit.rule = *call->limits[limit.index].rule;
            }
            if (call->peek || call->force || rule_kind(&limit.rule) == KIND_LEASE)
                return (struct digest){{0}};
            id = siphash(id.word, &limit, sizeof limit);
        }
    }
    return id;
}

/* False if the server has to be asked. Otherwise sets `*refused` if this call is still refused. */
static bool recall(const struct refusals *refusals, struct digest id, const struct call *call,
                   int64_t now_us, struct answer *answer, bool *refused)
{
    const struct entry *entry = &refusals->entries[id.word[0] % ENTRIES];
    union copy copy = {0};
    int64_t version = entry->version;
    for (size_t i = 0; i < WORDS_FOR(call->count); i++)
        copy.words[i] = atomic_load_explicit(&entry->words[i], memory_order_acquire);
    const struct refusal *refusal = &copy.refusal;
    if (version % 2 != 0 || entry->version != version || memcmp(&refusal->id, &id, sizeof id) != 0)
        return false;

    int64_t longest_age_us = most(now_us - refusal->asked_at_us, 0);
    int64_t age_us = most(now_us - refusal->answered_at_us, 0);
    bool blocked = refusal->blocked_us > longest_age_us;
    *refused |= blocked;
    answer->blocked_us = most(refusal->blocked_us - age_us, 0);
    for (size_t i = 0; i < call->count; i++) {
        struct verdict then = refusal->verdicts[i];
        *refused |= then.wait_us - longest_age_us > call->horizon_us;
        answer->verdicts[i] = (struct verdict){.wait_us = most(then.wait_us - age_us, 0),
                                               .used = then.used,
                                               .reset_in_us = most(then.reset_in_us - age_us, 0),
                                               .more_in_us = most(then.more_in_us - age_us, 0)};
    }
    bool may_offend = call->penalty != NULL && !blocked;
    return !may_offend && longest_age_us < refusals->duration_us;
}

/* A job's calls have neighbouring entries. */
static struct digest id_of_call(struct digest id, size_t index)
{
    return (struct digest){{id.word[0] + index, id.word[1]}};
}

bool refusals_find(const struct refusals *refusals, const struct job *job, int64_t now_us,
                   struct digest *id)
{
    *id = identify(refusals, job);
    bool refused = false;
    for (size_t i = 0; i < job->count && id->word[1] != 0; i++)
        if (!recall(refusals, id_of_call(*id, i), &job->calls[i], now_us, &job->answers[i],
                    &refused))
            return false;
    return refused;
}

void refusals_note(struct redis_store *store, const struct task *task, int64_t asked_at_us)
{
    for (size_t i = 0; i < task->job.count && task->refusal_id.word[1] != 0; i++) {
        const struct answer *answer = &task->job.answers[i];
        size_t count = task->job.calls[i].count;
        union copy copy = {{id_of_call(task->refusal_id, i), asked_at_us,
                            clock_now_us(&store->base.clock), .blocked_us = answer->blocked_us}};
        memcpy(copy.refusal.verdicts, answer->verdicts, count * sizeof *answer->verdicts);
        struct entry *entry = &store->refusals->entries[copy.refusal.id.word[0] % ENTRIES];
        int64_t version = entry->version;
        if (version % 2 != 0 ||
            !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
            continue;
        for (size_t word = 0; word < WORDS_FOR(count); word++)
            atomic_store_explicit(&entry->words[word], copy.words[word], memory_order_release);
        entry->version = version + 2;
    }
}

void refusals_forget(struct refusals *refusals, const struct call *call)
{
    for (size_t i = 0; refusals != NULL && i < key_count(call); i++)
        refusals->generations[hash_key(refusals, call, i).word[0] % GENERATIONS]++;
}

void refusals_forget_all(struct refusals *refusals)
{
    for (size_t i = 0; refusals != NULL && i < GENERATIONS; i++)
        refusals->generations[i]++;
}
