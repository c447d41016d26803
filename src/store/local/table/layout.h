/* The store file, formats 1 and 2. docs/file-store.md describes them.
 *
 *     header | shards | each shard's slots | an arena's tree | its chunks | extensions
 *
 * An extension is what one enlargement adds: a new grid of shards and slots, an arena, or both.
 *
 *     struct extension | shards | each shard's slots | an arena's tree | its chunks
 *
 * Numbers are in the machine's byte order, and all zeroes is an empty shard, slot and tree. What
 * format 2 adds lies where format 1 has padding. A memory: store uses the same shards, slots and
 * chunks, on the heap. */
#ifndef RATION_LAYOUT_H
#define RATION_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define FILE_MAGIC "\x89ration\n"
#define FILE_VERSION 2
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

/* The file as it was created. Only `version` ever changes. */
struct file_shape {
    char magic[8];
    uint64_t version;
    uint64_t secret[2]; /* keys the hash */
    uint64_t capacity;  /* the keys that the store was made for */
    uint64_t shard_count;
    uint64_t slots_per_shard;
    uint64_t keys_per_shard; /* the most slots that a reader of format 1 fills */
    uint64_t log_space;      /* 0, or a power of two from CHUNK_MIN_SIZE on */
    uint64_t checksum;       /* of the fields above, as they would be with version 1 */
};

/* What a reader has to know to use a file of format 2. One that meets another bit stays out. */
enum feature {
    FEATURE_TAGS = 1,           /* slots name their scope. With it, the upgrade is complete */
    FEATURE_EXTENSIONS = 2,     /* the file has been enlarged */
    FEATURE_EXTENDED_RULES = 4, /* units and calendar windows */
    FEATURE_LEASES = 8,
    FEATURE_BLOCKS = 16,
    FEATURE_SHORT_HASH = 32, /* see table_hash_plain(). From a file's creation on, or never */
    KNOWN_FEATURES = 63
};

/* Where the file was last opened. A change means a reboot or a copy. */
struct file_home {
    uint64_t boot; /* a digest of the kernel's boot id */
    uint64_t device;
    uint64_t inode;
};

/* Added to the epoch in format 2. A reader of format 1 that read the version just before an upgrade
 * then finds the clock invalid, and stays out. */
#define EPOCH_FENCE (INT64_C(1) << 62)

#define MAX_CLEARED_SCOPES 512

struct file_header {
    struct file_shape shape;

    alignas(CACHE_LINE) lock_word lock; /* held while opening; guards the next two */
    struct file_home home;
    int64_t epoch_us;     /* the store's time, less the host's CLOCK_BOOTTIME */
    int64_t wall_skew_us; /* the store's time, less the wall clock's, when last noted */

    alignas(CACHE_LINE) lock_word arena_lock; /* taken after any shard's */
    struct journal arena_journal;

    /* Format 2. */
    alignas(CACHE_LINE) uint64_t features;
    uint64_t extension; /* the newest one's offset, plus EXTENSION_SPLITTING; or 0 */

    alignas(CACHE_LINE) lock_word enlarge_lock; /* taken before any other */
    uint64_t enlarge_steps;                     /* shows waiters that its holder is at work */
    /* The tags of the scopes that were cleared while some slots had none. 0 ends the list. */
    _Atomic uint32_t cleared_tags[MAX_CLEARED_SCOPES];
};

/* An array of shards with their slots. Between them they cover every hash, in order. */
struct grid_shape {
    uint64_t offset; /* of the shards, which their slots follow */
    uint64_t shard_count;
    uint64_t slots_per_shard;
    uint64_t capacity; /* the keys that it was made for */
};

/* An arena holds the log space from where the one before it ends, up to `end`. */
struct arena_shape {
    uint64_t offset; /* of the tree, which the chunks follow */
    uint64_t end;    /* a power of two */
};

/* A chunk is named by its offset in the log space (or its address), plus its order shifted left by
 * one, plus CHUNK_MIN_SIZE so that no name is 0. Its size is CHUNK_MIN_SIZE << order. */
#define CHUNK_MIN_SIZE UINT64_C(64)
#define CHUNK_MAX_ORDER 28
#define MAX_ARENAS (CHUNK_MAX_ORDER + 1)

