/* Enlarging a file while it is in use, a bounded step at a time and by whoever needs it.
 *
 * A step claims bytes at the file's end, for an arena or for a shard's heir. An arena can be used
 * at once. An heir gets a copy of the keys at the top of its shard's range, and no one looks at it
 * until one word links the shard to it. So a kill leaves every key in exactly one place, and at
 * most an heir that the next split will use. tests/local/split.pml is a model of this. */
#include "store/local/file/file.h"

/* A shard with a smaller share is not worth keeping: it hands all its keys to a larger one. */
#define LEAST_SHARE 3584

/* Log space grows by a quarter, in steps of this much until it has so many that they have to be
 * larger. */
#define LEAST_ARENA (UINT64_C(4) << 10)
#define USUAL_ARENA (UINT64_C(4) << 20)
#define ARENAS_PER_DOUBLING 64

static ration_status fail_to_enlarge(uint64_t size, int cause, ration_error *error)
{
    return fail(error, RATION_UNAVAILABLE, "cannot enlarge it by %llu bytes: %s",
                (unsigned long long)size, SHOWN_ERRNO(cause));
}

/* Gets `size` bytes, which may hold anything. They are the caller's once it commits the space's
 * journal, and until then the next caller's. */
static ration_status claim(struct table *table, uint64_t size, uint64_t *offset,
                           ration_error *error)
{
    uint64_t end = table->header->end;
    *offset = table->space->claimed;
    if (*offset > end || *offset % CACHE_LINE != 0 || *offset < shape_parts(&table->shape).end)
        return fail_damaged(error, "the record of its growth is not valid");
    if (*offset + size > table->region.size)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot map %llu bytes of it; raise this process's limit on address space",
                    (unsigned long long)(*offset + size));
    if (*offset + size > end) {
        TRY(owner_check_descriptor(&table->owner, error));
        int cause = disk_allocate(table->owner.fd, end, *offset + size);
        if (cause != 0) {
            space_cut_back(table);
            return fail_to_enlarge(size, cause, error);
        }
        __atomic_store_n(&table->header->end, *offset + size, __ATOMIC_RELEASE);
    }
    space_write(table, &table->space->claimed, *offset + size);
    return RATION_OK;
}

/* ---- Slots ----------------------------------------------------------------------------------- */

/* An heir with this share gets this many positions. */
struct split {
    uint64_t share, span;
};

static ration_status claim_heir(const struct locked_shard *locked, uint64_t share)
{
    struct table *table = locked->table;
    uint64_t slot_count = slots_for_share(share);
    uint64_t offset;
    TRY(space_enter(table, false, error_of(locked)));
    ration_status status = RATION_FULL;
    if (locked->operation->past_ceiling || ceiling_allows(table, true, shard_size(slot_count)))
        status = claim(table, shard_size(slot_count), &offset, error_of(locked));
    if (status == RATION_OK) {
        *(struct shard *)table_at(table, offset) =
            (struct shard){.share = share, .slot_count = slot_count};
        space_write(table, &locked->shard->heir, offset);
        space_write(table, &table->space->shard_count, table->space->shard_count + 1);
    }
    space_leave(table);
    return status;
}

static ration_status fill_heir(const struct locked_shard *locked, const struct locked_shard *heir,
                               uint64_t first)
{
    const struct shard *shard = locked->shard;
    /* Field by field, so that its sizes outlast a kill. */
    heir->shard->now_us = shard->now_us;
    heir->shard->next_expiry_us = shard->next_expiry_us;
    heir->shard->blocked_until_us = shard->blocked_until_us;
    heir->shard->former_until_us = shard->former_until_us;
    heir->shard->orders_until_us = shard->orders_until_us;
    heir->shard->first = first;
    heir->shard->end = shard->end;
    heir->shard->next = shard->next;
    memset(heir->slots, 0, heir->slot_count * sizeof(struct slot));
    for (const struct slot *slot = locked->slots; slot < slots_end(locked); slot++)
        if (slot_is_taken(slot) && position_of(slot->id[0]) >= first && !slot_copy(heir, slot))
            return report_damage(locked, "a key is not in its own shard");
    slots_recount(heir);
    return RATION_OK;
}

