#include "store/redis/refusals.h"

#include "base/error.h"
#include "os/random.h"

#include <stdlib.h>

#define ENTRIES 16384
#define GENERATIONS 4096

/* Each word is written with release and read with acquire order, so a reader that finds the same
 * even version before and after has read one writer's words. */
struct entry {
    _Atomic int64_t version; /* odd during a write */
    _Atomic int64_t id[2];
    /* The server answered between these two. Its refusal lapses as if at the first, and its waits
     * shrink as if from the second, so both err on the caller's side. */
    _Atomic int64_t asked_at_us, answered_at_us;
    struct {
        _Atomic int64_t wait_us, used, reset_in_us;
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
                              const struct limit *limit)
{
    const uint64_t secret[2] = {refusals->secret[0] ^ call->scope->salt[0],
                                refusals->secret[1] ^ call->scope->salt[1]};
    return siphash(secret, limit->key, limit->key_len);
}

static struct digest identify(const struct refusals *refusals, const struct call *call)
{
    struct digest id = {{0}};
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++) {
        const ration_rule *rule = limit->rule;
        struct digest key = hash_key(refusals, call, limit);
        uint64_t words[] = {
            atomic_load(&refusals->generations[key.word[0] % GENERATIONS]),
            (uint64_t)rule->period_us << 2 | rule->algorithm,
            (uint64_t)rule->limit << 32 | (uint64_t)rule->burst,
            (uint64_t)call->limits->cost,
        };
        const uint64_t chain[2] = {id.word[0] ^ key.word[0], id.word[1] ^ key.word[1]};
        id = siphash(chain, words, sizeof words);
    }
    return id;
}

bool refusals_find(const struct refusals *refusals, const struct call *call, int64_t now_us,
                   struct inquiry *inquiry, struct answer *answer)
{
    *inquiry = (struct inquiry){identify(refusals, call), now_us};
    const struct entry *entry = &refusals->entries[inquiry->id.word[0] % ENTRIES];
    int64_t version = load(&entry->version);
    if (version % 2 != 0 || (uint64_t)load(&entry->id[0]) != inquiry->id.word[0] ||
        (uint64_t)load(&entry->id[1]) != inquiry->id.word[1])
        return false;

    int64_t longest_age_us = most(now_us - load(&entry->asked_at_us), 0);
    int64_t age_us = most(now_us - load(&entry->answered_at_us), 0);
    bool refused = false;
    for (size_t i = 0; i < call->count; i++) {
        int64_t wait_us = load(&entry->verdicts[i].wait_us);
        refused |= wait_us - longest_age_us > call->horizon_us;
        answer->verdicts[i] = (struct verdict){
            .wait_us = most(wait_us - age_us, 0),
            .used = load(&entry->verdicts[i].used),
            .reset_in_us = most(load(&entry->verdicts[i].reset_in_us) - age_us, 0),
        };
    }
    return refused && longest_age_us < refusals->duration_us && load(&entry->version) == version;
}

void refusals_note(struct refusals *refusals, const struct call *call,
                   const struct inquiry *inquiry, const struct answer *answer, int64_t now_us)
{
    bool refused = false;
    for (size_t i = 0; i < call->count; i++)
        refused |= answer->verdicts[i].wait_us > call->horizon_us;
    if (!refused)
        return;
    struct entry *entry = &refusals->entries[inquiry->id.word[0] % ENTRIES];
    int64_t version = load(&entry->version);
    if (version % 2 != 0 || !atomic_compare_exchange_strong(&entry->version, &version, version + 1))
        return;
    store(&entry->id[0], (int64_t)inquiry->id.word[0]);
    store(&entry->id[1], (int64_t)inquiry->id.word[1]);
    store(&entry->asked_at_us, inquiry->asked_at_us);
    store(&entry->answered_at_us, now_us);
    for (size_t i = 0; i < call->count; i++) {
        store(&entry->verdicts[i].wait_us, answer->verdicts[i].wait_us);
        store(&entry->verdicts[i].used, answer->verdicts[i].used);
        store(&entry->verdicts[i].reset_in_us, answer->verdicts[i].reset_in_us);
    }
    store(&entry->version, version + 2);
}

void refusals_forget(struct refusals *refusals, const struct call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        struct digest key = hash_key(refusals, call, &call->limits[i]);
        atomic_fetch_add(&refusals->generations[key.word[0] % GENERATIONS], 1);
    }
}
