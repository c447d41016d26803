/* The table behind memory: and file: stores. A key's hash picks a shard, which has a lock, a
 * journal and an array of slots. All of a key's states share a shard and a home slot. */
#ifndef RATION_TABLE_H
#define RATION_TABLE_H

#include "base/error.h"
#include "base/siphash.h"
#include "os/cycle_clock.h"
#include "store/local/table/journal.h"
#include "store/local/table/owner.h"
#include "store/store.h"

/* Where this process looks first for a hash's shard: see directory.h. A cell is the shard's offset
 * in cache lines, shifted left by CELL_SHIFT, plus the count of its slots. */
#define CELL_SHIFT 22
struct directory {
    uint64_t cell_count;
    /* Until a file has grown, the cells are its first shards, which saves every take reading one.
     */
    struct shard *first_shard; /* else NULL */
    uint64_t slot_count, shard_size;
    struct directory *older; /* which other threads may still be reading */
    _Atomic uint64_t cells[];
};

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
    struct shortage {
        _Atomic uint64_t memory_limit; /* 0 until it is needed */
        /* Of log space, then of slots: growth has failed, and is not tried again before this time
         * unless the header has another max_size. */
        struct stunted {
            _Atomic int64_t until_us;
            _Atomic uint64_t max_size;
        } stunted[2];
        _Atomic uint64_t position;     /* where the search for log space goes on */
        _Atomic int64_t busy_until_us; /* until when its searches in vain are being paid for */
    } shortage;
};

/* The memory that is there. */
HOT struct region table_region(const struct table *table)
{
    uint64_t end = word_load(&table->header->end);
    return (struct region){table->region.base, end < table->region.size ? end : table->region.size};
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
    return offset >= FILE_HEADER_SIZE && offset <= end && size <= end - offset
               ? table_at(table, offset)
               : NULL;
}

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

HOT struct key_hash table_hash(const struct table *table, const struct scope *scope,
                               const void *key, size_t key_len)
{
    struct key_hash hash = table_hash_plain(table, key, key_len);
    return (struct key_hash){{hash.word[0] ^ scope->salt[0], hash.word[1] ^ scope->salt[1]},
                             scope_tag(table, scope)};
}

/* The high half of the hash's first word picks the shard, and the low half the home slot. */
HOT uint64_t position_of(uint64_t hash)
{
    return hash >> 32;
}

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

/* How an operation asks for room, and what it has lacked that could be had with no lock held. */
struct room_request {
    bool at_once; /* RATION_BUSY rather than wait for a lock */
    enum room room;
    bool past_ceiling; /* a file may grow beyond it, if it may grow at all */
    unsigned rounds;
    bool is_final; /* no more is to be had, so it should make do */
    struct lack {
        bool of_slots, of_log_space;
        uint64_t position; /* the last of the shard that has to grow */
        const struct shard *shard;
        unsigned order; /* of the chunk */
        uint32_t tag;
        enum room room;
    } lack;
};

/* A shard, its slots and the time. The functions that take one need its lock held, unless they say
 * not. */
struct locked_shard {
    struct table *table;
    struct shard *shard;
    struct slot *slots;
    uint64_t slot_count;
    int64_t now_us;
    struct room_request *request; /* NULL to ask at once, as for a new key */
};

/* For a seldom call out of inline code. Made field by field, it lets the original stay in
 * registers. */
HOT struct locked_shard locked_copy(const struct locked_shard *locked)
{
    return (struct locked_shard){locked->table,      locked->shard,  locked->slots,
                                 locked->slot_count, locked->now_us, locked->request};
}

HOT bool is_at_once(const struct locked_shard *locked)
{
    return locked->request == NULL || locked->request->at_once;
}

HOT void find_heap_slots(struct locked_shard *locked)
{
    uint64_t packed = word_load(&locked->shard->heap_slots);
    locked->slot_count = UINT64_C(1) << packed % CACHE_LINE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one word, so that it changes at once. */
    locked->slots = (struct slot *)(packed - packed % CACHE_LINE);
}

/* Needs no lock, but on the heap the slots may move until it is held. */
HOT struct locked_shard shard_in_cell(struct table *table, uint64_t cell)
{
    struct shard *shard = table_at(table, (cell >> CELL_SHIFT) * CACHE_LINE);
    struct locked_shard locked = {.table = table,
                                  .shard = shard,
                                  .slots = (struct slot *)(shard + 1),
                                  .slot_count = cell % (1U << CELL_SHIFT)};
    if (UNLIKELY(!table->is_file))
        find_heap_slots(&locked);
    return locked;
}

/* Where the search for a position's shard starts. Needs no lock. */
HOT struct locked_shard shard_near(struct table *table, uint64_t position)
{
    struct directory *directory = atomic_load_explicit(&table->directory, memory_order_acquire);
    uint64_t index = position * directory->cell_count >> 32;
    if (UNLIKELY(directory->first_shard == NULL))
        return shard_in_cell(table,
                             atomic_load_explicit(&directory->cells[index], memory_order_acquire));
    struct shard *shard =
        (struct shard *)((char *)directory->first_shard + index * directory->shard_size);
    return (struct locked_shard){.table = table,
                                 .shard = shard,
                                 .slots = (struct slot *)(shard + 1),
                                 .slot_count = directory->slot_count};
}

HOT bool shard_covers(const struct locked_shard *locked, uint64_t hash)
{
    return position_of(hash) >= locked->shard->first && position_of(hash) < locked->shard->end;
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

#define fail_damaged(error, what) fail(error, RATION_DAMAGED, "the store is damaged: %s", what)

/* For a part that lies outside table_region(). */
#define fail_beyond(table, error, what)                                                            \
    (word_load(&(table)->header->end) > (table)->region.size                                       \
         ? fail(error, RATION_UNAVAILABLE,                                                         \
                "the file has outgrown what this process could map of it; open it again")          \
         : fail_damaged(error, what))

#endif
