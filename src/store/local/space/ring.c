#include "store/local/space/ring.h"

/* Allocates the loose chunk, with this header and room for `size` bytes after it. */
static ration_status prepare(const struct state *state, struct ring_header header, size_t size,
                             struct ring_header **chunk)
{
    TRY(chunk_allocate(state, sizeof header + size));
    *chunk = chunk_address(state->locked->table, state->locked->shard->loose);
    header.owner = (*chunk)->owner;
    **chunk = header;
    return RATION_OK;
}

ration_status ring_write(struct state *state, struct ring_header header, const void *bytes,
                         size_t size, int64_t expires_at_us)
{
    struct ring_header *chunk;
    TRY(prepare(state, header, size, &chunk));
    if (bytes != NULL)
        memmove(chunk + 1, bytes, size);
    if (state->slot == NULL)
        TRY(state_insert(state, 0, 0));
    chunk_install(state->locked, state->slot, expires_at_us);
    return RATION_OK;
}

ration_status ring_start(struct state *state, size_t width)
{
    const struct locked_shard *locked = state->locked;
    /* A key that comes and goes, as one with a lease does, keeps its chunk. */
    struct ring ring;
    if (state->slot != NULL && slot_chunk(state->slot) != 0 &&
        ring_open(locked, state->slot, width, &ring) == RATION_OK &&
        ring.capacity < RING_SHRINK_RATIO) {
        ring.header->mark = 0;
        ring_keep(locked, &ring, 0, 0);
        slot_set_expiry(locked, state->slot, locked->now_us + 1);
        shard_commit(locked);
        return RATION_OK;
    }
    TRY(slot_remove(locked, state->slot));
    state->slot = NULL;
    return ring_write(state, (struct ring_header){0}, NULL, width, locked->now_us + 1);
}

ration_status ring_move(const struct state *state, const struct ring *ring, size_t wanted,
                        ring_filter *keeps)
{
    struct ring_header *chunk;
    TRY(prepare(state, *ring->header, wanted * ring->width, &chunk));
    size_t kept = 0;
    for (size_t i = 0; i < ring->count && kept < wanted; i++) {
        const char *entry = (char *)(ring->header + 1) + ring_index(ring, i) * ring->width;
        if (keeps == NULL || keeps(state, entry))
            memcpy((char *)(chunk + 1) + kept++ * ring->width, entry, ring->width);
    }
    chunk->position = kept;
    chunk_install(state->locked, state->slot, state->slot->expires_at_us);
    return RATION_OK;
}

void ring_shrink(const struct state *state, const struct ring *ring)
{
    if ((ring->count + 1) * RING_SHRINK_RATIO > ring->capacity)
        return;
    /* It may have any room, and its failure is no lack. */
    struct locked_shard locked = *state->locked;
    locked.operation =
        &(struct operation){.at_once = is_at_once(&locked), .room = ROOM_FOR_OPERATOR};
    struct state shrinking = {&locked, state->id, state->slot, state->rule};
    (void)ring_move(&shrinking, ring, 2 * (ring->count + 1), NULL);
}