static ration_status split_shard(const struct locked_shard *locked, struct split split)
{
    struct shard *shard = locked->shard;
    TRY(chunk_free_loose(locked));
    if (shard->heir == 0)
        TRY(claim_heir(locked, split.share));
    struct locked_shard heir;
    if (!shard_at(locked->table, shard->heir, &heir))
        return fail_beyond(locked->table, error_of(locked), "a shard's heir is nowhere");
    /* A process that was killed may have claimed it for less. */
    if (heir.shard->share < split.share)
        split.span = larger(split.span * heir.shard->share / split.share, 1);
    TRY(fill_heir(locked, &heir, shard->end - split.span));
    __atomic_store_n(&shard->next, shard->heir, __ATOMIC_RELEASE);
    shard_finish_split(locked);
    return RATION_OK;
}

static ration_status lock_to_split(struct locked_shard *locked, struct table *table,
                                   uint64_t position, struct operation *operation)
{
    TRY(shard_lock(locked, table, position, operation));
    const struct shard *shard = locked->shard;
    if (shard->first + 4 <= shard->end && shard->end <= POSITION_END &&
        shard->share <= locked->slot_count && shard->filled <= locked->slot_count)
        return RATION_OK;
    shard_leave(locked);
    return report_damage(locked, "a shard's header is not valid");
}

/* Shards that were all halved would all fill at once, and then all be half empty. So each gives up
 * between a quarter and a half, to an heir that this fills about as well. */
static struct split split_when_full(const struct shard *shard)
{
    uint64_t span = shard->end - shard->first;
    if (shard->share < LEAST_SHARE)
        return (struct split){larger(2 * shard->share, 64), span};
    uint64_t in_1024 = 256 + (shard->end * 0x9e3779b97f4a7c15 >> 56);
    return (struct split){larger(shard->share * in_1024 / (1024 - in_1024), LEAST_SHARE),
                          span * in_1024 / 1024};
}

/* The next step towards holding its part of `keys`. The span is 0 if it does. */
static struct split split_for(const struct shard *shard, uint64_t keys)
{
    uint64_t span = shard->end - shard->first;
    uint64_t mean = keys * span >> 32;
    if ((span == POSITION_END ? mean : mean + spread_of(mean)) <= shard->share)
        return (struct split){0};
    mean = larger(mean, shard->filled);
    uint64_t kept = shard->share < LEAST_SHARE ? 0 : shard->share - spread_of(shard->share);
    uint64_t given = (mean - kept) / larger((mean - kept) / SHARD_KEYS, 1);
    given = larger(given, smaller(LEAST_SHARE, mean / 2));
    return (struct split){given + (span == POSITION_END && given == mean ? 0 : spread_of(given)),
                          (span * given + mean - 1) / mean};
}

static ration_status enlarge_slots(struct table *table, uint64_t keys, ration_error *error)
{
    uint64_t old_end = word_load(&table->header->end);
    struct operation operation = {error, .past_ceiling = true};
    for (uint64_t position = 0; position < POSITION_END;) {
        struct locked_shard locked;
        TRY(lock_to_split(&locked, table, position, &operation));
        struct split split = split_for(locked.shard, keys);
        ration_status status = split.span != 0 ? split_shard(&locked, split) : RATION_OK;
        position = split.span != 0 ? position : locked.shard->end;
        shard_leave(&locked);
        TRY(status);
    }
    disk_use_huge_pages(table->owner.fd, old_end, word_load(&table->header->end));
    word_store(&table->header->capacity, larger(keys, word_load(&table->header->capacity)));
    word_store(&table->header->shards_at_capacity, word_load(&table->space->shard_count));
    return RATION_OK;
}

/* It takes no lock: a shard that is split meanwhile only makes the answer a little low. */
ration_status file_capacity(struct table *table, uint64_t *keys, ration_error *error)
{
    *keys = word_load(&table->header->capacity);
    if (word_load(&table->header->shards_at_capacity) == word_load(&table->space->shard_count))
        return RATION_OK;
    uint64_t fewest = MAX_KEYS;
    for (uint64_t position = 0; position < POSITION_END;) {
        struct locked_shard locked;
        TRY(directory_find(table, position, &locked, error));
        position = larger(word_load(&locked.shard->end), position + 1);
        uint64_t span = larger(position - locked.shard->first, 1);
        uint64_t share = smaller(locked.shard->share, locked.slot_count);
        uint64_t mean = span == POSITION_END ? share : share - smaller(share, spread_of(share));
        fewest = smaller(fewest, (mean << 32) / span);
    }
    *keys = larger(*keys, fewest);
    return RATION_OK;
}

/* ---- Log space ------------------------------------------------------------------------------- */

static uint64_t arena_bytes(uint64_t size)
{
    return arena_tree_size(size) + size;
}

