#include "store/local/file/enlarge.h"

#include "store/local/file/disk.h"
#include "store/local/file/shape.h"
#include "store/local/file/upgrade.h"
#include "store/local/space/chunk.h"
#include "store/local/table/shard.h"

#include <errno.h>
#include <unistd.h>

/* One step of another process's enlargement may be a write to a slow disk. */
#define STEP_TIMEOUT_US (60 * RATION_SECOND)

static void note_progress(const struct table *table)
{
    word_store(&table->header->enlarge_steps, table->header->enlarge_steps + 1);
}

/* A dead process may have written to the new shards. This also takes their page faults, which
 * would otherwise come while the old shard is locked. */
static void empty_shards(struct table *table, const struct grid *grid, uint64_t first,
                         uint64_t count)
{
    for (uint64_t index = first; index < first + count; index++) {
        struct place place = place_at(table, grid, index);
        *place.shard = (struct shard){0};
        memset(place.slots, 0, place.slot_count * sizeof(struct slot));
        note_progress(table);
    }
}

static ration_status copy_shard(const struct place *old, const struct grid *grid, uint64_t first,
                                uint64_t count, ration_error *error)
{
    TRY(chunk_free_loose(old, error));
    for (struct shard *shard = &grid->shards[first]; shard < &grid->shards[first + count];
         shard++) {
        shard->now_us = old->shard->now_us;
        shard->next_expiry_us = old->shard->next_expiry_us;
        shard->tagging = old->shard->tagging;
        shard->blocked_until_us = old->shard->blocked_until_us;
    }
    for (const struct slot *slot = old->slots; slot < old->slots + old->slot_count; slot++) {
        if (!slot_is_taken(slot))
            continue;
        struct place target = place_at(old->table, grid, shard_index(grid, slot->id[0]));
        if (!place_covers(old, slot->id[0]) || !slot_copy(&target, slot))
            return fail_damaged(error, "a key is not in its own shard");
        target.shard->filled++;
        target.shard->held += slot_chunk(slot) != 0 ? chunk_size(slot->value) : 0;
    }
    __atomic_store_n(&old->shard->now_us, SHARD_SPLIT, __ATOMIC_RELEASE);
    return RATION_OK;
}

static ration_status split_shard(struct table *table, const struct view *view, uint64_t index,
                                 ration_error *error)
{
    if (shard_is_split(&view->grid.shards[index]))
        return RATION_OK;
    uint64_t count = view_split(view);
    empty_shards(table, &view->next_grid, index * count, count);
    struct place old;
    TRY(shard_lock(&old, table, first_hash(&view->grid, index), error));
    ration_status status = copy_shard(&old, &view->next_grid, index * count, count, error);
    shard_leave(&old);
    return status;
}

static ration_status publish(struct table *table, uint64_t extension, ration_error *error)
{
    __atomic_store_n(&table->header->extension, extension, __ATOMIC_RELEASE);
    return view_refresh(table, error);
}

static ration_status split_all(struct table *table, ration_error *error)
{
    const struct view *view = table_view(table);
    if (!view_is_splitting(view))
        return RATION_OK;
    for (uint64_t index = 0; index < view->grid.shard_count; index++)
        TRY(split_shard(table, view, index, error));
    /* A power cut must not find the slots in neither grid. The old shards themselves stay, to
     * point the way for processes that have not noticed yet. */
    if (fdatasync(table->owner.fd) != 0)
        return fail(error, RATION_UNAVAILABLE, "cannot write it: %s", SHOWN_ERRNO(errno));
    const struct grid_shape *old = &view->shape.old_grid;
    disk_give_back(table->owner.fd, grid_slots_offset(old), grid_end(old));
    return publish(table, view->extension - EXTENSION_SPLITTING, error);
}

/* Whatever lies beyond the file's parts is from an attempt that failed. Returns 0 or an errno. */
static int cut_back(const struct table *table)
{
    return ftruncate(table->owner.fd, (off_t)table_view(table)->shape.end) == 0 ? 0 : errno;
}

/* Writes the extension, which nothing names yet. Returns 0 or an errno. */
static int append(const struct table *table, uint64_t offset, const struct extension *next)
{
    int cause = cut_back(table);
    if (cause == 0)
        cause = disk_allocate(table->owner.fd, offset, next->end);
    if (cause != 0)
        return cause;
    if (next->grid.offset > offset)
        disk_use_huge_pages(table->owner.fd, next->grid.offset, grid_end(&next->grid));
    memcpy((uint8_t *)table->header + offset, next, sizeof *next);
    if (next->arena_count > table_view(table)->shape.arena_count) {
        struct arena arena = view_arena(table, next, next->arena_count - 1);
        arena_reset(&arena);
    }
    return fdatasync(table->owner.fd) == 0 ? 0 : errno;
}

static ration_status extend(struct table *table, uint64_t keys, uint64_t log_space,
                            ration_error *error)
{
    const struct extension *parts = &table_view(table)->shape;
    uint64_t offset = shape_next_offset(parts);
    struct extension next = shape_extend(parts, keys, log_space);
    if (next.end > table->region.size)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot map %llu bytes of it; raise this process's limit on address space",
                    (unsigned long long)next.end);
    /* The upgrade comes after the allocation, so that a full disk leaves the file as it was. */
    TRY(file_check_upgradable(table, error));
    int cause = append(table, offset, &next);
    ration_status status =
        cause == 0 ? table_require(table, FEATURE_EXTENSIONS, false, error)
                   : fail(error, RATION_UNAVAILABLE, "cannot enlarge it by %llu bytes: %s",
                          (unsigned long long)(next.end - parts->end), SHOWN_ERRNO(cause));
    if (status != RATION_OK) {
        cut_back(table);
        return status;
    }
    bool splits = next.grid.offset != next.old_grid.offset;
    TRY(publish(table, offset + (splits ? EXTENSION_SPLITTING : 0), error));
    return split_all(table, error);
}

static ration_status enlarge_locked(struct table *table, uint64_t keys, uint64_t log_space,
                                    ration_error *error)
{
    TRY(view_refresh(table, error));
    TRY(split_all(table, error));
    return file_is_smaller(table, keys, log_space)
               ? extend(table, keys, log_space, error)
               : table_require(table, FEATURE_TAGS, false, error);
}

ration_status file_enlarge(struct table *table, uint64_t keys, uint64_t log_space,
                           ration_error *error)
{
    struct file_header *header = table->header;
    bool inherited;
    TRY(table_attach(table, error));
    TRY(owner_check_descriptor(&table->owner, error));
    TRY(lock_wait(&header->enlarge_lock, &header->enlarge_steps, &table->owner,
                  most(table->store.timeout_us, STEP_TIMEOUT_US), &inherited, error));
    ration_status status = enlarge_locked(table, keys, log_space, error);
    lock_release(&header->enlarge_lock);
    return status;
}

bool file_is_smaller(const struct table *table, uint64_t keys, uint64_t log_space)
{
    const struct view *view = table_view(table);
    return keys > view->shape.grid.capacity || log_space > view_log_space(view);
}

bool file_is_half_enlarged(struct table *table)
{
    return view_is_splitting(table_view(table)) &&
           !owner_is_alive(&table->owner, table->header->enlarge_lock);
}
