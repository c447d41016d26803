/* The ids by which slots are found. layout.h says what their bits are. */
#ifndef RATION_IDS_H
#define RATION_IDS_H

#include "rule/lanes.h"
#include "store/local/table/table.h"

/* The identity of one state, as a slot holds it. */
struct state_id {
    uint64_t word[2];
};

/* The type stays, and whether two lanes stay apart does not depend on the key. */
HOT uint32_t id_fold(uint64_t word)
{
    return (uint32_t)word ^ (uint32_t)(word >> 32) << 4;
}

HOT struct state_id id_of(struct key_hash hash, uint64_t lane, unsigned type)
{
    uint32_t mixed = (id_fold(hash.word[1] ^ lane << 4) & ~(uint32_t)SLOT_TYPE_MASK) | type;
    return (struct state_id){{hash.word[0], (lane >= EXTENDED_LANES ? ID_EXTENDED : 0) |
                                                (uint64_t)hash.tag << 32 | mixed}};
}

HOT struct state_id receipt_list_id(struct state_id id)
{
    id.word[1] |= SLOT_RECEIPTS;
    return id;
}

HOT struct state_id slot_id(const struct slot *slot)
{
    return (struct state_id){{slot->id[0], slot->id[1]}};
}

HOT unsigned slot_type(const struct slot *slot)
{
    return slot->id[1] & SLOT_TYPE_MASK;
}

/* Whether the slot has an id: it is neither empty nor a tomb. */
HOT bool slot_is_taken(const struct slot *slot)
{
    return slot_type(slot) % SLOT_TOMB != 0;
}

HOT uint32_t id_tag(uint64_t second_word)
{
    return (uint32_t)(second_word >> 32) & TAG_MASK;
}

HOT uint32_t slot_tag(const struct slot *slot)
{
    return id_tag(slot->id[1]);
}

/* What a ring's header says of its slot. The low half checks that it is the slot's and has its
 * type, and the high half is the tag that its bytes are counted under. */
HOT uint64_t ring_owner(const struct slot *slot)
{
    return (uint64_t)slot_tag(slot) << 32 | ((uint32_t)slot->id[0] << 4 | slot_type(slot));
}

HOT bool slot_owns_ring(const struct slot *slot, const struct ring_header *header)
{
    return (uint32_t)header->owner == (uint32_t)ring_owner(slot);
}

#endif
