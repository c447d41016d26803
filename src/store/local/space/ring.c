#include "store/local/space/ring.h"

#include "store/local/space/chunk.h"
#include "store/local/space/room.h"

/* A ring moves to a smaller chunk when it fills less than one part in this many. */
#define SHRINK_RATIO 8

static size_t entry_width(const struct slot *slot)
{
    return slot_type(slot) == KIND_LOG ? sizeof(struct hit) : sizeof(struct kept_receipt);
}

static size_t capacity_of(unsigned order, size_t width)
{
    uint64_t room = (CHUNK_MIN_SIZE << order) - sizeof(struct ring_header);
    return width == sizeof(struct hit) ? room / sizeof(struct hit)
                                       : room / sizeof(struct kept_receipt);
}

static void open_single(const struct slot *slot, struct ring *ring)
{
    int64_t cost = single_cost(slot->value);
    *ring = (struct ring){
        .entries = (uint8_t *)&ring->single,
        .width = sizeof(struct hit),
        .capacity = 1,
        .count = 1,
        .single = {.at_us = slot->expires_at_us - single_period_us(slot->value),
                   .total = (uint64_t)(cost != 0 ? cost : RATION_MAX_COUNT)},
    };
}

ration_status ring_open(const struct place *place, const struct slot *slot, struct ring *ring,
                        ration_error *error)
{
    uint64_t chunk = word_load(&slot->value);
    if (chunk % 2 == 1 && slot_type(slot) == KIND_LOG) {
        open_single(slot, ring);
        return RATION_OK;
    }
    struct ring_header *header = chunk_address(place->table, chunk);
    if (header == NULL || !slot_owns_ring(place, slot, header))
        return fail_damaged(error, "a key's log is not where its slot says; clear the key");
    uint64_t position = word_load(&header->position);
    ring->header = header;
    ring->entries = (uint8_t *)(header + 1);
    ring->width = entry_width(slot);
    ring->capacity = capacity_of(chunk_order(chunk), ring->width);
    ring->head = position >> 32;
    ring->count = position & UINT32_MAX;
    if (ring->head >= ring->capacity || ring->count > ring->capacity)
        return fail_damaged(error, "a key's log is longer than its chunk; clear the key");
    return RATION_OK;
}

void ring_keep(const struct place *place, struct ring *ring, size_t first, size_t end)
{
    ring->head = ring_index(ring, first);
    ring->count = end - first;
    place_write(place, &ring->header->position, (uint64_t)ring->head << 32 | ring->count);
}

static ration_status move(const struct place *place, struct slot *slot, struct ring *ring,
                          size_t wanted, ration_error *error)
{
    unsigned order = 0;
    while (order <= CHUNK_MAX_ORDER && capacity_of(order, ring->width) < wanted)
        order++;
    TRY(chunk_allocate(place, order, error));
    uint64_t chunk = place->shard->loose;
    struct ring_header *header = chunk_address(place->table, chunk);
    if (header == NULL)
        return fail_damaged(error, "a new chunk is outside the log space");
    *header = (struct ring_header){.owner = ring_owner(place, slot),
                                   .position = ring->count,
                                   .base = ring->header != NULL ? ring->header->base : 0};
    for (size_t i = 0; i < ring->count; i++)
        memcpy((uint8_t *)(header + 1) + i * ring->width, ring_entry(ring, i), ring->width);

    place_write(place, &place->shard->loose, slot_chunk(slot));
    place_write(place, &slot->value, chunk);
    if (!slot_is_live(place, slot))
        slot_set_expiry(place, slot, place->now_us + 1);
    place_commit(place);
    TRY(chunk_free_loose(place, error));
    return ring_open(place, slot, ring, error);
}

ration_status ring_fit(const struct place *place, struct slot *slot, struct ring *ring,
                       size_t wanted, ration_error *error)
{
    if (ring->header == NULL || wanted > ring->capacity)
        return move(place, slot, ring, ring->count + 1, error);
    if ((ring->count + 1) * SHRINK_RATIO > ring->capacity)
        return RATION_OK;
    /* If there is no smaller chunk to be had, the larger one will do. */
    (void)move(place, slot, ring, 2 * (ring->count + 1), NULL);
    return ring_open(place, slot, ring, error);
}

ration_status ring_open_or_add(struct place *place, struct state_id id, struct slot **slot,
                               struct ring *ring, ration_error *error)
{
    if (slot_is_live(place, *slot))
        return ring_open(place, *slot, ring, error);
    if (*slot != NULL)
        TRY(slot_remove(place, *slot, error));
    TRY(slot_insert(place, id, slot, error));
    slot_set_expiry(place, *slot, 0);
    place_commit(place);
    *ring = (struct ring){.width = entry_width(*slot)};
    return move(place, *slot, ring, 1, error);
}
