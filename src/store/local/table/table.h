/* The table behind memory: and file: stores. A key's hash picks a shard, which has a lock, a
 * journal and an array of slots. All of a key's states share a shard and a home slot. */
#ifndef RATION_TABLE_H
#define RATION_TABLE_H

#include "base/error.h"
#include "base/siphash.h"
#include "store/local/table/journal.h"
#include "store/local/table/owner.h"
#include "store/store.h"

/* Where a file's chunks come from. Its shape is this process's own, checked copy. */
struct arena {
    uint8_t *tree;
    uint8_t *chunks;
    uint64_t size;
};

struct table {
    ration_store store;
    uint64_t secret[2];
    struct shard *shards;
    uint64_t shard_count;
    struct region region;
    int64_t epoch_us;
    int64_t timeout_us;
    struct owner owner;

    /* A file's. In a memory: store they are zero. */
    struct file_header *header;
    struct slot *slots;
    uint64_t slots_per_shard;
    uint64_t keys_per_shard;
    uint64_t capacity;
    _Atomic int64_t skew_due_us; /* when to note the wall clock next; 0 until the file is open */
    struct arena arena;
};

static inline bool table_is_file(const struct table *table)
{
    return table->header != NULL;
}

/* A shard and its slots. The functions that take one need its lock held, unless they say not. */
struct place {
    struct table *table;
    struct shard *shard;
    struct slot *slots;
    uint64_t slot_count;
    int64_t now_us;
};

/* The identity of one state, as a slot holds it. */
struct state_id {
    uint64_t word[2];
};

static inline struct state_id id_of(struct digest hash, uint64_t lane, unsigned type)
{
    return (struct state_id){
        {hash.word[0], ((hash.word[1] ^ lane << 4) & ~(uint64_t)SLOT_TYPE_MASK) | type}};
}

static inline struct state_id limit_id(struct digest hash, const struct limit *limit)
{
    return id_of(hash, limit->lane, rule_kind(limit->rule));
}

static inline struct state_id receipt_list_id(struct state_id id)
{
    id.word[1] |= SLOT_RECEIPTS;
    return id;
}

static inline unsigned slot_type(const struct slot *slot)
{
    return slot->id[1] & SLOT_TYPE_MASK;
}

HOT struct digest table_hash(const struct table *table, const struct scope *scope,
                             const struct limit *limit)
{
    struct digest hash = siphash(table->secret, limit->key, limit->key_len);
    return (struct digest){{hash.word[0] ^ scope->salt[0], hash.word[1] ^ scope->salt[1]}};
}

/* The high half of the hash's first word picks the shard, and the low half the home slot. */
static inline uint64_t shard_index(const struct table *table, uint64_t hash)
{
    return (hash >> 32) * table->shard_count >> 32;
}

static inline uint64_t home_index(uint64_t slot_count, uint64_t hash)
{
    return (hash & UINT32_MAX) * slot_count >> 32;
}

HOT void place_on_heap(struct place *place)
{
    uint64_t packed = word_load(&place->shard->heap_slots);
    place->slot_count = UINT64_C(1) << packed % CACHE_LINE;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): one word, so that it changes at once. */
    place->slots = (struct slot *)(packed - packed % CACHE_LINE);
}

/* Needs no lock, but on the heap the slots may move until it is held. */
HOT void place_at(struct place *place, struct table *table, uint64_t index)
{
    place->table = table;
    place->shard = &table->shards[index];
    if (table_is_file(table)) {
        place->slot_count = table->slots_per_shard;
        place->slots = table->slots + index * table->slots_per_shard;
    } else {
        place_on_heap(place);
    }
}

/* Finds the hash's place without locking it, and starts to fetch what an operation will need. */
HOT struct place table_prefetch(struct table *table, struct digest hash)
{
    struct place place = {0};
    place_at(&place, table, shard_index(table, hash.word[0]));
    const char *home = (const char *)&place.slots[home_index(place.slot_count, hash.word[0])];
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + CACHE_LINE, 1);
    __builtin_prefetch(place.shard, 1);
    return place;
}

static inline void place_write(const struct place *place, void *word, uint64_t value)
{
    journal_write(place->table->region, &place->shard->journal, word, value);
}

static inline void place_commit(const struct place *place)
{
    journal_commit(&place->shard->journal);
}

#define fail_damaged(error, what) fail(error, RATION_DAMAGED, "the store is damaged: %s", what)

#endif
