/* A shard's slots: open addressing with linear probing. Removal closes the gap, so searches stay
 * short however keys come and go; it also means that a removal may move other slots, and so may
 * whatever makes room. space/ has the removal that also frees a chunk. */
#ifndef RATION_SLOTS_H
#define RATION_SLOTS_H

#include "rule/lanes.h"
#include "store/local/table/ledger.h"
#include "store/local/table/table.h"

/* ---- Ids: layout.h says what their bits are -------------------------------------------------- */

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

/* The chunk that a slot holds, or 0. */
HOT uint64_t slot_chunk(const struct slot *slot)
{
    unsigned type = slot_type(slot);
    bool may_have_one = type == KIND_LOG || type == KIND_LEASE || type > SLOT_RECEIPTS;
    return may_have_one && slot->value % 2 == 0 ? slot->value : 0;
}

/* ---- Finding --------------------------------------------------------------------------------- */

HOT bool shard_covers(const struct locked_shard *locked, uint64_t hash)
{
    return position_of(hash) >= locked->shard->first && position_of(hash) < locked->shard->end;
}

/* One slot in 64 always stays empty, so that searches end. */
static inline uint64_t slots_most_filled(uint64_t slot_count)
{
    return slot_count - slot_count / 64 - 1;
}

HOT struct slot *slots_end(const struct locked_shard *locked)
{
    return locked->slots + locked->slot_count;
}

HOT struct slot *slot_after(const struct locked_shard *locked, struct slot *slot)
{
    return LIKELY(slot + 1 < slots_end(locked)) ? slot + 1 : locked->slots;
}

HOT struct slot *slot_before(const struct locked_shard *locked, struct slot *slot)
{
    return (slot > locked->slots ? slot : slots_end(locked)) - 1;
}

/* Where a walk backwards through all the slots starts, so that a removal moves only slots that have
 * been seen and stay. Forwards, a run of removed slots would be moved again for each of them. */
struct slot *last_empty_slot(const struct locked_shard *locked);

HOT bool slot_has_id(const struct slot *slot, struct state_id id)
{
    return slot->id[0] == id.word[0] && slot->id[1] == id.word[1];
}

/* The slot where a search for the id ends: the state's own, or the empty one that it would get.
 * NULL only in a damaged shard, which has neither. */
HOT struct slot *slot_search(const struct locked_shard *locked, struct state_id id)
{
    struct slot *slot = home_slot(locked, id.word[0]);
    const struct slot *end = slots_end(locked);
    for (bool wrapped = false;;) {
        if (slot_has_id(slot, id) || slot_type(slot) == SLOT_EMPTY)
            return slot;
        if (UNLIKELY(++slot == end)) {
            if (wrapped)
                return NULL;
            wrapped = true;
            slot = locked->slots;
        }
    }
}

/* The state's slot, whether live or expired, else NULL. */
HOT struct slot *slot_find(const struct locked_shard *locked, struct state_id id)
{
    struct slot *slot = home_slot(locked, id.word[0]);
    if (LIKELY(slot_has_id(slot, id)))
        return slot;
    slot = slot_search(locked, id);
    return slot != NULL && slot_type(slot) != SLOT_EMPTY ? slot : NULL;
}

HOT bool slot_is_live(const struct locked_shard *locked, const struct slot *slot)
{
    return slot != NULL && slot->expires_at_us > locked->now_us;
}

/* Whether it is a live limit or block, rather than what lies beside one. */
static inline bool slot_is_live_state(const struct locked_shard *locked, const struct slot *slot)
{
    return slot_is_live(locked, slot) && slot_type(slot) < SLOT_RECEIPTS;
}

/* True for exactly one of a key's live states: the first from its home on. */
bool slot_stands_for_key(const struct locked_shard *locked, const struct slot *slot);

/* The next slot of the key whose hash has this first word, live or expired: the first after NULL,
 * and NULL at the end. After a removal, start again. */
