/* The circular array in a slot's chunk. Its entries are hits, receipts or bytes. */
#ifndef RATION_RING_H
#define RATION_RING_H

#include "store/local/space/space.h"

/* A ring moves to a smaller chunk when it fills less than one part in this many. */
#define RING_SHRINK_RATIO 8

/* A checked copy of a ring's shape. */
struct ring {
    struct ring_header *header; /* its entries follow */
    size_t width;               /* of an entry */
    size_t capacity, head, count;
};

/* Inline, so that the width is a constant to divide by. */
HOT ration_status ring_open(const struct locked_shard *locked, const struct slot *slot,
                            size_t width, struct ring *ring)
{
    uint64_t chunk = word_load(&slot->value);
    struct ring_header *header = chunk_address(locked->table, chunk);
    if (header == NULL || (uint32_t)header->owner != (uint32_t)ring_owner(slot_id(slot)))
        return fail_beyond(locked->table, error_of(locked),
                           "a key's log is not where its slot says; clear the key");
    uint64_t position = word_load(&header->position);
    *ring = (struct ring){header, width, (chunk_size(chunk) - sizeof *header) / width,
                          .head = position >> 32, .count = position & UINT32_MAX};
    if (ring->head >= ring->capacity || ring->count > ring->capacity)
        return report_damage(locked, "a key's log is longer than its chunk; clear the key");
    return RATION_OK;
}

/* `index` counts from the head, and is at most the capacity. */
static inline size_t ring_index(const struct ring *ring, size_t index)
{
    size_t at = ring->head + index;
    return at < ring->capacity ? at : at - ring->capacity;
}

/* Keeps the entries from `first` up to `end`, which may be past the last. It writes into the
 * journal, and leaves the commit to the caller. */
HOT void ring_keep(const struct locked_shard *locked, struct ring *ring, size_t first, size_t end)
{
    ring->head = ring_index(ring, first);
    ring->count = end - first;
    shard_write(locked, &ring->header->position, (uint64_t)ring->head << 32 | ring->count);
}

/* Gives a state, in one step, a chunk that starts with this header and these bytes, or with room
 * for them if they are NULL. A missing slot has been granted room. A failure changes nothing. */
ration_status ring_write(struct state *state, struct ring_header header, const void *bytes,
                         size_t size, int64_t expires_at_us);

/* Gives a state that is not live an empty ring with room for an entry, which lives for this
 * microsecond. Slots may move. */
ration_status ring_start(struct state *state, size_t width);

/* Moves the entries for which `keeps` is true, or all if it is NULL, to a chunk with room for
 * `wanted`, which is no fewer. So a failure or a kill after this has changed nothing. */
typedef bool ring_filter(const struct state *state, const void *entry);
ration_status ring_move(const struct state *state, const struct ring *ring, size_t wanted,
                        ring_filter *keeps);

/* Moves a ring that is far too large to a smaller chunk, if there is one to be had. */
void ring_shrink(const struct state *state, const struct ring *ring);

#endif
