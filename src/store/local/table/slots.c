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
        if (UNLIKELY(slot->id[0] == hash.word[0] && slot_is_taken(slot)))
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
    if (slot_is_taken(slot))
        ledger_add(&place->shard->ledger, slot_tag(slot), -1);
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
    word_store(&gap->id[1], SLOT_EMPTY);
    place->shard->filled--;
}

struct slot *slots_last_empty(const struct place *place)
{
    struct slot *slot = place->slots + place->slot_count - 1;
    while (slot > place->slots && slot_type(slot) != SLOT_EMPTY)
        slot--;
    return slot;
}

void slots_drop_strangers(const struct place *place)
{
    struct slot *slot = slots_last_empty(place);
    for (uint64_t left = place->slot_count; left > 0; left--, slot = previous_slot(place, slot))
        if (slot_is_taken(slot) && !place_covers(place, slot->id[0]))
            slot_erase(place, slot);
}

void slots_recount(const struct place *place)
{
    struct ledger ledger = {0};
    uint64_t filled = 0;
    for (struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++) {
        filled += slot_type(slot) != SLOT_EMPTY;
        if (slot_is_taken(slot))
            ledger_add(&ledger, slot_tag(slot), 1);
        else if ((slot->id[0] | (uint64_t)slot->expires_at_us | slot->value) != 0)
            *slot = (struct slot){.id = {0, slot_type(slot)}};
    }
    place->shard->filled = filled;
    place->shard->ledger = ledger;
}

bool slot_copy(const struct place *target, const struct slot *slot)
{
    struct slot *copy = slot_search(target, slot_id(slot));
    if (copy != NULL &&
        (slot_type(copy) == SLOT_EMPTY || copy->expires_at_us < slot->expires_at_us))
        *copy = *slot;
    return copy != NULL;
}
