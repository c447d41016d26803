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

/* The shards that cover every hash. On the heap each has slots of its own, and the rest is zero. */
struct grid {
    struct shard *shards;
    uint64_t shard_count;
    struct slot *slots;
    uint64_t slots_per_shard;
    uint64_t share;    /* how many slots of a shard are for any new key */
    uint64_t reserved; /* how many more are kept from the scope that took the share */
};

/* The part of a file's log space from `start` up to `end`. */
struct arena {
    uint8_t *tree;
    uint8_t *chunks;
    uint64_t start, end;
};

/* Where a table's parts are: this process's own, checked copy. A view never changes. When the file
 * has grown a new one takes its place, and the old one lasts until the store is closed. */
struct view {
    struct grid grid;      /* where a search for a shard starts */
    struct grid next_grid; /* where it goes on if that shard has been split; else the same */
    uint64_t extension;    /* the header's word that this was made for */
    struct extension shape;
    struct arena arenas[MAX_ARENAS];
    char full_message[128]; /* written once, because a flood gets it for every key */
    struct view *older;
};

struct table {
    ration_store store;
    uint64_t hash_start[4]; /* from sip_start() and the secret */
    bool long_hash;         /* the file lacks FEATURE_SHORT_HASH */
    uint32_t namespace_tag;
    struct view *_Atomic view;
    struct region region;           /* for a file, all that is mapped: more than it has yet */
    const uint64_t *features;       /* the header's; or all of them, on the heap */
    struct cycle_clock cycle_clock; /* on the store's time, which no time namespace changes */
    int64_t epoch_us;
    _Atomic int64_t skew_due_us; /* when to note the wall clock next; INT64_MAX for never */
    struct owner owner;

    /* A file's. In a memory: store they are zero. */
    struct file_header *header;
    struct shortage {
        _Atomic unsigned order;        /* of the last chunk that was not to be had */
        _Atomic uint64_t position;     /* the hash where the search for space goes on */
        _Atomic int64_t busy_until_us; /* until when its searches in vain are being paid for */
    } shortage;
};

static inline bool table_is_file(const struct table *table)
{
    return table->header != NULL;
}

/* Whether all these features are on. One is turned on before any state needs it, and stays on. */
HOT bool table_has(const struct table *table, uint64_t features)
{
    return (word_load(table->features) & features) == features;
}

HOT const struct view *table_view(const struct table *table)
{
    return atomic_load_explicit(&table->view, memory_order_acquire);
}

/* A key in a scope. */
struct key_hash {
    uint64_t word[2];
    uint32_t tag; /* names the scope; 0 for plain rules */
};

HOT uint32_t scope_tag(const struct table *table, const struct scope *scope)
{
    return (uint32_t)(scope->salt[1] >> 32) ^ table->namespace_tag;
}

/* The first word, which places a key, is always SipHash-1-3's. The second only tells apart keys
 * that share the first, so a short hash takes it from the state, and saves a tenth of a take. */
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
HOT uint64_t shard_index(const struct grid *grid, uint64_t hash)
{
    return (hash >> 32) * grid->shard_count >> 32;
}

HOT uint64_t home_index(uint64_t slot_count, uint64_t hash)
{
    return (hash & UINT32_MAX) * slot_count >> 32;
}

/* The lowest hash in a shard. After the last shard it is 0 again. */
static inline uint64_t first_hash(const struct grid *grid, uint64_t index)
{
    return ((index << 32) + grid->shard_count - 1) / grid->shard_count << 32;
}

/* A shard and its slots. The functions that take one need its lock held, unless they say not. */
struct place {
    struct table *table;
    const struct grid *grid;
    struct shard *shard;
    struct slot *slots;
    uint64_t slot_count;
    int64_t now_us;
    bool at_once; /* RATION_BUSY rather than wait for the log space's lock */
};

/* For a seldom call out of inline code. Made field by field, it lets the original stay in
 * registers. */
HOT struct place place_copy(const struct place *place)
{
    return (struct place){place->table,      place->grid,   place->shard,  place->slots,
                          place->slot_count, place->now_us, place->at_once};
}

HOT void place_on_heap(struct place *place)
{
    uint64_t packed = word_load(&place->shard->heap_slots);
    place->slot_count = UINT64_C(1) << packed % CACHE_LINE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one word, so that it changes at once. */
    place->slots = (struct slot *)(packed - packed % CACHE_LINE);
}

/* Needs no lock, but on the heap the slots may move until it is held. */
HOT struct place place_at(struct table *table, const struct grid *grid, uint64_t index)
{
    struct place place = {.table = table, .grid = grid, .shard = &grid->shards[index]};
    if (LIKELY(table_is_file(table))) {
        place.slot_count = grid->slots_per_shard;
        place.slots = grid->slots + index * grid->slots_per_shard;
    } else {
        place_on_heap(&place);
    }
    return place;
}

/* Whether the hash belongs in this shard. Needs no lock. */
HOT bool place_covers(const struct place *place, uint64_t hash)
{
    return &place->grid->shards[shard_index(place->grid, hash)] == place->shard;
}

/* Where the search for a hash's shard starts. Needs no lock. */
HOT struct place place_of(struct table *table, struct key_hash hash)
{
    const struct grid *grid = &table_view(table)->grid;
    return place_at(table, grid, shard_index(grid, hash.word[0]));
}

HOT struct slot *home_slot(const struct place *place, uint64_t hash)
{
    return &place->slots[home_index(place->slot_count, hash)];
}

/* place_of(), which also starts to fetch the slots that an operation will need. */
HOT struct place table_prefetch(struct table *table, struct key_hash hash)
{
    struct place place = place_of(table, hash);
    const char *home = (const char *)home_slot(&place, hash.word[0]);
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + CACHE_LINE, 1);
    return place;
}

HOT void place_write(const struct place *place, void *word, uint64_t value)
{
    journal_write(place->table->region, &place->shard->journal, word, value);
}

HOT void place_commit(const struct place *place)
{
    journal_commit(&place->shard->journal);
}

#define fail_damaged(error, what) fail(error, RATION_DAMAGED, "the store is damaged: %s", what)

#endif