/* `size` is a power of two. The space's lock is held. */
static ration_status add_arena(struct table *table, uint64_t size, ration_error *error)
{
    struct space *space = table->space;
    if (space->arena_count >= MAX_ARENAS)
        return fail(error, RATION_UNAVAILABLE, "its log space has been enlarged %d times already",
                    MAX_ARENAS);
    uint64_t offset;
    TRY(claim(table, arena_bytes(size), &offset, error));
    memset(table_at(table, offset), 0, arena_tree_size(size));
    word_store(&space->arenas[space->arena_count],
               chunk_name(offset + arena_tree_size(size), order_of_size(size)));
    /* Others look for room without the lock, and must find the tree blank. */
    space_write(table, &space->arena_count, space->arena_count);
    __atomic_store_n(&space->arena_count, space->arena_count + 1, __ATOMIC_RELEASE);
    space_write(table, &space->log_space, space->log_space + size);
    return RATION_OK;
}

static uint64_t power_of_two_in(uint64_t number)
{
    return UINT64_C(1) << (63 - __builtin_clzll(number | 1));
}

static uint64_t arena_step(uint64_t log_space)
{
    return power_of_two_in(larger(smaller(log_space / 4, USUAL_ARENA),
                                  larger(log_space / ARENAS_PER_DOUBLING, LEAST_ARENA)));
}

static ration_status grow_log_space(struct table *table, const struct lack *lack, bool past_ceiling)
{
    TRY(space_enter(table, false, NULL));
    uint64_t least_size = larger(CHUNK_MIN_SIZE << lack->order, LEAST_ARENA);
    uint64_t size = larger(arena_step(smaller(table->space->log_space, MAX_LOG_SPACE)), least_size);
    while (!past_ceiling && size >= least_size && !ceiling_allows(table, false, arena_bytes(size)))
        size /= 2;
    /* Some process may have enlarged it meanwhile. */
    ration_status status = RATION_OK;
    if (!log_space_has(table, lack))
        status = size >= least_size ? add_arena(table, size, NULL) : RATION_FULL;
    space_leave(table);
    return status;
}

static ration_status enlarge_log_space(struct table *table, uint64_t wanted, ration_error *error)
{
    ration_status status = RATION_OK;
    while (status == RATION_OK && word_load(&table->space->log_space) < wanted) {
        TRY(space_enter(table, false, error));
        uint64_t step = smaller(wanted - smaller(table->space->log_space, wanted),
                                larger(wanted / 8, USUAL_ARENA));
        if (step != 0)
            status = add_arena(table, power_of_two_in(larger(step, CHUNK_MIN_SIZE)), error);
        space_leave(table);
    }
    return status;
}

/* ---- On demand, and by hand ------------------------------------------------------------------ */

ration_status file_grow(struct table *table, const struct lack *lack, bool past_ceiling)
{
    if (lack->of_log_space)
        return grow_log_space(table, lack, past_ceiling);
    struct operation operation = {.past_ceiling = past_ceiling};
    struct locked_shard locked;
    TRY(lock_to_split(&locked, table, lack->position, &operation));
    /* Its last position is another's if some process has split it meanwhile. */
    ration_status status = locked.shard == lack->shard
                               ? split_shard(&locked, split_when_full(locked.shard))
                               : RATION_OK;
    shard_leave(&locked);
    return status;
}

ration_status file_enlarge(struct table *table, uint64_t keys, uint64_t log_space,
                           ration_error *error)
{
    uint64_t capacity = word_load(&table->header->capacity);
    if (keys > capacity)
        TRY(file_capacity(table, &capacity, error));
    log_space = shape_log_space(log_space);
    uint64_t size =
        (keys - smaller(keys, capacity)) * sizeof(struct slot) * 5 / 4 +
        arena_bytes(log_space - smaller(log_space, word_load(&table->space->log_space)));
    if (size == 0)
        return RATION_OK;
    TRY(table_attach(table, error));
    TRY(owner_check_descriptor(&table->owner, error));
    /* Or it would fill the disk before it failed. */
    int cause = disk_check_room(table->owner.fd, word_load(&table->header->end), size);
    if (cause != 0)
        return fail_to_enlarge(size, cause, error);
    if (keys > capacity)
        TRY(enlarge_slots(table, keys, error));
    TRY(enlarge_log_space(table, log_space, error));
    word_store(&table->header->asked_log_space,
               larger(log_space, word_load(&table->header->asked_log_space)));
    return RATION_OK;
}
