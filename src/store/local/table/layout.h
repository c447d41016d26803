/* The store file, format 3. docs/internals/file-store.md describes it.
 *
 *     header | space | the first shards | the first arena | shards and arenas that were added
 *
 * A shard is followed by its slots, and an arena is a tree followed by its chunks. Nothing moves
 * once it is there. Numbers are in the machine's byte order, and all zeroes is an empty slot, tree
 * and ledger. A memory: store has the same parts on the heap, where an offset is an address. */
#ifndef RATION_LAYOUT_H
#define RATION_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define FILE_MAGIC "\x89ration\n"
#define FILE_VERSION 3
#define FILE_HEADER_SIZE 4096
#define CACHE_LINE 64

/* 0, or the number of the attachment that holds the lock. */
typedef _Atomic uint64_t lock_word;

/* The old values of the words written since the last commit. */
#define JOURNAL_CAPACITY 32
struct journal {
    uint64_t count;
    struct {
        uint64_t offset;
        uint64_t value;
    } entries[JOURNAL_CAPACITY];
};

/* The file as it was created or converted. It never changes. */
struct file_shape {
    char magic[8];
    uint64_t version;
    uint64_t secret[2]; /* keys the hash */
    uint64_t long_hash; /* 1 if it began in format 1: see table_hash_plain() */
    uint64_t start;     /* of `struct space`. A converted file has a hole before that */
    uint64_t keys;      /* that the first shards were made for */
    uint64_t log_space; /* of the first arena: 0, or a power of two from CHUNK_MIN_SIZE on */
    uint64_t shard_count;
    uint64_t checksum; /* of the fields above */
};

/* Where the file was last opened. A change means a reboot or a copy. */
struct file_home {
    uint64_t boot; /* a digest of the kernel's boot id */
    uint64_t device;
    uint64_t inode;
};

#define DEFAULT_MAX_SIZE UINT64_MAX /* each process works it out: see table_ceiling() */
#define MAX_CLEARED_SCOPES 512

struct file_header {
    struct file_shape shape;

    alignas(CACHE_LINE) lock_word lock; /* held while opening; guards the rest of this line */
    struct file_home home;
    /* INT64_MIN. An older release that waited for the lock during a conversion takes it for its
     * clock, and so leaves the file alone. */
    int64_t no_time;
    int64_t epoch_us;      /* the store's time, less the host's CLOCK_BOOTTIME */
    int64_t wall_skew_us;  /* the store's time, less the wall clock's, when last noted */
    uint64_t has_old_part; /* what was converted has not been given back yet */

    alignas(CACHE_LINE) uint64_t end; /* of what the file system has allocated. It never falls */
    uint64_t max_size;
    _Atomic uint64_t orders_version;
    int64_t former_until_us; /* nothing from an older format lasts longer */

    alignas(CACHE_LINE) _Atomic uint64_t orders_added; /* no fewer than are live */
    uint64_t capacity;                                 /* the keys that were last asked for */
    uint64_t shards_at_capacity;                       /* how many shards that took */
    uint64_t asked_log_space; /* 0 until more is asked for than the first arena has */

    /* The tags of the scopes that were cleared while some slots had none. 0 ends the list. */
    _Atomic uint32_t cleared_tags[MAX_CLEARED_SCOPES];
};

/* How much each scope holds. A row is tag << LEDGER_TAG_SHIFT | amount, in the set that its tag
 * picks. */
#define LEDGER_SETS 16
#define LEDGER_WAYS 8
#define LEDGER_TAG_SHIFT 34
struct ledger {
    alignas(CACHE_LINE) uint64_t rows[LEDGER_SETS][LEDGER_WAYS];
};

/* A chunk is named by its offset, plus its order shifted left by one, plus CHUNK_MIN_SIZE so that
 * no name is 0. Its size is CHUNK_MIN_SIZE << order. */
#define CHUNK_MIN_SIZE UINT64_C(64)
#define CHUNK_MAX_ORDER 28
#define MAX_ARENAS 512

/* What all shards share: the log space, and the end of the file. */
struct space {
    alignas(CACHE_LINE) lock_word lock; /* taken after any shard's */
    struct journal journal;
    uint64_t claimed; /* where the next shard or arena goes. On the heap, all bytes but chunks */
    uint64_t shard_count;
    uint64_t log_space, log_space_used; /* bytes */
    uint64_t turnover;                  /* rises whenever a chunk is allocated, freed or moved */
    uint64_t last_arena;                /* where a chunk was last found; any value is sound */
    uint64_t arena_count;
    struct ledger ledger;        /* in units of CHUNK_MIN_SIZE */
    uint64_t arenas[MAX_ARENAS]; /* each is named as one chunk of all that it holds; in order */
};

