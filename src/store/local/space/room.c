#include "store/local/space/room.h"

#include "store/local/space/ceiling.h"
#include "store/local/space/heap.h"

/* A sweep that frees less than one part in this many of the share does not put off growth. */
#define WORTHWHILE_PART 16

static bool may_fill(const struct locked_shard *locked, uint32_t tag, uint64_t count)
{
    struct shard *shard = locked->shard;
    uint64_t most_filled = slots_most_filled(locked->slot_count);
    if (shard->filled + count > most_filled)
        return false;
    /* Scaled so that a lone scope's new keys get exactly the share, however the sizes round. */
    return slots_have_room(locked, count) ||
           is_fair(locked->request->room,
                   1 + (ledger_amount(&shard->ledger, tag) + count - 1) *
                           (most_filled - shard->share) * 8,
                   (most_filled - shard->filled - count + 1) * shard->share);
}

/* A new key may be turned away while a sweep rests, since a store of many shards holds more than it
 * promises. A store of one shard does not. */
static bool must_sweep(const struct locked_shard *locked)
{
    return slots_may_have_expired(locked) && (locked->request->room > ROOM_FOR_NEW_KEY ||
                                              word_load(&locked->table->space->shard_count) == 1);
}

ration_status slots_make_room(struct locked_shard *locked, struct key_hash hash, uint64_t count,
                              ration_error *error)
{
    struct table *table = locked->table;
    const struct shard *shard = locked->shard;
    struct room_request *request = locked->request;
    if (count == 0 || slots_have_room(locked, count))
        return RATION_OK;
    if (shard->filled > locked->slot_count || shard->share > slots_most_filled(locked->slot_count))
        return fail_damaged(error, "a shard counts more keys than it has slots");
    bool may_grow = !request->is_final && request_may_grow(table, request, true, locked->now_us);
    /* A caller that cannot wait goes on in the room that is left. */
    bool grows = may_grow && !(request->at_once && may_fill(locked, hash.tag, count));
    if (grows || locked->now_us >= shard->sweep_due_us)
        TRY(slots_sweep_and_rest(locked, error));
    grows = grows && !slots_have_room(locked, count + shard->share / WORTHWHILE_PART);
    if (grows && table->is_file) {
        request->lack.of_slots = true;
        request->lack.position = (shard->end - 1) % POSITION_END;
        request->lack.shard = shard;
        return fail_full(table, true, error);
    }
    if (grows) {
        ration_status status = heap_fit(locked, count, error);
        if (status != RATION_FULL)
            return status;
        table_note_stunted(table, true);
    }
    if (!may_fill(locked, hash.tag, count) && must_sweep(locked))
        TRY(slots_sweep_and_rest(locked, error));
    return may_fill(locked, hash.tag, count) ? RATION_OK : fail_full(table, true, error);
}

/* The latest comes first. Each is half of a key's hash, then its company with 1 if that changed. */
static size_t recent_index(const struct locked_shard *locked, struct key_hash hash)
{
    size_t index = 0;
    while (index < RECENT_KEYS && locked->shard->recent_keys[index] >> 32 != (uint32_t)hash.word[0])
        index++;
    return index;
}

void key_note_company(const struct locked_shard *locked, struct key_hash hash, uint64_t company)
{
    uint64_t *recent = locked->shard->recent_keys;
    uint64_t entry = hash.word[0] << 32 | (uint32_t)(company << 1);
    size_t index = recent_index(locked, hash);
    entry |= index < RECENT_KEYS && recent[index] != entry;
    memmove(recent + 1, recent, (index < RECENT_KEYS ? index : index - 1) * sizeof *recent);
    recent[0] = entry;
}

bool key_is_global(const struct locked_shard *locked, struct key_hash hash)
{
    size_t index = recent_index(locked, hash);
    return index < RECENT_KEYS && locked->shard->recent_keys[index] % 2 == 1;
}
