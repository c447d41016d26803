/* Converting a file of format 1 or 2.
 *
 * The new parts are built behind the old ones, which are only read, and one write of the header
 * then makes them the store. So a kill leaves the file in one format or the other, and it keeps its
 * name, owner and mode. Its states are marked ID_FORMER, for former.c. */
#include "store/local/file/file.h"
#include "store/local/file/old_layout.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* A multiple of any page size, so that all the old pages can be given back. */
#define START_ALIGNMENT 65536
#define MAX_GRID_SIDE (1 << 24)

struct old_file {
    uint8_t *bytes; /* a private mapping, in which journals are rolled back */
    uint64_t size;
    const struct old_header *header;
    struct old_extension parts;
    uint64_t slot_count; /* of those that are kept */
    int64_t now_us;      /* the latest that any shard has seen */
    struct table *table;
    bool has_overflowed;
};

static ration_status fail_to_convert(int cause, ration_error *error)
{
    return fail_to(error, "convert it to format 3, for which it needs twice its size for a moment",
                   cause);
}

/* ---- Reading --------------------------------------------------------------------------------- */

static uint64_t slots_offset(const struct old_grid *grid)
{
    return grid->offset + grid->shard_count * sizeof(struct old_shard);
}

static uint64_t grid_end(const struct old_grid *grid)
{
    return slots_offset(grid) + grid->shard_count * grid->slots_per_shard * sizeof(struct slot);
}

static uint64_t log_space_before(const struct old_extension *parts, uint64_t index)
{
    return index > 0 ? parts->arenas[index - 1].end : 0;
}

/* Where the log space would begin in the file, if it were all in this arena. */
static uint64_t arena_origin(const struct old_extension *parts, uint64_t index)
{
    return parts->arenas[index].offset + arena_tree_size(parts->arenas[index].end) -
           log_space_before(parts, index);
}

static bool is_grid(const struct old_grid *grid, uint64_t end)
{
    return grid->shard_count - 1 < MAX_GRID_SIDE && grid->slots_per_shard <= MAX_GRID_SIDE &&
           grid->capacity <= MAX_KEYS && grid->offset >= FILE_HEADER_SIZE && grid->offset <= end &&
           grid->offset % CACHE_LINE == 0 && grid_end(grid) <= end;
}

static bool are_plausible(const struct old_extension *parts)
{
    bool plausible = is_grid(&parts->grid, parts->end) &&
                     is_grid(&parts->earlier_grid, parts->end) &&
                     parts->arena_count <= OLD_MAX_ARENAS;
    for (uint64_t i = 0; plausible && i < parts->arena_count; i++) {
        uint64_t end = parts->arenas[i].end;
        plausible = end <= MAX_LOG_SPACE && end > log_space_before(parts, i) &&
                    parts->arenas[i].offset <= parts->end &&
                    parts->arenas[i].offset % CACHE_LINE == 0 &&
                    arena_origin(parts, i) + end <= parts->end;
    }
    return plausible;
}

static ration_status read_parts(struct old_file *old, ration_error *error)
{
    struct old_shape shape = old->header->shape;
    struct old_extension *parts = &old->parts;
    struct old_grid grid = {FILE_HEADER_SIZE, shape.shard_count, shape.slots_per_shard,
                            shape.capacity};
    *parts = (struct old_extension){.grid = grid,
                                    .earlier_grid = grid,
                                    .arena_count = shape.log_space != 0,
                                    .arenas = {{grid_end(&grid), shape.log_space}}};
    parts->end = arena_origin(parts, 0) + shape.log_space;
    shape.version = 1;
    bool valid = shape.checksum == digest_of(&shape, offsetof(struct old_shape, checksum)).word[0];
    uint64_t offset = old->header->extension & ~(uint64_t)OLD_SPLITTING;
    if (valid && offset != 0) {
        if (offset > old->size - sizeof *parts)
            return fail_truncated(error, old->size);
        memcpy(parts, old->bytes + offset, sizeof *parts);
        valid =
            parts->checksum == digest_of(parts, offsetof(struct old_extension, checksum)).word[0];
    }
    if (!valid || !are_plausible(parts))
        return fail_damaged(error, "its header is not valid; remove it to start afresh");
    return parts->end > old->size ? fail_truncated(error, old->size) : RATION_OK;
}

