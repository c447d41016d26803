#include "store/redis/walk.h"

#include "base/scan.h"
#include "base/siphash.h"
#include "store/redis/jobs.h"
#include "store/redis/placement.h"
#include "store/redis/refusals.h"

#include <stdio.h>
#include <stdlib.h>

/* Digests of the names met so far, since SCAN may return one twice. 0 is a free place. */
struct seen {
    uint64_t *digests;
    size_t count, capacity;
};

struct walk {
    struct redis_store *store;
    const struct scope *scope; /* NULL for every policy */
    bool wants_blocks;         /* rather than every key that is live */
    /* Called once for each key, until it returns false. NULL for a clear. */
    ration_block_visitor *visit;
    void *context;
    bool stopped;
    bool scans_in_script;
    uint64_t cleared;
    struct seen seen;
};

/* Keys that SCAN has found, each with the job that inspects or clears it. */
struct found {
    struct job jobs[STORE_BATCH];
    struct {
        struct scope scope;
        struct call call;
        struct answer answer;
    } keys[STORE_BATCH];
    size_t count;
    ration_error error;
};

/* False if it was there already. */
static bool seen_add(struct seen *seen, uint64_t digest)
{
    size_t at = digest % seen->capacity;
    for (; seen->digests[at] != 0; at = (at + 1) % seen->capacity)
        if (seen->digests[at] == digest)
            return false;
    seen->digests[at] = digest;
    seen->count++;
    return true;
}

static ration_status seen_make_room(struct seen *seen, ration_error *error)
{
    if (2 * seen->count < seen->capacity)
        return RATION_OK;
    struct seen larger = {.capacity = 2 * seen->capacity + 1023};
    larger.digests = calloc(larger.capacity, sizeof *larger.digests);
    if (larger.digests == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < seen->capacity; i++)
        if (seen->digests[i] != 0)
            seen_add(&larger, seen->digests[i]);
    free(seen->digests);
    *seen = larger;
    return RATION_OK;
}

static ration_status add_name(struct walk *walk, struct found *found, char *name,
                              ration_error *error)
{
    size_t len = eval_unescape(name);
    if (walk->visit != NULL) {
        TRY(seen_make_room(&walk->seen, error));
        if (!seen_add(&walk->seen, digest_of(name, len).word[0] | 1))
            return RATION_OK;
    }
    struct key key;
    struct scope *scope = &found->keys[found->count].scope;
    struct call *call = &found->keys[found->count].call;
    struct answer *answer = &found->keys[found->count].answer;
    if (!name_read(walk->store->prefix, name, len, &key, &scope->name))
        return RATION_OK;
    *call = (struct call){.scope = scope, .key = key.bytes, .key_len = key.len};
    *answer = (struct answer){0};
    found->jobs[found->count++] =
        (struct job){.verb = walk->visit != NULL ? VERB_INSPECT : VERB_CLEAR,
                     .calls = call,
                     .count = 1,
                     .answers = answer,
                     .error = &found->error};
    return RATION_OK;
}

static ration_status handle_found(struct walk *walk, struct found *found, ration_error *error)
{
    redis_run(&walk->store->base, found->jobs, found->count);
    for (struct job *job = found->jobs; job < found->jobs + found->count && !walk->stopped; job++) {
        if (job->answers->status != RATION_OK) {
            *error = found->error;
            return error->status;
        }
        ration_block_entry entry = {.policy = job->calls->scope->name,
                                    .key = job->calls->key,
                                    .key_len = job->calls->key_len,
                                    .ends_in_us = job->answers->blocked_us};
        if (walk->visit == NULL)
            walk->cleared += job->answers->done;
        else if (walk->wants_blocks ? entry.ends_in_us > 0 : job->answers->done)
            walk->stopped = !walk->visit(walk->context, &entry);
    }
    found->count = 0;
    return RATION_OK;
}

static ration_status read_page(struct walk *walk, char *reply, char cursor[CURSOR_SIZE],
                               ration_error *error)
{
    const char *next = strsep(&reply, ";");
    size_t len = strlen(next);
    if (len == 0 || len >= CURSOR_SIZE || strspn(next, "0123456789") != len)
        return fail_nonsense(error, next, len);
    memcpy(cursor, next, len + 1);
    struct found found = {.count = 0};
    while (reply != NULL && !walk->stopped) {
        TRY(add_name(walk, &found, strsep(&reply, ";"), error));
        if (found.count == STORE_BATCH || reply == NULL)
            TRY(handle_found(walk, &found, error));
    }
    return RATION_OK;
}

static ration_status scan(const struct walk *walk, unsigned slot, const char *cursor,
                          struct eval **eval, ration_error *error)
{
    *eval = request_scan(walk->store->prefix, walk->scope, cursor, walk->scans_in_script);
    if (*eval != NULL)
        (*eval)->slot = slot;
    return redis_send(walk->store, eval, 1, redis_deadline_us(walk->store), error);
}

