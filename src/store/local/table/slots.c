#include "store/local/table/slots.h"

static uint64_t distance(const struct place *place, const struct slot *from, const struct slot *to)
{
    return (uint64_t)(to - from) + (to >= from ? 0 : place->slot_count);
}

/* All of a key's slots lie in the run from its home on. */
struct slot *slot_of_key(const struct place *place, struct key_hash hash,
                         const struct slot *previous)
{
    struct slot *home = home_slot(place, hash.word[0]);
    struct slot *slot = previous != NULL ? next_slot(place, previous) : home;
    if (previous != NULL && slot == home)
        return NULL;
    struct slot *end = place->slots + place->slot_count;
    do {
        if (slot_type(slot) == SLOT_EMPTY)
            break;
        if (UNLIKELY(slot_is_of_key(place, slot, hash)))
            return slot;
        if (UNLIKELY(++slot == end))
            slot = place->slots;
    } while (slot != home);
    return NULL;
}

static void write_slot(const struct place *place, struct slot *slot, struct slot contents)
{
    place_write(place, &slot->id[0], contents.id[0]);
    place_write(place, &slot->id[1], contents.id[1]);
    place_write(place, &slot->expires_at_us, (uint64_t)contents.expires_at_us);
    place_write(place, &slot->value, contents.value);
}

void slot_bury(const struct place *place, struct slot *slot)
{
    write_slot(place, slot, (struct slot){.id = {0, SLOT_TOMB}});
    place_commit(place);
}

/* The slot's tomb moves to the end of its run, where it can become empty. Each step commits. */
void slot_erase(const struct place *place, struct slot *slot)
{
    struct slot *gap = slot;
    slot_bury(place, gap);
    for (uint64_t left = place->slot_count - 1; left > 0; left--) {
        slot = next_slot(place, slot);
        if (slot_type(slot) == SLOT_EMPTY)
            break;
        if (slot_type(slot) == SLOT_TOMB ||
            distance(place, home_slot(place, slot->id[0]), slot) < distance(place, gap, slot))
            continue;
        write_slot(place, gap, *slot);
        slot_bury(place, slot);
        gap = slot;
    }
    place_write(place, &gap->id[1], SLOT_EMPTY);
    place_write(place, &place->shard->filled, place->shard->filled - 1);
    place_commit(place);
}

bool slot_copy(const struct place *target, const struct slot *slot)
{
    struct slot *copy = slot_search(target, slot_id(slot));
    if (copy != NULL)
        *copy = *slot;
    return copy != NULL;
}
