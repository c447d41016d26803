#include "store/local/space/ring.h"

#include "store/local/space/sweep.h"

#define SIFT_SAMPLES 128

static unsigned order_for(const struct ring *ring, size_t wanted)
{
    return order_of_size(sizeof(struct ring_header) + wanted * ring->width);
}

/* Swaps the slot's chunk, if it has one, for the loose one. */
static void adopt_loose(const struct locked_shard *locked, struct slot *slot, int64_t expires_at_us)
{
    uint64_t chunk = locked->shard->loose;
    shard_write(locked, &locked->shard->loose, slot_chunk(slot));
    shard_write(locked, &slot->value, chunk);
    slot_set_expiry(locked, slot, expires_at_us);
    shard_commit(locked);
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    (void)chunk_free_loose(locked, NULL);
}

ration_status ring_write(const struct locked_shard *locked, struct state_id id,
                         struct ring_header header, const void *bytes, size_t size,
                         int64_t expires_at_us, ration_error *error)
{
    struct slot like = {.id = {id.word[0], id.word[1]}};
    TRY(chunk_allocate(locked, &like, order_of_size(sizeof header + size), error));
    struct ring_header *chunk = chunk_address(locked->table, locked->shard->loose);
    header.owner = chunk->owner;
    *chunk = header;
    memmove(chunk + 1, bytes, size);
    struct slot *slot = slot_find(locked, id);
    if (slot == NULL)
        TRY(slot_insert(locked, id, 0, 0, &slot, error));
    adopt_loose(locked, slot, expires_at_us);
    return RATION_OK;
}

static bool keeps_all(const void *context, const void *entry)
{
    (void)context;
    (void)entry;
    return true;
}

/* The new chunk has room for `wanted` entries, which is at least as many as are kept. */
static ration_status move(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                          size_t wanted, ring_filter *keeps, const void *context,
                          ration_error *error)
{
    TRY(chunk_allocate(locked, slot, order_for(ring, wanted), error));
    struct ring_header *header = chunk_address(locked->table, locked->shard->loose);
    size_t kept = 0;
    for (size_t i = 0; i < ring->count && kept < wanted; i++)
        if (keeps(context, ring_entry(ring, i)))
            memcpy((uint8_t *)(header + 1) + kept++ * ring->width, ring_entry(ring, i),
                   ring->width);
    header->position = kept;
    header->base = ring->header != NULL ? ring->header->base : 0;
    header->mark = ring->header != NULL ? ring->header->mark : 0;
    adopt_loose(locked, slot, most(slot->expires_at_us, locked->now_us + 1));
    return ring_open(locked, slot, ring->width, ring, error);
}

ration_status ring_fit(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                       size_t wanted, ration_error *error)
{
    if (ring->header == NULL || wanted > ring->capacity)
        return move(locked, slot, ring, ring->count + 1, keeps_all, NULL, error);
    if ((ring->count + 1) * RING_SHRINK_RATIO > ring->capacity)
        return RATION_OK;
    /* If there is no smaller chunk to be had, the larger one will do. */
    struct locked_shard shrinking = *locked;
    shrinking.request =
        &(struct room_request){.at_once = is_at_once(locked), .room = ROOM_FOR_OPERATOR};
    (void)move(&shrinking, slot, ring, 2 * (ring->count + 1), keeps_all, NULL, NULL);
    return ring_open(locked, slot, ring->width, ring, error);
}

/* Judges by every `step`th entry. With a quarter to spare, the next sifting is as far away as this
 * one was long. */
static size_t wanted_after_sifting(const struct ring *ring, size_t step, ring_filter *keeps,
                                   const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < ring->count; i += step)
        kept += keeps(context, ring_entry(ring, i)) ? step : 0;
    return kept + kept / 4 + 1;
}

ration_status ring_sift(const struct locked_shard *locked, struct slot *slot, struct ring *ring,
                        ring_filter *keeps, const void *context, ration_error *error)
{
    /* A long ring is not read through, take after take, to learn that no chunk will hold it. */
    size_t step = (ring->count / SIFT_SAMPLES) | 1;
    if (step > 1)
        TRY(chunk_allocate(locked, slot,
                           order_for(ring, wanted_after_sifting(ring, step, keeps, context)),
                           error));
    return move(locked, slot, ring, wanted_after_sifting(ring, 1, keeps, context), keeps, context,
                error);
}

/* A key that comes and goes, as one with a lease does, need not free its chunk and get another. */
static bool can_be_reused(const struct locked_shard *locked, const struct slot *slot, size_t width,
                          size_t wanted, struct ring *ring)
{
    return slot != NULL && slot_chunk(slot) != 0 &&
           ring_open(locked, slot, width, ring, NULL) == RATION_OK && ring->capacity >= wanted &&
           ring->capacity < wanted * RING_SHRINK_RATIO;
}

ration_status ring_start(struct locked_shard *locked, struct state_id id, struct slot **slot,
                         size_t width, size_t wanted, struct ring *ring, ration_error *error)
{
    if (can_be_reused(locked, *slot, width, wanted, ring)) {
        ring->head = 0;
        ring->header->mark = 0;
        ring_keep(locked, ring, 0, 0);
        slot_set_expiry(locked, *slot, locked->now_us + 1);
        shard_commit(locked);
        return RATION_OK;
    }
    if (*slot != NULL)
        TRY(slot_remove(locked, *slot, error));
    TRY(slot_insert(locked, id, 0, 0, slot, error));
    *ring = (struct ring){.width = width};
    ration_status status = move(locked, *slot, ring, wanted, keeps_all, NULL, error);
    /* Or a flood that finds no log space would fill the shard with these. */
    if (status != RATION_OK && slot_remove(locked, *slot, NULL) == RATION_OK)
        *slot = NULL;
    return status;
}
