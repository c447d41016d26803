/* The circular array in a log's or a receipt list's chunk. */
#ifndef RATION_RING_H
#define RATION_RING_H

#include "algorithm/log.h"
#include "store/local/table/ids.h"

/* A checked copy of a ring's shape. A log's single hit reads as a ring of one, without a header;
 * `entries` then points into this struct, which is therefore never copied. */
struct ring {
    struct ring_header *header;
    uint8_t *entries;
    size_t width; /* of an entry */
    size_t capacity, head, count;
    struct hit single;
};

/* The value of a log's slot that holds one hit by itself, as most keys' logs do. A cost of 0 stands
 * for a log whose hits are unknown, and which counts as used up until it expires. */
#define SINGLE_MAX_COST 4095

static inline uint64_t single_value(int64_t period_us, int64_t cost)
{
    return (uint64_t)period_us << 13 | (uint64_t)cost << 1 | 1;
}

static inline int64_t single_period_us(uint64_t value)
{
    return (int64_t)(value >> 13);
}

static inline int64_t single_cost(uint64_t value)
{
    return (int64_t)(value >> 1 & SINGLE_MAX_COST);
}

/* The slot is a live log or receipt list. */
ration_status ring_open(const struct place *place, const struct slot *slot, struct ring *ring,
                        ration_error *error);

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

static inline struct hit_log ring_as_log(const struct ring *ring, const struct slot *slot)
{
    return (struct hit_log){
        .hits = (const struct hit *)ring->entries,
        .capacity = ring->capacity,
        .head = ring->head,
        .count = ring->count,
        .base = ring->header != NULL ? ring->header->base : 0,
        .expires_at_us = slot->expires_at_us,
    };
}

/* Keeps the entries from `first` up to `end`, which may be one past the last. It writes into the
 * journal, and leaves the commit to the caller. */
void ring_keep(const struct place *place, struct ring *ring, size_t first, size_t end);

/* Gives the ring a chunk for `wanted` entries, if its own is too small or far too large. What it
 * holds stays the same, so a failure or a kill after this has changed nothing. */
ration_status ring_fit(const struct place *place, struct slot *slot, struct ring *ring,
                       size_t wanted, ration_error *error);

/* Opens the ring of a log or receipt list, or adds an empty one that lives for this microsecond.
 * `*slot` is what slot_find() gave, and becomes the ring's slot. */
ration_status ring_open_or_add(struct place *place, struct state_id id, struct slot **slot,
                               struct ring *ring, ration_error *error);

#endif
