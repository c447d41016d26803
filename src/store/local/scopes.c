/* Counting and clearing the keys of whole scopes, which slots name by their tags. */
#include "store/local/former.h"
#include "store/local/methods.h"
#include "store/local/space/heap.h"
#include "store/local/space/sweep.h"
#include "store/local/table/shard.h"

#include <stdlib.h>

struct tally {
    uint32_t tag;
    uint64_t keys;
};

/* In order of tag. */
struct tallies {
    struct tally *rows;
    size_t count;
};

static int compare_tags(const void *a, const void *b)
{
    uint32_t first = ((const struct tally *)a)->tag;
    uint32_t second = ((const struct tally *)b)->tag;
    return (first > second) - (first < second);
}

static struct tally *tally_of(const struct tallies *tallies, uint32_t tag)
{
    return bsearch(&(struct tally){.tag = tag}, tallies->rows, tallies->count, sizeof(struct tally),
                   compare_tags);
}

static bool is_live_state(const struct locked_shard *locked, const struct slot *slot)
{
    return slot_is_live(locked, slot) && slot_type(slot) < SLOT_RECEIPTS;
}

/* True for exactly one of a key's live states: the first from its home on. */
static bool stands_for_key(const struct locked_shard *locked, const struct slot *slot)
{
    struct key_hash hash = {{slot->id[0], slot->id[1]}, slot_tag(slot)};
    const struct slot *first = slot_of_key(locked, hash, NULL);
    while (first != NULL && !is_live_state(locked, first))
        first = slot_of_key(locked, hash, first);
    return first == slot;
}

static ration_status count_in_shard(struct locked_shard *locked, void *tallies, ration_error *error)
{
    (void)error;
    for (const struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count;
         slot++) {
        struct tally *tally =
            is_live_state(locked, slot) ? tally_of(tallies, slot_tag(slot)) : NULL;
        if (tally != NULL)
            tally->keys += stands_for_key(locked, slot);
    }
    return RATION_OK;
}

ration_status table_count_keys(ration_store *store, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error)
{
    struct tallies tallies = {calloc(count, sizeof(struct tally)), count};
    if (tallies.rows == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        tallies.rows[i].tag = scope_tag((struct table *)store, scopes[i]);
    qsort(tallies.rows, count, sizeof(struct tally), compare_tags);
    ration_status status = shard_visit_all((struct table *)store, count_in_shard, &tallies, error);
    for (size_t i = 0; status == RATION_OK && i < count; i++)
        live_keys[i] = tally_of(&tallies, scope_tag((struct table *)store, scopes[i]))->keys;
    free(tallies.rows);
    return status;
}

static void expire(const struct locked_shard *locked, uint32_t tag, unsigned least_type)
{
    for (struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count; slot++)
        if (slot_is_taken(slot) && slot_type(slot) >= least_type && slot_tag(slot) == tag)
            word_store(&slot->expires_at_us, 0);
}

static ration_status clear_in_shard(struct locked_shard *locked, void *context, ration_error *error)
{
    struct tally *tally = context;
    if (may_have_formers(locked) && locked->table->long_hash)
        TRY(formers_note_cleared(locked->table, tally->tag, error));
    TRY(count_in_shard(locked, &(struct tallies){tally, 1}, error));
    shard_expect_expiry(locked, 0);
    /* Receipts first: a kill must not leave them to refund the key's next user. */
    expire(locked, tally->tag, SLOT_RECEIPTS);
    expire(locked, tally->tag, KIND_WINDOW);
    uint64_t released = 0;
    return slots_sweep(locked, &released, error);
}

ration_status table_clear_scope(ration_store *store, const struct scope *scope, uint64_t *cleared,
                                ration_error *error)
{
    struct table *table = (struct table *)store;
    struct tally tally = {.tag = scope_tag((struct table *)store, scope)};
    ration_status status = shard_visit_all(table, clear_in_shard, &tally, error);
    *cleared = tally.keys;
    heap_trim(table);
    return status;
}

/* Another secret gives every key another hash, and so costs a take nothing. */
ration_status table_enter_namespace(ration_store *store, const char *name, ration_error *error)
{
    (void)error;
    struct table *table = (struct table *)store;
    struct digest salt = siphash((const uint64_t[2]){1, 0}, name, strlen(name));
    for (size_t i = 0; i < 4; i++)
        table->hash_start[i] ^= salt.word[i % 2];
    table->namespace_tag = (uint32_t)salt.word[0] & TAG_MASK;
    return RATION_OK;
}
