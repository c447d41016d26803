/* Blocking, unblocking and listing blocks on the table. */
#include "store/local/former.h"
#include "store/local/kinds/block.h"
#include "store/local/methods.h"
#include "store/local/table/shard.h"
#include "store/local/table/time.h"

#include <stdlib.h>

ration_status table_block(struct held_job *job)
{
    const struct held_call *held = job->calls;
    return block_impose(held->keys->locked, held->keys->hash, held->call, job->job->duration_us,
                        &held->answer->blocked_us, job->error);
}

ration_status table_unblock(struct held_job *job)
{
    const struct held_key *key = job->calls->keys;
    job->calls->answer->done = block_left_us(key->locked, key->hash) != 0;
    return block_lift(key->locked, key->hash, job->error);
}

/* A copy of a block, so that the caller's function can run with no lock held. */
struct listed {
    struct listed *next;
    ration_block_entry entry;
    char text[];
};

struct listing {
    const struct scope *scope;
    bool only_formers;
    struct listed *first;
};

static ration_status copy_block(struct listing *listing, const struct locked_shard *locked,
                                const struct slot *slot, ration_error *error)
{
    struct ring ring;
    const char *text = block_text(locked, slot, &ring) ? (const char *)ring.entries : NULL;
    size_t len = text != NULL ? ring.count : 0;
    /* Without its text, a block does not tell its namespace. */
    if (listing->scope == NULL &&
        (text != NULL ? ring.header->base : 0) != locked->table->namespace_tag)
        return RATION_OK;
    struct listed *listed = malloc(sizeof *listed + len);
    if (listed == NULL)
        return fail_no_memory(error);
    listed->entry = (ration_block_entry){.policy = listing->scope ? listing->scope->name : NULL,
                                         .ends_in_us = block_slot_left_us(locked, slot)};
    if (text != NULL) {
        size_t name_size = strlen(text) + 1;
        memcpy(listed->text, text, len);
        listed->entry.policy = name_size > 1 ? listed->text : NULL;
        listed->entry.key = listed->text + name_size;
        listed->entry.key_len = len - name_size;
    }
    listed->next = listing->first;
    listing->first = listed;
    return RATION_OK;
}

static ration_status copy_blocks(struct locked_shard *locked, void *context, ration_error *error)
{
    struct listing *listing = context;
    if (locked->shard->blocked_until_us <= locked->now_us ||
        (listing->only_formers && !may_have_formers(locked)))
        return RATION_OK;
    for (const struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count; slot++)
        if (slot_type(slot) == KIND_BLOCK && block_slot_left_us(locked, slot) != 0 &&
            (listing->scope == NULL || slot_tag(slot) == scope_tag(locked->table, listing->scope)))
            TRY(copy_block(listing, locked, slot, error));
    return RATION_OK;
}

static ration_status list(ration_store *store, struct listing listing, ration_block_visitor *visit,
                          void *context, ration_error *error)
{
    uint64_t position = 0;
    bool wanted = true;
    ration_status status;
    do {
        status = shard_visit((struct table *)store, &position, copy_blocks, &listing, error);
        while (listing.first != NULL) {
            struct listed *listed = listing.first;
            listing.first = listed->next;
            wanted = wanted && visit(context, &listed->entry);
            free(listed);
        }
    } while (status == RATION_OK && wanted && position < POSITION_END);
    return status;
}

ration_status table_list_blocks(ration_store *store, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error)
{
    return list(store, (struct listing){.scope = scope}, visit, context, error);
}

ration_status table_list_former_keys(ration_store *store, const struct scope *scope,
                                     ration_block_visitor *visit, void *context,
                                     ration_error *error)
{
    struct table *table = (struct table *)store;
    int64_t until_us = table->header->former_until_us;
    if (until_us == 0 || until_us <= table_now_us(table))
        return RATION_OK;
    return list(store, (struct listing){scope, .only_formers = true}, visit, context, error);
}
