#include "store/local/space/heap.h"

#include "store/local/space/ceiling.h"
#include "store/local/table/shard.h"
#include "store/local/table/slots.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#define FIRST_ORDER 3
#define LAST_ORDER 31

/* Arrays of this many slots come straight from the kernel. free() would keep them from it. */
#define MAPPED_SLOTS 1024

/* Moving more slots than this is not for a caller that cannot wait. */
#define AT_ONCE_SLOTS 32768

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

void heap_free_slots(const struct locked_shard *locked)
{
    if (locked->slot_count < MAPPED_SLOTS)
        free(locked->slots);
    else
        munmap(locked->slots, locked->slot_count * sizeof(struct slot));
}

/* A shard's first slots are there whatever the ceiling. */
static ration_status count_bytes(const struct locked_shard *locked, int64_t bytes,
                                 ration_error *error)
{
    struct table *table = locked->table;
    TRY(space_enter(table, is_at_once(locked), error));
    bool allowed =
        bytes < 0 || locked->slot_count == 0 || ceiling_allows(table, true, (uint64_t)bytes);
    word_store(&table->space->claimed, table->space->claimed + (allowed ? (uint64_t)bytes : 0));
    space_leave(table);
    return allowed ? RATION_OK : RATION_FULL;
}

ration_status heap_fit(struct locked_shard *locked, uint64_t extra, ration_error *error)
{
    unsigned order = FIRST_ORDER;
    while (order < LAST_ORDER && UINT64_C(1) << order < 2 * (locked->shard->filled + extra))
        order++;
    struct locked_shard fitted = *locked;
    fitted.slot_count = UINT64_C(1) << order;
    if (fitted.slot_count == locked->slot_count)
        return RATION_OK;
    int64_t bytes = (int64_t)((fitted.slot_count - locked->slot_count) * sizeof(struct slot));
    if (bytes > 0 && locked->slot_count != 0 &&
        !ceiling_allows(locked->table, true, (uint64_t)bytes))
        return RATION_FULL;
    if (locked->slot_count > AT_ONCE_SLOTS && is_at_once(locked))
        return fail(error, RATION_BUSY, "the store has to grow first");
    fitted.slots = allocate(fitted.slot_count);
    ration_status status =
        fitted.slots != NULL ? count_bytes(locked, bytes, error) : fail_no_memory(error);
    if (status != RATION_OK) {
        if (fitted.slots != NULL)
            heap_free_slots(&fitted);
        return status;
    }
    uint64_t filled = 0;
    for (uint64_t i = 0; i < locked->slot_count; i++)
        filled += slot_is_taken(&locked->slots[i]) && slot_copy(&fitted, &locked->slots[i]);
    shard_write(locked, &locked->shard->heap_slots, (uintptr_t)fitted.slots + order);
    shard_write(locked, &locked->shard->share, fitted.slot_count / 4 * 3 - 1);
    shard_commit(locked);
    locked->shard->filled = filled;
    heap_free_slots(locked);
    *locked = fitted;
    return RATION_OK;
}

void heap_shrink(struct locked_shard *locked)
{
    if (!locked->table->is_file && locked->slot_count >= MAPPED_SLOTS &&
        locked->shard->filled < locked->slot_count / SHRINK_RATIO)
        (void)heap_fit(locked, locked->shard->filled, NULL);
}

void heap_trim(const struct table *table)
{
    if (table->is_file)
        return;
#ifdef __GLIBC__
    malloc_trim(0); /* musl does so by itself */
#endif
}