/* NULL unless the slot's chunk is there, and is its own. */
static const struct ring_header *old_chunk(const struct old_file *old, const struct slot *slot)
{
    const struct old_extension *parts = &old->parts;
    uint64_t offset = chunk_offset(slot->value);
    uint64_t i = 0;
    while (i < parts->arena_count && offset >= parts->arenas[i].end)
        i++;
    if (i == parts->arena_count || chunk_size(slot->value) > parts->arenas[i].end - offset)
        return NULL;
    const struct ring_header *ring = (void *)(old->bytes + (arena_origin(parts, i) + offset));
    return id_fold(ring->owner ^ slot->id[0]) == (uint32_t)slot->id[1] ? ring : NULL;
}

typedef void slot_reader(struct old_file *old, struct slot slot);

static void read_shard(struct old_file *old, const struct old_grid *grid, uint64_t index,
                       slot_reader *read)
{
    struct old_shard *shard = (struct old_shard *)(old->bytes + grid->offset) + index;
    const struct slot *slots =
        (const struct slot *)(old->bytes + slots_offset(grid)) + index * grid->slots_per_shard;
    if (shard->journal.count != 0)
        (void)journal_roll_back((struct region){(uintptr_t)old->bytes, old->parts.end},
                                &shard->journal);
    int64_t now_us = is_store_time(shard->now_us) ? shard->now_us : 0;
    old->now_us = most(old->now_us, now_us);
    /* Only a file's first grid can be from format 1. */
    uint64_t tagging = grid->offset == FILE_HEADER_SIZE ? shard->tagging : UINT64_MAX;
    for (uint64_t i = 0; i < grid->slots_per_shard; i++) {
        struct slot slot = slots[i];
        if (!slot_is_taken(&slot) || slot.expires_at_us <= now_us || slot.id[0] == 0 ||
            position_of(slot.id[0]) * grid->shard_count >> 32 != index)
            continue;
        if (tagging == OLD_TAGS_NONE ||
            (tagging == OLD_TAGS_UNDER_WAY && slot.id[1] >> 32 != UINT32_MAX))
            slot.id[1] = (uint64_t)TAG_UNKNOWN << 32 | id_fold(slot.id[1]);
        slot.id[1] &= ~(ID_FORMER | ID_EXTENDED);
        read(old, slot);
    }
}

/* Gives each slot that has not expired, with its id as format 3 has it. */
static void read_slots(struct old_file *old, slot_reader *read)
{
    const struct old_grid *grid = &old->parts.grid;
    const struct old_grid *earlier =
        old->header->extension & OLD_SPLITTING ? &old->parts.earlier_grid : grid;
    const struct old_shard *shards = (const struct old_shard *)(old->bytes + earlier->offset);
    uint64_t split = grid->shard_count / earlier->shard_count;
    for (uint64_t index = 0; index < earlier->shard_count; index++) {
        if (shards[index].now_us != OLD_SHARD_SPLIT)
            read_shard(old, earlier, index, read);
        else
            for (uint64_t part = index * split; part < (index + 1) * split; part++)
                read_shard(old, grid, part, read);
    }
}

/* ---- Writing --------------------------------------------------------------------------------- */

static void count_slot(struct old_file *old, struct slot slot)
{
    (void)slot;
    old->slot_count++;
}

/* A chunk keeps its place in the log space. One that is lost gets a name that recovery salvages. */
static void copy_chunk(const struct old_file *old, struct slot *slot)
{
    const struct ring_header *from = old_chunk(old, slot);
    if (from == NULL) {
        slot->value = chunk_name(0, 0);
        return;
    }
    slot->value += shape_parts(&old->table->shape).chunks;
    struct ring_header *ring = chunk_address(old->table, slot->value);
    bool is_text = slot_type(slot) == SLOT_BLOCK_TEXT;
    size_t size = chunk_size(slot->value) - sizeof *ring;
    /* Beyond its text, a chunk may have that of a key that is blocked no longer. */
    memcpy(ring + 1, from + 1, is_text && from->position < size ? from->position : size);
    *ring = (struct ring_header){.owner = ring_owner(slot_id(slot)),
                                 .position = from->position,
                                 .base = is_text ? 0 : from->base,
                                 .mark = is_text && size > 512};
}

static void copy_slot(struct old_file *old, struct slot slot)
{
    if (slot_chunk(&slot) != 0)
        copy_chunk(old, &slot);
    if (slot_type(&slot) % SLOT_RECEIPTS != KIND_BLOCK)
        slot.id[1] |= ID_FORMER;
    struct locked_shard locked = shard_near(old->table, position_of(slot.id[0]));
    old->has_overflowed |= !slot_copy(&locked, &slot);
    locked.shard->now_us = old->now_us;
    locked.shard->former_until_us = most(locked.shard->former_until_us, slot.expires_at_us);
    old->table->header->former_until_us =
        most(old->table->header->former_until_us, slot.expires_at_us);
}

