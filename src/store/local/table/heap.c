#include "store/local/table/heap.h"

#include "store/local/table/slots.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FIRST_ORDER 3
#define LAST_ORDER 31

/* Arrays of this many slots come straight from the kernel. free() would keep them from it. */
#define MAPPED_SLOTS 1024

/* An array is given back when less than one part in this many is filled. */
#define SHRINK_RATIO 8

static struct slot *allocate(uint64_t slot_count)
{
    size_t size = slot_count * sizeof(struct slot);
    if (slot_count < MAPPED_SLOTS) {
        void *slots = aligned_alloc(CACHE_LINE, size);
        return slots != NULL ? memset(slots, 0, size) : NULL;
    }
    void *slots =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return slots != MAP_FAILED ? slots : NULL;
}

void heap_free_slots(const struct place *place)
{
    if (place->slot_count < MAPPED_SLOTS)
        free(place->slots);
    else
        munmap(place->slots, place->slot_count * sizeof(struct slot));
}

ration_status heap_fit(struct place *place, uint64_t extra, ration_error *error)
{
    unsigned order = FIRST_ORDER;
    while (order < LAST_ORDER && UINT64_C(1) << order < 2 * (place->shard->filled + extra))
        order++;
    struct place fitted = *place;
    fitted.slot_count = UINT64_C(1) << order;
    if (fitted.slot_count == place->slot_count)
        return RATION_OK;
    fitted.slots = allocate(fitted.slot_count);
    if (fitted.slots == NULL)
        return fail_no_memory(error);
    uint64_t filled = 0;
    for (uint64_t i = 0; i < place->slot_count; i++)
        filled += slot_is_taken(&place->slots[i]) && slot_copy(&fitted, &place->slots[i]);
    place_write(place, &place->shard->heap_slots, (uintptr_t)fitted.slots + order);
    place_write(place, &place->shard->filled, filled);
    place_commit(place);
    heap_free_slots(place);
    *place = fitted;
    return RATION_OK;
}

void heap_shrink(struct place *place)
{
    if (!table_is_file(place->table) && place->slot_count >= MAPPED_SLOTS &&
        place->shard->filled < place->slot_count / SHRINK_RATIO)
        (void)heap_fit(place, place->shard->filled, NULL);
}

void heap_trim(const struct table *table)
{
    if (table_is_file(table))
        return;
#ifdef __GLIBC__
    malloc_trim(0); /* musl does so by itself */
#endif
}
