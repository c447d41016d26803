/* Any key may fill a shard up to its share, and then the shard grows. If it cannot, the ninth that
 * is left goes by is_fair() to the scopes that hold less. */
#include "store/local/space/space.h"

/* A sweep that frees less than one part in this many of the share does not put off growth. */
#define WORTHWHILE_PART 16

static bool may_fill(const struct locked_shard *locked, enum room room, uint32_t tag,
                     uint64_t count)
{
    struct shard *shard = locked->shard;
    uint64_t most_filled = slots_most_filled(locked->slot_count);
    if (shard->filled + count > most_filled)
        return false;
    /* Scaled so that a lone scope's new keys get exactly the share, however the sizes round. */
    uint64_t held = ledger_amount(&shard->ledger, tag) + count - 1;
    return slots_have_room(locked, count) ||
           is_fair(room, 1 + held * (most_filled - shard->share) * 8,
                   (most_filled - shard->filled - count + 1) * shard->share);
}

ration_status slots_make_room(struct locked_shard *locked, enum room room, uint32_t tag,
                              uint64_t count)
{
    struct table *table = locked->table;
    const struct shard *shard = locked->shard;
    struct operation *operation = locked->operation;
    if (count == 0 || slots_have_room(locked, count))
        return RATION_OK;
    if (shard->filled > locked->slot_count || shard->share > slots_most_filled(locked->slot_count))
        return report_damage(locked, "a shard counts more keys than it has slots");
    /* A caller that cannot wait goes on in the room that is left. */
    bool grows = !operation->is_final && table_may_grow(table, operation, true, locked->now_us) &&
                 !(operation->at_once && may_fill(locked, room, tag, count));
    if (grows || locked->now_us >= shard->sweep_due_us)
        TRY(slots_sweep_and_rest(locked));
    grows = grows && !slots_have_room(locked, count + shard->share / WORTHWHILE_PART);
    if (grows && table->is_file) {
        operation->lack = (struct lack){shard, .position = (shard->end - 1) % POSITION_END};
        return report_full(locked, true);
    }
    if (grows) {
        ration_status status = heap_fit(locked, count);
        if (status != RATION_FULL)
            return status;
        table_note_stunted(table, true);
    }
    /* A new key may be turned away while a sweep rests, since a store of many shards holds more
     * than it promises. A store of one shard does not. */
    bool may_rest = room <= ROOM_FOR_NEW_KEY && word_load(&table->space->shard_count) != 1;
    if (!may_rest && slots_may_have_expired(locked) && !may_fill(locked, room, tag, count))
        TRY(slots_sweep_and_rest(locked));
    return may_fill(locked, room, tag, count) ? RATION_OK : report_full(locked, true);
}
