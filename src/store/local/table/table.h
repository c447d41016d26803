/* The table behind memory: and file: stores. A key's hash picks a shard, which has a lock, a
 * journal and an array of slots. All of a key's states share a shard and a home slot. */
#ifndef RATION_TABLE_H
#define RATION_TABLE_H

#include "base/siphash.h"
#include "os/cycle_clock.h"
#include "store/local/table/journal.h"
#include "store/local/table/lock.h"
#include "store/store.h"

/* Where this process looks first for a position's shard: see directory.c. */
struct directory {
    uint64_t cell_count;
    /* Until a file has grown the cells are its first shards, so a take need not read one. */
    struct shard *first_shard; /* else NULL */
    uint64_t slot_count, shard_size;
    struct directory *older; /* which other threads may still be reading */
    /* A shard's offset in cache lines, shifted left by CELL_SHIFT, plus the count of its slots. */
    _Atomic uint64_t cells[];
};
#define CELL_SHIFT 22

struct table {
    ration_store store;
    uint64_t hash_start[4]; /* from sip_start(), the secret and the namespace */
    bool long_hash;
    bool is_file;
    uint32_t namespace_tag;
    struct directory *_Atomic directory;
    struct region region; /* for a file, all that is mapped: more than it has yet */
    struct file_header *header;
    struct space *space;
    struct cycle_clock cycle_clock; /* on the store's time, which no time namespace changes */
    struct owner owner;
    int64_t epoch_us;
    _Atomic int64_t skew_due_us; /* when to note the wall clock next; INT64_MAX for never */
    struct file_shape shape;     /* this process's own, checked copy */

    /* What this process has learnt when room was short. */
    _Atomic uint64_t memory_limit;        /* 0 until it is needed */
    _Atomic uint64_t search_position;     /* where the search for log space goes on */
    _Atomic int64_t search_debt_until_us; /* until when its searches in vain are being paid for */
    /* Of log space, then of slots: growth has failed, and is not tried again before this time
     * unless the header has another max_size. */
    struct {
        _Atomic int64_t until_us;
        _Atomic uint64_t max_size;
    } stunted[2];
};

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* ---- Memory ---------------------------------------------------------------------------------- */

/* The memory that is there. */
HOT struct region table_region(const struct table *table)
{
    uint64_t end = word_load(&table->header->end);
    return (struct region){table->region.base, smaller(end, table->region.size)};
}

HOT void *table_at(const struct table *table, uint64_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): on the heap an offset is an address. */
    return (void *)(table->region.base + offset);
}

static inline uint64_t table_offset(const struct table *table, const void *address)
{
    return (uintptr_t)address - table->region.base;
}

/* NULL unless these bytes are there. */
HOT void *table_span(const struct table *table, uint64_t offset, uint64_t size)
{
    uint64_t end = table_region(table).size;
    bool is_there = offset >= FILE_HEADER_SIZE && offset <= end && size <= end - offset;
    return is_there ? table_at(table, offset) : NULL;
}

#define fail_damaged(error, what) fail(error, RATION_DAMAGED, "the store is damaged: %s", what)

/* For a part that lies outside table_region(). */
#define fail_beyond(table, error, what)                                                            \
    (word_load(&(table)->header->end) > (table)->region.size                                       \
         ? fail(error, RATION_UNAVAILABLE,                                                         \
                "the file has outgrown what this process could map of it; open it again")          \
         : fail_damaged(error, what))

/* ---- Keys ------------------------------------------------------------------------------------ */

/* A key in a scope. */
struct key_hash {
    uint64_t word[2];
    uint32_t tag; /* names the scope and the namespace; 0 for plain rules outside any */
};

HOT uint32_t scope_tag(const struct table *table, const struct scope *scope)
{
    return ((uint32_t)(scope->salt[1] >> 32) & TAG_MASK) ^ table->namespace_tag;
}

