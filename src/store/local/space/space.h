/* Room for states: how large the store may grow, who gets slots and log space, and getting those
 * back. Whatever removes a slot or makes room for one may move the others. */
#ifndef RATION_SPACE_H
#define RATION_SPACE_H

#include "store/local/table/shard.h"

/* ---- How large a store may grow by itself: ceiling.c ----------------------------------------- */

/* The bytes that the store occupies. Without the space's lock it is a guess. */
uint64_t table_size(const struct table *table);

/* `max_size`, or what the machine can bear; no more than the file system has left, and no less than
 * the store's size. For a file it makes system calls. */
uint64_t table_ceiling(struct table *table);

/* Whether slots, or log space, may grow by `step` bytes. They share what is under the ceiling as
 * scopes share each of them, so that a flood of the one leaves the other room to grow. */
bool ceiling_allows(struct table *table, bool for_slots, uint64_t step);

/* A store that could not grow is not asked to again for a moment. */
void table_note_stunted(struct table *table, bool of_slots);
bool table_may_grow(struct table *table, const struct operation *operation, bool of_slots,
                    int64_t now_us);

/* The one rule for a store that cannot grow: whether a scope may come to hold `held`, when `vacant`
 * is then left. */
bool is_fair(enum room room, uint64_t held, uint64_t vacant);

/* RATION_FULL, without printf(): a flood gets it for every key. */
ration_status report_full(const struct locked_shard *locked, bool of_slots);

/* ---- Who may fill a shard's slots: room.c ---------------------------------------------------- */

/* Whether `count` more slots can be filled without asking slots_make_room(). */
HOT bool slots_have_room(const struct locked_shard *locked, uint64_t count)
{
    return locked->shard->filled + count <= locked->shard->share;
}

/* Grants `count` inserts to the scope with that tag, or is RATION_FULL. If growth would help, the
 * operation then has the lack. */
ration_status slots_make_room(struct locked_shard *locked, enum room room, uint32_t tag,
                              uint64_t count);

/* The same for a state's slot, if it has none. The operation goes on to ask for log space alike. */
static inline ration_status state_make_room(const struct state *state, enum room room)
{
    state->locked->operation->room = room;
    return slots_make_room(state->locked, room, id_tag(state->id.word[1]), state->slot == NULL);
}

/* ---- Removing slots: sweep.c ----------------------------------------------------------------- */

/* Removes a slot, unless it is NULL, and frees its chunk. It fails only if the space's lock is not
 * to be had. */
ration_status slot_remove(const struct locked_shard *locked, struct slot *slot);

/* Removes the slot beside the state, and then its own. It finds both anew. */
ration_status state_remove(const struct state *state);

HOT bool slots_may_have_expired(const struct locked_shard *locked)
{
    return locked->shard->next_expiry_us <= locked->now_us;
}

/* Removes a few expired slots, if there may be any. Each new key pays for this, so no thread has
 * to. On the heap it also gives back an array that has become far too large. */
ration_status slots_tidy(struct locked_shard *locked);

/* The same for every expired slot. It adds to `*released` those that were states. */
ration_status slots_sweep(struct locked_shard *locked, uint64_t *released);

/* A sweep for room, which also sets when the next is due. */
ration_status slots_sweep_and_rest(struct locked_shard *locked);

/* ---- The parts of a memory: store: heap.c ---------------------------------------------------- */

/* The second also follows a failure of the first. */
ration_status heap_open(struct table *table, uint64_t max_size, ration_error *error);
void heap_close(struct table *table);

/* Moves a shard's slots to an array that is at most half full once `extra` more are filled.
 * RATION_FULL, with no message, if the ceiling is in the way. */
ration_status heap_fit(struct locked_shard *locked, uint64_t extra);

/* Gives back an array that is mostly empty. It does nothing in a file. */
void heap_shrink(struct locked_shard *locked);

/* ---- Chunks, for logs, receipts and text: chunk.c -------------------------------------------- */

