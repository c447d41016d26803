/* Forgetting a key, a whole scope, or whatever has expired. Receipts always go first: a kill must
 * not leave them to refund the key's next user. */
#include "store/local/job.h"
#include "store/local/methods.h"

#include <malloc.h>

/* Removes the key's slots whose type is at least `least_type`. */
static ration_status remove_slots(const struct held_key *key, unsigned least_type, bool *found)
{
    struct slot *slot = NULL;
    while ((slot = slot_of_key(key->locked, key->hash.word[0], slot)) != NULL) {
        if (slot_type(slot) < least_type)
            continue;
        *found |= slot_is_live_state(key->locked, slot);
        TRY(slot_remove(key->locked, slot));
        slot = NULL;
    }
    return RATION_OK;
}

ration_status table_clear(struct held_job *job)
{
    const struct held_call *held = job->calls;
    for (const struct held_key *key = held->keys; key < held->keys + held->key_count; key++) {
        TRY(remove_slots(key, SLOT_RECEIPTS, &held->answer->done));
        TRY(remove_slots(key, KIND_WINDOW, &held->answer->done));
    }
    return RATION_OK;
}

/* Then gives the system the memory that freed chunks have left unused. musl does so by itself. */
static ration_status free_in_all(struct table *table, shard_visitor *visit, void *context,
                                 ration_error *error)
{
    ration_status status = shard_visit_all(table, visit, context, error);
#ifdef __GLIBC__
    if (!table->is_file)
        malloc_trim(0);
#endif
    return status;
}

static ration_status purge_shard(struct locked_shard *locked, void *released)
{
    TRY(chunk_free_loose(locked));
    return slots_sweep(locked, released);
}

ration_status table_purge(ration_store *store, uint64_t *released, ration_error *error)
{
    return free_in_all((struct table *)store, purge_shard, released, error);
}

struct clearing {
    uint32_t tag;
    uint64_t *keys;
};

static ration_status clear_shard(struct locked_shard *locked, void *context)
{
    const struct clearing *clearing = context;
    if (may_have_formers(locked) && locked->table->long_hash)
        TRY(formers_note_cleared(locked->table, clearing->tag, error_of(locked)));
    for (struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        if (slot_tag(slot) != clearing->tag)
            continue;
        *clearing->keys += slot_stands_for_key(locked, slot);
        if (slot_type(slot) > SLOT_RECEIPTS)
            slot_expire(locked, slot);
    }
    for (struct slot *slot = locked->slots; slot < slots_end(locked); slot++)
        if (slot_tag(slot) == clearing->tag && slot_is_taken(slot))
            slot_expire(locked, slot);
    return slots_sweep(locked, &(uint64_t){0});
}

ration_status table_clear_scope(ration_store *store, const struct scope *scope, uint64_t *cleared,
                                ration_error *error)
{
    struct table *table = (struct table *)store;
    struct clearing clearing = {scope_tag(table, scope), cleared};
    return free_in_all(table, clear_shard, &clearing, error);
}