static ration_status walk_server(struct walk *walk, unsigned slot, ration_error *error)
{
    char cursor[CURSOR_SIZE] = "0";
    ration_status status;
    do {
        struct eval *eval;
        status = scan(walk, slot, cursor, &eval, error);
        /* A proxy such as nutcracker passes scripts on, and hangs up on a SCAN. */
        if (status == RATION_UNAVAILABLE && !walk->scans_in_script &&
            walk->store->link->topology == TOPOLOGY_SINGLE) {
            eval_free(eval);
            walk->scans_in_script = true;
            if (scan(walk, slot, cursor, &eval, &(ration_error){0}) == RATION_OK)
                status = RATION_OK;
        }
        if (status == RATION_OK)
            status = read_page(walk, eval->reply, cursor, error);
        eval_free(eval);
    } while (status == RATION_OK && strcmp(cursor, "0") != 0 && !walk->stopped);
    return status;
}

static ration_status walk_cluster(struct walk *walk, ration_error *error)
{
    struct link *link = walk->store->link;
    uint16_t *slots = malloc(CLUSTER_SLOTS * sizeof *slots);
    if (slots == NULL)
        return fail_no_memory(error);
    size_t count = 0;
    ration_status status =
        link->list_primaries(link, slots, &count, redis_deadline_us(walk->store), error);
    for (size_t i = 0; i < count && status == RATION_OK; i++)
        status = walk_server(walk, slots[i], error);
    free(slots);
    return status;
}

static ration_status walk_store(struct walk *walk, ration_error *error)
{
    struct redis_store *store = walk->store;
    enum servers servers;
    TRY(placement_survey(store, redis_deadline_us(store), &servers, error));
    if (servers == SERVERS_SEVERAL)
        return fail(
            error, RATION_INVALID,
            "the keys are spread over several servers by a sharding proxy or client, and "
            "cannot all be found through it; ask each server itself, or use redis+cluster://");
    walk->scans_in_script = store->base.is_borrowed;
    ration_status status = store->link->topology == TOPOLOGY_CLUSTER ? walk_cluster(walk, error)
                                                                     : walk_server(walk, 0, error);
    free(walk->seen.digests);
    return status;
}

ration_status redis_list_blocks(ration_store *base, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error)
{
    struct walk walk = {.store = (struct redis_store *)base,
                        .scope = scope,
                        .wants_blocks = true,
                        .visit = visit,
                        .context = context};
    return walk_store(&walk, error);
}

ration_status redis_list_keys(ration_store *base, const struct scope *scope,
                              ration_block_visitor *visit, void *context, ration_error *error)
{
    struct walk walk = {
        .store = (struct redis_store *)base, .scope = scope, .visit = visit, .context = context};
    /* Format 2 had no namespaces. */
    return *walk.store->space == '\0' ? walk_store(&walk, error) : RATION_OK;
}

/* Where to count a policy's keys. They are sorted by name, which comes first. */
struct tally {
    const char *policy;
    uint64_t *live_keys;
};

struct tallies {
    struct tally *first;
    size_t count;
};

static int compare_tallies(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->policy, ((const struct tally *)b)->policy);
}

static struct tally *tally_of(const struct tallies *tallies, const char *policy)
{
    return bsearch(&(struct tally){.policy = policy}, tallies->first, tallies->count,
                   sizeof(struct tally), compare_tallies);
}

static bool count_key(void *tallies, const ration_block_entry *entry)
{
    const struct tally *tally = tally_of(tallies, entry->policy);
    if (tally != NULL)
        ++*tally->live_keys;
    return true;
}

ration_status redis_count_keys(ration_store *base, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error)
{
    if (count == 0)
        return RATION_OK;
    struct tallies tallies = {malloc(count * sizeof(struct tally)), count};
    if (tallies.first == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        tallies.first[i] = (struct tally){scopes[i]->name, &live_keys[i]};
    qsort(tallies.first, count, sizeof(struct tally), compare_tallies);
    struct walk walk = {.store = (struct redis_store *)base,
                        .scope = count == 1 ? scopes[0] : NULL,
                        .visit = count_key,
                        .context = &tallies};
    ration_status status = walk_store(&walk, error);
    /* Of a policy that is given twice, one tally has had all the keys. */
    for (size_t i = 0; i < count; i++)
        live_keys[i] = *tally_of(&tallies, scopes[i]->name)->live_keys;
    free(tallies.first);
    return status;
}

ration_status redis_clear_scope(ration_store *base, const struct scope *scope, uint64_t *cleared,
                                ration_error *error)
{
    struct walk walk = {.store = (struct redis_store *)base, .scope = scope};
    ration_status status = walk_store(&walk, error);
    if (walk.store->refusals != NULL)
        refusals_forget_all(walk.store->refusals);
    *cleared = walk.cleared;
    return status;
}
