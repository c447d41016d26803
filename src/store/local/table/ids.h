/* The ids by which slots are found. layout.h says what their bits are. */
#ifndef RATION_IDS_H
#define RATION_IDS_H

#include "store/local/table/table.h"

/* The identity of one state, as a slot holds it. It is good while the shard's lock is held. */
struct state_id {
    uint64_t word[2];
};

HOT bool place_has_tags(const struct place *place)
{
    return LIKELY(place->shard->tagging != TAGS_NONE);
}

/* From the second word of a format 1 id to the low half of a format 2 one. The type stays, and
 * whether two lanes stay apart does not depend on the key. */
HOT uint32_t id_fold(uint64_t word)
{
    return (uint32_t)word ^ (uint32_t)(word >> 32) << 4;
}

HOT uint64_t id_with_tag(uint32_t tag, uint32_t folded)
{
    return (uint64_t)tag << 32 | folded;
}

HOT struct state_id id_of(const struct place *place, struct key_hash hash, uint64_t lane,
                          unsigned type)
{
    uint64_t word = ((hash.word[1] ^ lane << 4) & ~(uint64_t)SLOT_TYPE_MASK) | type;
    return (struct state_id){
        {hash.word[0], place_has_tags(place) ? id_with_tag(hash.tag, id_fold(word)) : word}};
}

HOT struct state_id limit_id(const struct place *place, struct key_hash hash,
                             const struct limit *limit)
{
    return id_of(place, hash, limit->lane, rule_kind(limit->rule));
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

/* The tag of a taken slot's scope. */
HOT uint32_t slot_tag(const struct place *place, const struct slot *slot)
{
    return place_has_tags(place) ? (uint32_t)(slot->id[1] >> 32) : TAG_UNKNOWN;
}

/* Without tags, the top bits of the second word tell: lanes leave them alone. */
HOT bool slot_is_of_key(const struct place *place, const struct slot *slot, struct key_hash hash)
{
    return slot->id[0] == hash.word[0] && slot_is_taken(slot) &&
           (place_has_tags(place) ? slot_tag(place, slot) == hash.tag
                                  : (slot->id[1] ^ hash.word[1]) >> 58 == 0);
}

/* What a ring's header says of its slot: the XOR of the id's words, leaving out any tag. */
HOT uint64_t ring_owner(const struct place *place, const struct slot *slot)
{
    return slot->id[0] ^ (place_has_tags(place) ? (uint32_t)slot->id[1] : slot->id[1]);
}

/* A ring from before an upgrade still has the owner that format 1 gave it. */
HOT bool slot_owns_ring(const struct place *place, const struct slot *slot,
                        const struct ring_header *header)
{
    uint64_t word = header->owner ^ slot->id[0];
    return place_has_tags(place) ? id_fold(word) == (uint32_t)slot->id[1] : word == slot->id[1];
}

#endif
