#include "store/local/space/ring.h"

#include "store/local/space/sweep.h"

#define SIFT_SAMPLES 128

static unsigned order_for(const struct ring *ring, size_t wanted)
{
    return order_of_size(sizeof(struct ring_header) + wanted * ring->width);
}

/* Swaps the slot's chunk, if it has one, for the loose one. */
static void adopt_loose(const struct place *place, struct slot *slot, int64_t expires_at_us)
{
    uint64_t chunk = place->shard->loose;
    place_write(place, &place->shard->loose, slot_chunk(slot));
    place_write(place, &slot->value, chunk);
    slot_set_expiry(place, slot, expires_at_us);
    place_commit(place);
    /* A chunk that cannot be freed now stays loose, and goes with the next. */
    (void)chunk_free_loose(place, NULL);
}

ration_status ring_write(const struct place *place, struct state_id id, struct ring_header header,
                         const void *bytes, size_t size, int64_t expires_at_us, ration_error *error)
{
    struct slot like = {.id = {id.word[0], id.word[1]}};
    TRY(chunk_allocate(place, &like, order_of_size(sizeof header + size), error));
    struct ring_header *chunk = chunk_address(place->table, place->shard->loose);
    header.owner = chunk->owner;
    *chunk = header;
    memmove(chunk + 1, bytes, size);
    struct slot *slot = slot_find(place, id);
    if (slot == NULL)
        TRY(slot_insert(place, id, 0, 0, &slot, error));
    adopt_loose(place, slot, expires_at_us);
    return RATION_OK;
}

static bool keeps_all(const void *context, const void *entry)
{
    (void)context;
    (void)entry;
    return true;
}

/* The new chunk has room for `wanted` entries, which is at least as many as are kept. */
static ration_status move(const struct place *place, struct slot *slot, struct ring *ring,
                          size_t wanted, ring_filter *keeps, const void *context,
                          ration_error *error)
{
    TRY(chunk_allocate(place, slot, order_for(ring, wanted), error));
    struct ring_header *header = chunk_address(place->table, place->shard->loose);
    size_t kept = 0;
    for (size_t i = 0; i < ring->count && kept < wanted; i++)
        if (keeps(context, ring_entry(ring, i)))
            memcpy((uint8_t *)(header + 1) + kept++ * ring->width, ring_entry(ring, i),
                   ring->width);
    header->position = kept;
    header->base = ring->header != NULL ? ring->header->base : 0;
    header->mark = ring->header != NULL ? ring->header->mark : 0;
    adopt_loose(place, slot, most(slot->expires_at_us, place->now_us + 1));
    return ring_open(place, slot, ring->width, ring, error);
}

ration_status ring_fit(const struct place *place, struct slot *slot, struct ring *ring,
                       size_t wanted, ration_error *error)
{
    if (ring->header == NULL || wanted > ring->capacity)
        return move(place, slot, ring, ring->count + 1, keeps_all, NULL, error);
    if ((ring->count + 1) * RING_SHRINK_RATIO > ring->capacity)
        return RATION_OK;
    /* If there is no smaller chunk to be had, the larger one will do. */
    struct place shrinking = *place;
    shrinking.request =
        &(struct room_request){.at_once = place_is_at_once(place), .room = ROOM_FOR_OPERATOR};
    (void)move(&shrinking, slot, ring, 2 * (ring->count + 1), keeps_all, NULL, NULL);
    return ring_open(place, slot, ring->width, ring, error);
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

ration_status ring_sift(const struct place *place, struct slot *slot, struct ring *ring,
                        ring_filter *keeps, const void *context, ration_error *error)
{
    /* A long ring is not read through, take after take, to learn that no chunk will hold it. */
    size_t step = (ring->count / SIFT_SAMPLES) | 1;
    if (step > 1)
        TRY(chunk_allocate(
            place, slot, order_for(ring, wanted_after_sifting(ring, step, keeps, context)), error));
    return move(place, slot, ring, wanted_after_sifting(ring, 1, keeps, context), keeps, context,
                error);
}

/* A key that comes and goes, as one with a lease does, need not free its chunk and get another. */
static bool can_be_reused(const struct place *place, const struct slot *slot, size_t width,
                          size_t wanted, struct ring *ring)
{
    return slot != NULL && slot_chunk(slot) != 0 &&
           ring_open(place, slot, width, ring, NULL) == RATION_OK && ring->capacity >= wanted &&
           ring->capacity < wanted * RING_SHRINK_RATIO;
}

ration_status ring_start(struct place *place, struct state_id id, struct slot **slot, size_t width,
                         size_t wanted, struct ring *ring, ration_error *error)
{
    if (can_be_reused(place, *slot, width, wanted, ring)) {
        ring->head = 0;
        ring->header->mark = 0;
        ring_keep(place, ring, 0, 0);
        slot_set_expiry(place, *slot, place->now_us + 1);
        place_commit(place);
        return RATION_OK;
    }
    if (*slot != NULL)
        TRY(slot_remove(place, *slot, error));
    TRY(slot_insert(place, id, 0, 0, slot, error));
    *ring = (struct ring){.width = width};
    ration_status status = move(place, *slot, ring, wanted, keeps_all, NULL, error);
    /* Or a flood that finds no log space would fill the shard with these. */
    if (status != RATION_OK && slot_remove(place, *slot, NULL) == RATION_OK)
        *slot = NULL;
    return status;
}
