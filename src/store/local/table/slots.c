#include "store/local/table/slots.h"

static uint64_t distance(const struct locked_shard *locked, const struct slot *from,
                         const struct slot *to)
{
    return (uint64_t)(to - from) + (to >= from ? 0 : locked->slot_count);
}

/* All of a key's slots lie in the run from its home on. */
struct slot *slot_of_key(const struct locked_shard *locked, uint64_t hash, struct slot *previous)
{
    struct slot *home = home_slot(locked, hash);
    struct slot *slot = previous != NULL ? previous : home;
    do {
        if (UNLIKELY(slot->id[0] == hash) && slot != previous && slot_is_taken(slot))
            return slot;
    } while (slot_type(slot) != SLOT_EMPTY && (slot = slot_after(locked, slot)) != home);
    return NULL;
}

bool slot_stands_for_key(const struct locked_shard *locked, const struct slot *slot)
{
    struct slot *first = NULL;
    do
        first = slot_of_key(locked, slot->id[0], first);
    while (first != NULL && !slot_is_live_state(locked, first));
    return first == slot;
}

static void write_slot(const struct locked_shard *locked, struct slot *slot, struct slot contents)
{
    shard_write(locked, &slot->id[0], contents.id[0]);
    shard_write(locked, &slot->id[1], contents.id[1]);
    shard_write(locked, &slot->expires_at_us, (uint64_t)contents.expires_at_us);
    shard_write(locked, &slot->value, contents.value);
}

void slot_bury(const struct locked_shard *locked, struct slot *slot)
{
    write_slot(locked, slot, (struct slot){.id = {0, SLOT_TOMB}});
    shard_commit(locked);
}

/* The slot's tomb moves to the end of its run, where it can become empty. Each step commits. */
void slot_erase(const struct locked_shard *locked, struct slot *slot)
{
    struct slot *gap = slot;
    if (slot_is_taken(slot))
        ledger_add(&locked->shard->ledger, slot_tag(slot), -1);
    slot_bury(locked, gap);
    for (uint64_t left = locked->slot_count - 1; left > 0; left--) {
        slot = slot_after(locked, slot);
        if (slot_type(slot) == SLOT_EMPTY)
            break;
        if (slot_type(slot) == SLOT_TOMB ||
            distance(locked, home_slot(locked, slot->id[0]), slot) < distance(locked, gap, slot))
            continue;
        write_slot(locked, gap, *slot);
        slot_bury(locked, slot);
        gap = slot;
    }
    word_store(&gap->id[1], SLOT_EMPTY);
    locked->shard->filled--;
}

struct slot *last_empty_slot(const struct locked_shard *locked)
{
    struct slot *slot = slots_end(locked) - 1;
    while (slot > locked->slots && slot_type(slot) != SLOT_EMPTY)
        slot--;
    return slot;
}

void slots_recount(const struct locked_shard *locked)
{
    struct ledger ledger = {0};
    uint64_t filled = 0;
    for (struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        filled += slot_type(slot) != SLOT_EMPTY;
        if (slot_is_taken(slot))
            ledger_add(&ledger, slot_tag(slot), 1);
        else if ((slot->id[0] | (uint64_t)slot->expires_at_us | slot->value) != 0)
            *slot = (struct slot){.id = {0, slot_type(slot)}};
    }
    locked->shard->filled = filled;
    locked->shard->ledger = ledger;
}

bool slot_copy(const struct locked_shard *target, const struct slot *slot)
{
    struct slot *copy = slot_search(target, slot_id(slot));
    if (copy != NULL &&
        (slot_type(copy) == SLOT_EMPTY || copy->expires_at_us < slot->expires_at_us))
        *copy = *slot;
    return copy != NULL;
}