static struct file_header new_header(const struct old_file *old)
{
    const struct old_header *from = old->header;
    const struct old_extension *parts = &old->parts;
    uint64_t keys = larger(larger(parts->grid.capacity, old->slot_count), 1);
    struct file_shape shape =
        shape_for(keys, log_space_before(parts, parts->arena_count), from->shape.secret);
    shape.long_hash = (from->features & OLD_FEATURE_SHORT_HASH) == 0;
    shape.start = (parts->end + START_ALIGNMENT - 1) / START_ALIGNMENT * START_ALIGNMENT;

    struct file_header header = shape_header(&shape, DEFAULT_MAX_SIZE);
    header.lock = owner_number(&old->table->owner);
    header.home = from->home;
    header.epoch_us = from->epoch_us - (from->epoch_us > OLD_EPOCH_FENCE / 2 ? OLD_EPOCH_FENCE : 0);
    header.wall_skew_us = from->wall_skew_us;
    header.has_old_part = 1;
    for (size_t i = 0; i < MAX_CLEARED_SCOPES; i++)
        header.cleared_tags[i] = from->cleared_tags[i] & TAG_MASK;
    return header;
}

/* Until the end the header is this process's alone. */
static ration_status build(struct old_file *old, struct file_header *header, ration_error *error)
{
    struct table *table = old->table;
    int fd = table->owner.fd;
    /* Whatever lies beyond the old parts is from an attempt that was killed. */
    int cause = ftruncate(fd, (off_t)old->parts.end) == 0 ? shape_write(fd, &header->shape) : errno;
    if (cause != 0)
        return fail_to_convert(cause, error);
    TRY(file_map(table, header, error));
    table->header = header;
    read_slots(old, copy_slot);
    if (old->has_overflowed)
        return fail_damaged(error, "its keys are not spread as hashes are");
    (void)file_recover(table, header->end);
    return fdatasync(fd) == 0 ? RATION_OK : fail_to_convert(errno, error);
}

static ration_status convert_mapped(struct old_file *old, ration_error *error)
{
    int fd = old->table->owner.fd;
    TRY(read_parts(old, error));
    read_slots(old, count_slot);
    union {
        struct file_header header;
        uint8_t bytes[FILE_HEADER_SIZE];
    } page = {.bytes = {0}};
    page.header = new_header(old);
    ration_status status = build(old, &page.header, error);
    file_unmap(old->table);
    old->table->header = NULL;
    if (status != RATION_OK) {
        (void)!ftruncate(fd, (off_t)old->parts.end);
        return status;
    }
    int cause = disk_write(fd, &page, sizeof page, 0);
    return cause == 0 && fdatasync(fd) == 0 ? RATION_OK
                                            : fail_to_convert(cause != 0 ? cause : errno, error);
}

/* The header's lock is held, so no one is joining. */
static ration_status convert_locked(struct table *table, ration_error *error)
{
    if (owner_older_release_joined(&table->owner))
        return fail(
            error, RATION_UNAVAILABLE,
            "the file has to be converted to format 3, but a program with an older release of "
            "ration has it open; restart that with this release (`fuser` shows which it is)");
    struct stat file;
    if (fstat(table->owner.fd, &file) != 0)
        return fail_to_convert(errno, error);
    struct old_file old = {.size = (uint64_t)file.st_size, .table = table};
    old.bytes = mmap(NULL, old.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     table->owner.fd, 0);
    if (old.bytes == MAP_FAILED)
        return fail_to_convert(errno, error);
    old.header = (const struct old_header *)old.bytes;
    ration_status status = convert_mapped(&old, error);
    munmap(old.bytes, old.size);
    return status;
}

ration_status file_convert(struct table *table, ration_error *error)
{
    struct old_header *header =
        mmap(NULL, FILE_HEADER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, table->owner.fd, 0);
    if (header == MAP_FAILED)
        return fail_to(error, "map it", errno);
    ration_status status =
        lock_wait(&header->lock, NULL, &table->owner,
                  most(table->store.timeout_us, RECOVERY_TIMEOUT_US), &(bool){false}, error);
    if (status == RATION_OK) {
        if (header->shape.version < FILE_VERSION)
            status = convert_locked(table, error);
        lock_release(&header->lock);
    }
    munmap(header, FILE_HEADER_SIZE);
    return status;
}
