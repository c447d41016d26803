/* The circular array in a slot's chunk. Its entries are hits, receipts or bytes. */
#ifndef RATION_RING_H
#define RATION_RING_H

#include "store/local/space/chunk.h"

/* A ring moves to a smaller chunk when it fills less than one part in this many. */
#define RING_SHRINK_RATIO 8

/* A checked copy of a ring's shape. */
struct ring {
    struct ring_header *header; /* NULL for entries that have no chunk yet */
    uint8_t *entries;
    size_t width; /* of an entry */
    size_t capacity, head, count;
};

HOT size_t ring_capacity(unsigned order, size_t width)
{
    return ((CHUNK_MIN_SIZE << order) - sizeof(struct ring_header)) / width;
}

/* Inline, so that the width is a constant to divide by. */
HOT ration_status ring_open(const struct locked_shard *locked, const struct slot *slot,
                            size_t width, struct ring *ring, ration_error *error)
{
    uint64_t chunk = word_load(&slot->value);
    struct ring_header *header = chunk_address(locked->table, chunk);
    if (header == NULL || !slot_owns_ring(slot, header)) {
        *ring = (struct ring){0};
        return fail_beyond(locked->table, error,
                           "a key's log is not where its slot says; clear the key");
    }
    uint64_t position = word_load(&header->position);
    *ring = (struct ring){.header = header,
                          .entries = (uint8_t *)(header + 1),
                          .width = width,
                          .capacity = ring_capacity(chunk_order(chunk), width),
                          .head = position >> 32,
                          .count = position & UINT32_MAX};
    if (ring->head >= ring->capacity || ring->count > ring->capacity)
        return fail_damaged(error, "a key's log is longer than its chunk; clear the key");
    return RATION_OK;
}

/* Gives a state an empty ring for `wanted` entries, with its head at 0, that lives for this
 * microsecond. `*slot` is what slot_find() gave, and becomes the ring's slot. Slots may move. */
ration_status ring_start(struct locked_shard *locked, struct state_id id, struct slot **slot,
                         size_t width, size_t wanted, struct ring *ring, ration_error *error);

/* Gives the id's slot, in one step, a chunk that starts with this header and these bytes. A missing
 * slot has been granted room. After a failure it is as it was. */
ration_status ring_write(const struct locked_shard *locked, struct state_id id,
                         struct ring_header header, const void *bytes, size_t size,
                         int64_t expires_at_us, ration_error *error);

/* `index` counts from the head, and is at most the capacity. */
static inline size_t ring_index(const struct ring *ring, size_t index)
{
    size_t at = ring->head + index;
    return at < ring->capacity ? at : at - ring->capacity;
}

static inline void *ring_entry(const struct ring *ring, size_t index)
{
    return ring->entries + ring_index(ring, index) * ring->width;
}

/* Keeps the entries from `first` up to `end`, which may be past the last. It writes into the
 * journal, and leaves the commit to the caller. */
HOT void ring_keep(const struct locked_shard *locked, struct ring *ring, size_t first, size_t end)
{
    ring->head = ring_index(ring, first);
    ring->count = end - first;
    shard_write(locked, &ring->header->position, (uint64_t)ring->head << 32 | ring->count);
}

/* Gives the ring a chunk for `wanted` entries, if its own is too small or far too large. What it
 * holds stays the same, so a failure or a kill after this has changed nothing. */
ration_status ring_fit(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                       size_t wanted, ration_error *error);

/* Moves the entries for which `keeps` is true to a chunk with room for more. */
typedef bool ring_filter(const void *context, const void *entry);
ration_status ring_sift(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                        ring_filter *keeps, const void *context, ration_error *error);

#endif
