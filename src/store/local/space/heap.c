/* A memory: store has a file's parts on the heap. Its shards never split: their slots move to an
 * array that suits their number, because it also has to shrink. */
#include "os/random.h"
#include "store/local/space/space.h"

#include <stdlib.h>
#include <sys/mman.h>

#define SHARD_COUNT 32
#define FIRST_ORDER 3
#define LAST_ORDER 31

/* Arrays of this many slots come straight from the kernel. free() would keep them from it. */
#define MAPPED_SLOTS 1024

/* Moving more slots than this is not for a caller that cannot wait. */
#define AT_ONCE_SLOTS 32768

/* An array is given back when less than one part in this many is filled. */
#define SHRINK_RATIO 8

struct heap_parts {
    struct file_header header;
    struct space space;
    struct shard shards[SHARD_COUNT];
};

static struct slot *allocate_slots(uint64_t slot_count)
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

static void free_slots(const struct locked_shard *locked)
{
    if (locked->slot_count < MAPPED_SLOTS)
        free(locked->slots);
    else
        munmap(locked->slots, locked->slot_count * sizeof(struct slot));
}

/* A shard's first slots are there whatever the ceiling. */
static bool is_allowed(const struct locked_shard *locked, int64_t bytes)
{
    return bytes < 0 || locked->slot_count == 0 ||
           ceiling_allows(locked->table, true, (uint64_t)bytes);
}

static ration_status count_bytes(const struct locked_shard *locked, int64_t bytes)
{
    struct table *table = locked->table;
    TRY(space_enter(table, is_at_once(locked), error_of(locked)));
    bool allowed = is_allowed(locked, bytes);
    word_store(&table->space->claimed, table->space->claimed + (allowed ? (uint64_t)bytes : 0));
    space_leave(table);
    return allowed ? RATION_OK : RATION_FULL;
}

ration_status heap_fit(struct locked_shard *locked, uint64_t extra)
{
    unsigned order = FIRST_ORDER;
    while (order < LAST_ORDER && UINT64_C(1) << order < 2 * (locked->shard->filled + extra))
        order++;
    struct locked_shard fitted = *locked;
    fitted.slot_count = UINT64_C(1) << order;
    int64_t bytes = (int64_t)((fitted.slot_count - locked->slot_count) * sizeof(struct slot));
    if (bytes == 0 || !is_allowed(locked, bytes))
        return bytes == 0 ? RATION_OK : RATION_FULL;
    if (locked->slot_count > AT_ONCE_SLOTS && is_at_once(locked))
        return fail(error_of(locked), RATION_BUSY, "the store has to grow first");
    fitted.slots = allocate_slots(fitted.slot_count);
    if (fitted.slots == NULL)
        return fail_no_memory(error_of(locked));
    ration_status status = count_bytes(locked, bytes);
    if (status != RATION_OK) {
        free_slots(&fitted);
        return status;
    }
    uint64_t filled = 0;
    for (uint64_t i = 0; i < locked->slot_count; i++)
        filled += slot_is_taken(&locked->slots[i]) && slot_copy(&fitted, &locked->slots[i]);
    shard_write(locked, &locked->shard->heap_slots, (uintptr_t)fitted.slots + order);
    shard_write(locked, &locked->shard->share, fitted.slot_count / 4 * 3 - 1);
    shard_commit(locked);
    locked->shard->filled = filled;
    free_slots(locked);
    *locked = fitted;
    return RATION_OK;
}

void heap_shrink(struct locked_shard *locked)
{
    if (!locked->table->is_file && locked->slot_count >= MAPPED_SLOTS &&
        locked->shard->filled < locked->slot_count / SHRINK_RATIO)
        (void)heap_fit(locked, locked->shard->filled);
}

ration_status heap_open(struct table *table, uint64_t max_size, ration_error *error)
{
    uint64_t secret[2];
    TRY(owner_start(&table->owner, -1, NULL, error));
    TRY(random_draw(secret, error));
    sip_start(table->hash_start, secret);
    struct heap_parts *parts = aligned_alloc(CACHE_LINE, sizeof *parts);
    if (parts == NULL)
        return fail_no_memory(error);
    memset(parts, 0, sizeof *parts);
    parts->header.end = table->region.size = UINT64_MAX;
    parts->header.max_size = max_size;
    parts->space.claimed = sizeof parts->shards;
    parts->space.shard_count = table->shape.shard_count = SHARD_COUNT;
    table->header = &parts->header;
    table->space = &parts->space;
    TRY(directory_open(table, table_offset(table, parts->shards), 0, error));
    for (uint64_t i = 0; i < SHARD_COUNT; i++) {
        parts->shards[i] = shard_empty(i, SHARD_COUNT);
        if (heap_fit(&(struct locked_shard){table, .shard = &parts->shards[i]}, 0) != RATION_OK)
            return fail_no_memory(error);
    }
    return RATION_OK;
}

/* In a forked child, a thread of the parent may have been halfway through a change. */
void heap_close(struct table *table)
{
    struct heap_parts *parts = (struct heap_parts *)table->header;
    if (parts != NULL)
        journal_roll_back(table->region, &parts->space.journal);
    for (size_t i = 0; parts != NULL && i < SHARD_COUNT && parts->shards[i].heap_slots != 0; i++) {
        journal_roll_back(table->region, &parts->shards[i].journal);
        struct locked_shard locked = directory_first_shard(table, i);
        if (locked.shard->loose != 0)
            free(chunk_address(table, locked.shard->loose));
        for (const struct slot *slot = locked.slots; slot < slots_end(&locked); slot++)
            if (slot_chunk(slot) != 0)
                free(chunk_address(table, slot->value));
        free_slots(&locked);
    }
    directory_close(table);
    free(parts);
}