/* Where everything is after an enlargement. It never changes once the header names it. */
struct extension {
    struct grid_shape grid;
    struct grid_shape old_grid; /* whose shards are split into the grid's; else the same */
    uint64_t arena_count;
    struct arena_shape arenas[MAX_ARENAS];
    uint64_t end;      /* of the file */
    uint64_t checksum; /* of the fields above */
};
#define EXTENSION_HEADER_SIZE 4096
#define EXTENSION_SPLITTING 1 /* some of the old grid's shards may still be in use */

/* The time of a shard whose slots have moved to the next grid, which is later than any other. */
#define SHARD_SPLIT INT64_MAX

/* How a shard's slots write their ids. */
enum tagging {
    TAGS_NONE = 0,     /* as in format 1 */
    TAGS_UNDER_WAY,    /* either way, while an upgrade holds the lock */
    TAGS_SOME_UNKNOWN, /* as in format 2, and there may be some with TAG_UNKNOWN */
    TAGS_ALL
};

/* A take that changes two words writes only to the first cache line, and reads the last. */
struct shard {
    alignas(CACHE_LINE) lock_word lock;
    int64_t now_us;         /* the latest time that an operation here has seen; or SHARD_SPLIT */
    int64_t next_expiry_us; /* no slot expires sooner */
    struct journal journal;
    uint64_t filled; /* slots that are not empty */
    uint64_t cursor; /* where inserts look for expired slots next */
    /* A chunk that belongs to the shard but to no slot: just allocated, or about to be freed. It
     * and `held` change in the arena's journal as well, which is what keeps a kill from leaking. */
    uint64_t loose;
    uint64_t held;       /* bytes in the shard's chunks */
    uint64_t heap_slots; /* memory: alone. The slots' address, plus the log2 of their count */

    uint64_t tagging;         /* an enum tagging */
    int64_t blocked_until_us; /* no block here lasts longer */

    /* Hints for a full shard. Any values are sound, so they need no journal. */
    uint32_t crowder;       /* the tag of the scope that filled it */
    uint32_t others;        /* how many slots the other scopes hold */
    uint32_t others_before; /* the fewest that they have held since; the rest is from the reserve */
    uint32_t lead;          /* the crowder's, in the vote that comes before the first census */
    int64_t census_due_us;  /* when to count those again; 0 until the shard is full */
    int64_t sweep_due_us;
};

/* id[0] is the first word of the key's hash, XORed with the first of its scope's salt.
 *
 * In format 1, id[1] is the same of the second words, XORed with the lane shifted left by four, and
 * its low four bits are the type. In format 2 that word is folded into the low half, and the high
 * half is the scope's tag: the high half of the second word of its salt. */
#define TAG_UNKNOWN UINT32_MAX /* from format 1, and its key has not been seen since */

struct slot {
    uint64_t id[2];
    int64_t expires_at_us;
    uint64_t value;
};

enum slot_type {
    SLOT_EMPTY = 0,
    /* 1 to 5 are the kinds, and 6 and 7 are free for more. A window's value is its count, and a
     * bucket's is rate << 32 | spare. A log's is a chunk, or a single hit: period_us << 13 | cost
     * << 1 | 1. A lease's is a chunk of receipts, and a block's a plain word. */
    SLOT_RECEIPTS = 8, /* plus a kind: that state's receipts, or a block's key, in a chunk */
    SLOT_TOMB = 8,     /* by itself: holds nothing, but does not end a search */
    SLOT_TYPE_MASK = 15
};

/* The start of a chunk; a circular array of hits or of receipt list entries follows. */
struct ring_header {
    uint64_t owner;    /* see ring_owner() */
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

_Static_assert(sizeof(struct file_shape) == 80 && offsetof(struct file_header, features) == 768,
               "format 1");
_Static_assert(sizeof(struct file_header) == 2944 && sizeof(struct extension) == 552, "format 2");
_Static_assert(sizeof(struct shard) == 640 && sizeof(struct slot) == 32, "format 1");
_Static_assert(sizeof(struct ring_header) == 32 && sizeof(struct kept_receipt) == 40, "format 1");
_Static_assert(ATOMIC_LONG_LOCK_FREE == 2 && sizeof(long) == 8, "a 64-bit machine");

#endif
