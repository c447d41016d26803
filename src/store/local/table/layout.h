/* The store file, format 1. docs/file-store.md describes it; changing it needs a new version.
 *
 *     header | shards | each shard's slots | the arena's tree | the arena's chunks
 *
 * Numbers are in the machine's byte order, and all zeroes is an empty shard, slot and tree.
 * A memory: store uses the same shards, slots and chunks, on the heap. */
#ifndef RATION_LAYOUT_H
#define RATION_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#define FILE_MAGIC "\x89ration\n"
#define FILE_VERSION 1
#define FILE_HEADER_SIZE 4096
#define CACHE_LINE 64

/* 0, or the number of the attachment that holds the lock. */
typedef _Atomic uint64_t lock_word;

/* The old values of the words written since the last commit. */
#define JOURNAL_CAPACITY 32
struct journal {
    uint64_t count;
    struct {
        uint64_t offset; /* in the file; an address in a memory: store */
        uint64_t value;
    } entries[JOURNAL_CAPACITY];
};

/* What never changes after creation. */
struct file_shape {
    char magic[8];
    uint64_t version;
    uint64_t secret[2]; /* keys the hash */
    uint64_t capacity;  /* the keys that the store was made for */
    uint64_t shard_count;
    uint64_t slots_per_shard;
    uint64_t keys_per_shard; /* the most slots that a shard may fill */
    uint64_t log_space;      /* 0, or a power of two from CHUNK_MIN_SIZE on */
    uint64_t checksum;       /* of the fields above */
};

/* Where the file was last opened. A change means a reboot or a copy. */
struct file_home {
    uint64_t boot; /* a digest of the kernel's boot id */
    uint64_t device;
    uint64_t inode;
};

struct file_header {
    struct file_shape shape;

    alignas(CACHE_LINE) lock_word lock; /* held while opening; guards the next two */
    struct file_home home;
    int64_t epoch_us;     /* the store's time, less the host's CLOCK_BOOTTIME */
    int64_t wall_skew_us; /* the store's time, less the wall clock's, when last noted */

    alignas(CACHE_LINE) lock_word arena_lock; /* taken after any shard's */
    struct journal arena_journal;
};

/* A take that changes two words touches only the first cache line. */
struct shard {
    alignas(CACHE_LINE) lock_word lock;
    int64_t now_us;         /* the latest time that an operation here has seen */
    int64_t next_expiry_us; /* no slot expires sooner */
    struct journal journal;
    uint64_t filled; /* slots that are not empty */
    uint64_t cursor; /* where inserts look for expired slots next */
    /* A chunk that belongs to the shard but to no slot: just allocated, or about to be freed. It
     * and `held` change in the arena's journal as well, which is what keeps a kill from leaking. */
    uint64_t loose;
    uint64_t held;       /* bytes in the shard's chunks */
    uint64_t heap_slots; /* memory: alone. The slots' address, plus the log2 of their count */
};

/* id[0] is the first word of the key's hash. id[1] is the second, XORed with the lane shifted left
 * by four, and its low four bits are the type. */
struct slot {
    uint64_t id[2];
    int64_t expires_at_us;
    uint64_t value;
};

enum slot_type {
    SLOT_EMPTY = 0,
    /* 1 to 3 are the kinds, and 4 to 7 are free for more. A window's value is its count, and a
     * bucket's is rate << 32 | spare. A log's is a chunk, or a single hit: period_us << 13 | cost
     * << 1 | 1. */
    SLOT_RECEIPTS = 8, /* plus a kind: that state's receipts, in a chunk */
    SLOT_TOMB = 8,     /* by itself: holds nothing, but does not end a search */
    SLOT_TYPE_MASK = 15
};

/* A chunk is named by its offset in the arena (or its address), plus its order shifted left by one,
 * plus CHUNK_MIN_SIZE so that no name is 0. Its size is CHUNK_MIN_SIZE << order. */
#define CHUNK_MIN_SIZE UINT64_C(64)
#define CHUNK_MAX_ORDER 28

/* The start of a chunk; a circular array of hits or of receipt list entries follows. */
struct ring_header {
    uint64_t owner;    /* the XOR of its slot's id words */
    uint64_t position; /* head << 32 | count */
    uint64_t base;     /* a log's total before its first hit */
    uint64_t unused;
};

/* One receipt. Entries are in order of issue. */
struct kept_receipt {
    int64_t issued_at_us;
    uint64_t nonce;
    int64_t moment_us; /* when the take passed */
    int64_t until_us;  /* when the state was to expire after it; 0 once the receipt is spent */
    int64_t cost;
};

_Static_assert(sizeof(struct file_shape) == 80 && sizeof(struct file_header) == 768, "format 1");
_Static_assert(sizeof(struct shard) == 640 && sizeof(struct slot) == 32, "format 1");
_Static_assert(sizeof(struct ring_header) == 32 && sizeof(struct kept_receipt) == 40, "format 1");
_Static_assert(ATOMIC_LONG_LOCK_FREE == 2 && sizeof(long) == 8, "a 64-bit machine");

#endif