/* The high half of a hash picks the shard. */
#define POSITION_END (UINT64_C(1) << 32)
#define RECENT_KEYS 8

/* A take that changes two words writes only to the first cache line, and reads one other. */
struct shard {
    alignas(CACHE_LINE) lock_word lock;
    int64_t now_us;         /* the latest time that an operation here has seen */
    int64_t next_expiry_us; /* no slot expires sooner */
    struct journal journal;
    uint64_t cursor; /* where inserts look for expired slots next */
    /* A chunk that belongs to the shard but to no slot: just allocated, or about to be freed. It
     * changes in the space's journal as well, which is what keeps a kill from leaking. */
    uint64_t loose;
    uint64_t heir;        /* the same for a shard that it has claimed to split into; or 0 */
    int64_t sweep_due_us; /* any value is sound */

    /* It has the keys from the position `first` up to `end`. A split lowers `end`, and `next` then
     * is the shard that has the rest. */
    alignas(CACHE_LINE) uint64_t end;
    uint64_t filled; /* slots that are not empty. After a kill it and the ledger are counted anew */
    uint64_t share;  /* how many slots any key may fill */
    int64_t blocked_until_us; /* no block here lasts longer */
    int64_t former_until_us;  /* nor anything from an older format */
    int64_t orders_until_us;  /* nor an order */
    uint64_t heap_slots;      /* memory: alone. The slots' address, plus the log2 of their count */

    alignas(CACHE_LINE) uint64_t first;
    uint64_t next;       /* 0 where one of the first shards ended */
    uint64_t slot_count; /* that follow it in a file */

    alignas(CACHE_LINE) uint64_t recent_keys[RECENT_KEYS]; /* see key_is_global(); any values */
    struct ledger ledger;                                  /* of slots */
};

/* id[0] is the first word of the key's hash, XORed with the first of its scope's salt. From its top
 * down, id[1] has these two flags, the scope's tag in 30 bits, 28 bits that mix the hash's second
 * word with the lane, and the type in 4. */
#define ID_FORMER (UINT64_C(1) << 63)   /* from an older format, and no rule has met it since */
#define ID_EXTENDED (UINT64_C(1) << 62) /* its rule has a unit, a calendar or a lease */
#define TAG_MASK UINT32_C(0x3fffffff)
#define TAG_UNKNOWN TAG_MASK /* from format 1, and its key has not been seen since */

struct slot {
    uint64_t id[2];
    int64_t expires_at_us;
    uint64_t value;
};

enum slot_type {
    SLOT_EMPTY = 0,
    /* 1 to 5 are the kinds, and 6 is free for one more. A window's value is its count, and a
     * bucket's is rate << 32 | spare. A log's is a chunk, or a single hit: period_us << 13 | cost
     * << 1 | 1. A lease's is a chunk of receipts, and a block's a plain word. */
    SLOT_RECEIPTS = 8, /* plus a kind: that state's receipts, in a chunk */
    SLOT_TOMB = 8,     /* by itself: holds nothing, but does not end a search */
    SLOT_BLOCK_TEXT = 13,
    SLOT_ORDER = 15,
    SLOT_TYPE_MASK = 15
};

/* The start of a chunk; a circular array of hits, receipts or bytes follows. */
struct ring_header {
    uint64_t owner;    /* see ring_owner() */
    uint64_t position; /* head << 32 | count */
    uint64_t base;     /* a log's total before its first hit; the tag of a text's namespace */
    uint64_t mark;     /* the time of a log's last folded hit; 1 if a text gives way */
};

/* One receipt. Entries are in order of issue. */
struct kept_receipt {
    int64_t issued_at_us;
    uint64_t nonce;
    int64_t moment_us; /* when the take passed */
    int64_t until_us;  /* when the state was to expire after it; 0 once the receipt is spent */
    int64_t cost;
};

_Static_assert(offsetof(struct file_header, lock) == 128 &&
                   offsetof(struct file_header, no_time) == 160,
               "as in formats 1 and 2");
_Static_assert(sizeof(struct file_header) == 2368 && sizeof(struct space) == 5760 &&
                   sizeof(struct shard) == 1792 && sizeof(struct slot) == 32 &&
                   sizeof(struct ring_header) == 32 && sizeof(struct kept_receipt) == 40,
               "format 3");
_Static_assert(ATOMIC_LONG_LOCK_FREE == 2 && sizeof(long) == 8, "a 64-bit machine");

#endif