/* The first word, which places a key, is always SipHash-1-3's. The second only tells apart keys
 * that share the first, so it is taken from the state, which saves a tenth of a take. */
HOT struct key_hash table_hash_plain(const struct table *table, const void *key, size_t key_len)
{
    const uint64_t *start = table->hash_start;
    uint64_t v[4] = {start[0], start[1], start[2], start[3]};
    uint64_t first = sip_first_word(v, 1, 3, key, key_len);
    return (struct key_hash){{first, UNLIKELY(table->long_hash) ? sip_second_word(v, 3) : v[1]},
                             table->namespace_tag};
}

HOT struct key_hash hash_in_scope(const struct table *table, struct key_hash plain,
                                  const struct scope *scope)
{
    return (struct key_hash){{plain.word[0] ^ scope->salt[0], plain.word[1] ^ scope->salt[1]},
                             scope_tag(table, scope)};
}

HOT struct key_hash table_hash(const struct table *table, const struct scope *scope,
                               const void *key, size_t key_len)
{
    return hash_in_scope(table, table_hash_plain(table, key, key_len), scope);
}

/* The high half of the hash's first word picks the shard, and the low half the home slot. */
HOT uint64_t position_of(uint64_t hash)
{
    return hash >> 32;
}

/* ---- Operations ------------------------------------------------------------------------------ */

/* Who is asking for room, from the first to be turned away to the last. */
enum room {
    ROOM_FOR_TEXT, /* of a penalty, which nothing gives way to */
    ROOM_FOR_NEW_KEY,
    ROOM_FOR_LIVE_KEY, /* or for its penalty */
    ROOM_FOR_NETWORK,  /* the four levels of a call's `sharing` */
    ROOM_FOR_WIDE_NETWORK,
    ROOM_FOR_POOL,
    ROOM_FOR_OPERATOR /* which may have whatever is left */
};

/* One caller's work on the table. If it lacks room that could be had with no lock held, it notes
 * that here and fails; it is run again after more_room(), and a last time to make do. */
struct operation {
    ration_error *error; /* may be NULL, and may be written even if the operation succeeds */
    bool at_once;        /* RATION_BUSY rather than wait for a lock */
    bool has_waited;     /* for a lock, so that a time read before is stale */
    enum room room;
    bool past_ceiling; /* a file may grow beyond it, if it may grow at all */
    unsigned rounds;
    bool is_final; /* no more room is to be had */
    struct lack {
        const struct shard *shard; /* that has to grow, or NULL */
        uint64_t position;         /* its last */
        bool of_log_space;         /* instead; then the chunk's order, and who asked */
        unsigned order;
        uint32_t tag;
        enum room room;
    } lack;
};

/* Whether it has lacked room that more_room() may yet find. */
static inline bool may_get_room(const struct operation *operation)
{
    return !operation->is_final && (operation->lack.shard != NULL || operation->lack.of_log_space);
}

/* A shard, its slots and the time. The functions that take one need its lock held, unless they say
 * not, and explain a failure in its operation. */
struct locked_shard {
    struct table *table;
    struct shard *shard;
    struct slot *slots;
    uint64_t slot_count;
    int64_t now_us;
    struct operation *operation; /* NULL to ask at once, as for a new key, and explain nothing */
};

/* For a seldom call out of inline code. Made field by field, it lets the original stay in
 * registers. */
HOT struct locked_shard locked_copy(const struct locked_shard *locked)
{
    return (struct locked_shard){locked->table,      locked->shard,  locked->slots,
                                 locked->slot_count, locked->now_us, locked->operation};
}

HOT bool is_at_once(const struct locked_shard *locked)
{
    return locked->operation == NULL || locked->operation->at_once;
}

HOT ration_error *error_of(const struct locked_shard *locked)
{
    return locked->operation != NULL ? locked->operation->error : NULL;
}

HOT ration_status report_damage(const struct locked_shard *locked, const char *what)
{
    return fail_damaged(error_of(locked), what);
}