struct slot *slot_of_key(const struct locked_shard *locked, uint64_t hash, struct slot *previous);

/* What one slot holds, or is going to: a limit's state, its receipts, a block, a text. */
struct state {
    struct locked_shard *locked;
    struct state_id id;
    struct slot *slot; /* live, expired or NULL. Find it again whenever slots may have moved */
    const ration_rule *rule; /* NULL unless it is a limit's */
};

HOT struct state state_at(struct locked_shard *locked, struct state_id id, const ration_rule *rule)
{
    return (struct state){locked, id, slot_find(locked, id), rule};
}

HOT struct state state_find(struct locked_shard *locked, struct key_hash hash,
                            const struct limit *limit)
{
    return state_at(locked, id_of(hash, limit->lane, rule_kind(limit->rule)), limit->rule);
}

/* The one that goes with a state: its receipts, or a block's text. */
HOT struct state state_beside(const struct state *state)
{
    struct state_id id = {{state->id.word[0], state->id.word[1] | SLOT_RECEIPTS}};
    return state_at(state->locked, id, state->rule);
}

HOT bool state_is_live(const struct state *state)
{
    return slot_is_live(state->locked, state->slot);
}

/* ---- Writing --------------------------------------------------------------------------------- */

HOT void shard_expect_expiry(const struct locked_shard *locked, int64_t expires_at_us)
{
    if (expires_at_us < locked->shard->next_expiry_us)
        word_store(&locked->shard->next_expiry_us, (uint64_t)expires_at_us);
}

/* Writes into the journal, and leaves the commit to the caller. */
HOT void slot_set_expiry(const struct locked_shard *locked, struct slot *slot,
                         int64_t expires_at_us)
{
    shard_expect_expiry(locked, expires_at_us);
    shard_write(locked, &slot->expires_at_us, (uint64_t)expires_at_us);
}

/* Leaves the slot to the next sweep. */
static inline void slot_expire(const struct locked_shard *locked, struct slot *slot)
{
    shard_expect_expiry(locked, 0);
    word_store(&slot->expires_at_us, 0);
}

/* Replaces a slot's contents. Neither the old value nor the new one is a chunk. */
HOT void slot_update(const struct locked_shard *locked, struct slot *slot, int64_t expires_at_us,
                     uint64_t value)
{
    if (LIKELY(expires_at_us == slot->expires_at_us)) {
        word_store(&slot->value, value);
        return;
    }
    slot_set_expiry(locked, slot, expires_at_us);
    shard_write(locked, &slot->value, value);
    shard_commit(locked);
}

/* Gives a state that has no slot one, in room that has been granted. No slot moves. Its type comes
 * last, and so commits it. */
HOT ration_status state_insert(struct state *state, int64_t expires_at_us, uint64_t value)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot = slot_search(locked, state->id);
    if (UNLIKELY(slot == NULL || slot_type(slot) != SLOT_EMPTY))
        return report_damage(locked, "a shard has no empty slot");
    shard_expect_expiry(locked, expires_at_us);
    slot->id[0] = state->id.word[0];
    slot->expires_at_us = expires_at_us;
    slot->value = value;
    word_store(&slot->id[1], state->id.word[1]);
    locked->shard->filled++;
    ledger_add(&locked->shard->ledger, id_tag(state->id.word[1]), 1);
    state->slot = slot;
    return RATION_OK;
}

/* Both commit, and leave the slot's chunk to the caller. A buried slot stays filled, as a tomb. */
void slot_bury(const struct locked_shard *locked, struct slot *slot);
void slot_erase(const struct locked_shard *locked, struct slot *slot);

/* Counts what is filled, and by whom, and blanks any slot that a kill left half filled. */
void slots_recount(const struct locked_shard *locked);

/* Copies a slot into an array that no one else can see yet, and counts nothing. Of two with one id,
 * the one that expires later stays. False if the array is full. */
bool slot_copy(const struct locked_shard *target, const struct slot *slot);

#endif