HOT unsigned chunk_order(uint64_t chunk)
{
    return (unsigned)(chunk % CHUNK_MIN_SIZE / 2);
}

HOT uint64_t chunk_size(uint64_t chunk)
{
    return CHUNK_MIN_SIZE << chunk_order(chunk);
}

HOT uint64_t chunk_offset(uint64_t chunk)
{
    return chunk - chunk % CHUNK_MIN_SIZE - CHUNK_MIN_SIZE;
}

static inline uint64_t chunk_name(uint64_t offset, unsigned order)
{
    return offset + CHUNK_MIN_SIZE + order * 2;
}

/* Of the smallest chunk that has this many bytes; above CHUNK_MAX_ORDER if none has. */
static inline unsigned order_of_size(uint64_t size)
{
    return size > CHUNK_MIN_SIZE ? 64 - (unsigned)__builtin_clzll((size - 1) / CHUNK_MIN_SIZE) : 0;
}

/* NULL if that cannot be the name of a chunk. */
HOT struct ring_header *chunk_address(const struct table *table, uint64_t chunk)
{
    return table_span(table, chunk_offset(chunk), chunk_size(chunk));
}

/* What a chunk's header says of its slot. The low half checks that it is the slot's and has its
 * type, and the high half is the tag that its bytes are counted under. */
HOT uint64_t ring_owner(struct state_id id)
{
    uint32_t check = (uint32_t)id.word[0] << 4 | (id.word[1] & SLOT_TYPE_MASK);
    return (uint64_t)id_tag(id.word[1]) << 32 | check;
}

/* Whether the scope may have the chunk that was lacking, and whether there is one too. Without the
 * space's lock they are guesses. */
bool chunk_is_fair(struct table *table, const struct lack *lack);
bool log_space_has(struct table *table, const struct lack *lack);

/* Puts a new chunk for the state in its shard's `loose`, with its `owner` set. RATION_FULL if its
 * scope may have none that large; the operation then has the lack. */
ration_status chunk_allocate(const struct state *state, uint64_t size);

/* Swaps the slot's chunk, if it has one, for the loose one, and commits. */
void chunk_install(const struct locked_shard *locked, struct slot *slot, int64_t expires_at_us);

/* Frees the chunk in `loose`, if there is one. This must succeed before another is put there. */
ration_status chunk_free_loose(const struct locked_shard *locked);

/* Moves a slot's chunk to the first free one of its size, if that comes earlier in a file. */
ration_status chunk_move_down(const struct locked_shard *locked, struct slot *slot);

/* Counts a chunk in or out, in the space's journal. */
void chunk_count(const struct table *table, uint64_t chunk, int sign);

/* ---- A file's log space: arena.c. A tree needs the space's lock ------------------------------ */

/* A checked copy of where an arena is. */
struct arena {
    uint8_t *tree;
    uint64_t start, size; /* of its chunks */
};

/* Of the tree before `size` bytes of chunks. */
static inline uint64_t arena_tree_size(uint64_t size)
{
    return (size / CHUNK_MIN_SIZE * 2 + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* False if there is no such arena. It needs no lock. */
bool arena_at(const struct table *table, uint64_t index, struct arena *arena);

/* Whether any arena has a free chunk of that order. Without the lock it is a guess. */
bool arenas_have(const struct table *table, unsigned order);

/* Allocates a free chunk, or returns 0. It is the tightest fit, which keeps large ones whole; or,
 * unless `before` is 0, the first that lies before that, which gathers free space at the end. */
uint64_t arenas_allocate(struct table *table, unsigned order, uint64_t before);

/* Each is false, and does nothing, unless the chunk is free, and allocated, respectively. */
bool arenas_claim(struct table *table, uint64_t chunk);
bool arenas_free(struct table *table, uint64_t chunk);
bool arenas_hold(const struct table *table, uint64_t chunk);

/* Whether the trees agree with themselves, and with the space's totals. */
bool arenas_are_sound(const struct table *table);

#endif