HOT void shard_write(const struct locked_shard *locked, void *word, uint64_t value)
{
    journal_write(locked->table->region, &locked->shard->journal, word, value);
}

HOT void shard_commit(const struct locked_shard *locked)
{
    journal_commit(&locked->shard->journal);
}

/* The space's lock is held, and releasing it commits. */
static inline void space_write(const struct table *table, void *word, uint64_t value)
{
    journal_write(table->region, &table->space->journal, word, value);
}

/* ---- Finding a shard, without a lock: directory.c -------------------------------------------- */

/* The lowest position in one of `count` even parts. */
static inline uint64_t part_start(uint64_t index, uint64_t count)
{
    return ((index << 32) + count - 1) / count;
}

static inline uint64_t shard_size(uint64_t slot_count)
{
    return sizeof(struct shard) + slot_count * sizeof(struct slot);
}

/* One of `count` first shards, before it has slots. */
static inline struct shard shard_empty(uint64_t index, uint64_t count)
{
    return (struct shard){.next_expiry_us = INT64_MAX,
                          .first = part_start(index, count),
                          .end = part_start(index + 1, count)};
}

/* Fills a new directory with the first shards, which lie one after another from `offset` on. */
ration_status directory_open(struct table *table, uint64_t offset, uint64_t slot_count,
                             ration_error *error);
void directory_close(struct table *table);

/* One of the first shards. */
struct locked_shard directory_first_shard(struct table *table, uint64_t index);

/* False unless a shard of a file, with its slots, could be at that offset. */
bool shard_at(struct table *table, uint64_t offset, struct locked_shard *locked);

/* The position's shard, unless that is being split. */
ration_status directory_find(struct table *table, uint64_t position, struct locked_shard *locked,
                             ration_error *error);

/* On the heap the slots may move until the lock is held. */
HOT void find_heap_slots(struct locked_shard *locked)
{
    if (LIKELY(locked->table->is_file))
        return;
    uint64_t packed = word_load(&locked->shard->heap_slots);
    locked->slot_count = UINT64_C(1) << packed % CACHE_LINE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one word, so that it changes at once. */
    locked->slots = (struct slot *)(packed - packed % CACHE_LINE);
}

HOT struct locked_shard shard_in_cell(struct table *table, uint64_t cell)
{
    struct shard *shard = table_at(table, (cell >> CELL_SHIFT) * CACHE_LINE);
    struct locked_shard locked = {table, shard, (struct slot *)(shard + 1),
                                  .slot_count = cell % (1U << CELL_SHIFT)};
    find_heap_slots(&locked);
    return locked;
}

/* Where the search for a position's shard starts. */
HOT struct locked_shard shard_near(struct table *table, uint64_t position)
{
    struct directory *directory = atomic_load_explicit(&table->directory, memory_order_acquire);
    uint64_t index = position * directory->cell_count >> 32;
    if (UNLIKELY(directory->first_shard == NULL))
        return shard_in_cell(table,
                             atomic_load_explicit(&directory->cells[index], memory_order_acquire));
    struct shard *shard = (void *)((char *)directory->first_shard + index * directory->shard_size);
    return (struct locked_shard){table, shard, (struct slot *)(shard + 1),
                                 .slot_count = directory->slot_count};
}

HOT struct slot *home_slot(const struct locked_shard *locked, uint64_t hash)
{
    return &locked->slots[(hash & UINT32_MAX) * locked->slot_count >> 32];
}

/* shard_near(), which also starts to fetch the slots that an operation will need. */
HOT struct locked_shard table_prefetch(struct table *table, struct key_hash hash)
{
    struct locked_shard locked = shard_near(table, position_of(hash.word[0]));
    const char *home = (const char *)home_slot(&locked, hash.word[0]);
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + CACHE_LINE, 1);
    return locked;
}

#endif
