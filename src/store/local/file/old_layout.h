/* What converting needs to know of formats 1 and 2. Journals, slots and rings are as in layout.h.
 *
 *     header | shards | each shard's slots | an arena's tree | its chunks | extensions
 *
 * An extension is what one enlargement added: a new grid of shards and slots, an arena, or both. A
 * chunk is named by its offset in the log space, not in the file. */
#ifndef RATION_OLD_LAYOUT_H
#define RATION_OLD_LAYOUT_H

#include "store/local/table/layout.h"

#define OLD_FEATURE_SHORT_HASH 32
#define OLD_EPOCH_FENCE (INT64_C(1) << 62) /* added to the epoch in format 2 */
#define OLD_SPLITTING 1                    /* added to the header's `extension` */
#define OLD_SHARD_SPLIT INT64_MAX /* the time of a shard whose slots are in the next grid */
#define OLD_MAX_ARENAS 29

struct old_shape {
    char magic[8];
    uint64_t version, secret[2];
    uint64_t capacity, shard_count, slots_per_shard, keys_per_shard, log_space;
    uint64_t checksum; /* of the fields above, as they would be with version 1 */
};

struct old_header {
    struct old_shape shape;
    alignas(CACHE_LINE) lock_word lock;
    struct file_home home;
    int64_t epoch_us, wall_skew_us;
    alignas(CACHE_LINE) uint64_t arena_lock;
    struct journal arena_journal;
    alignas(CACHE_LINE) uint64_t features;
    uint64_t extension; /* the offset of the newest, or 0 */
    alignas(CACHE_LINE) uint64_t enlarge_lock;
    uint64_t enlarge_steps;
    uint32_t cleared_tags[MAX_CLEARED_SCOPES];
};

struct old_grid {
    uint64_t offset, shard_count, slots_per_shard, capacity;
};

struct old_extension {
    struct old_grid grid;
    struct old_grid earlier_grid; /* whose shards are split into the grid's */
    uint64_t arena_count;
    struct {
        uint64_t offset; /* of its tree, which spans the log space up to `end` */
        uint64_t end;    /* it has the log space from where the one before it ends */
    } arenas[OLD_MAX_ARENAS];
    uint64_t end; /* of the file */
    uint64_t checksum;
};

/* Without tags, a slot's second word has all 64 bits that id_fold() takes. While they were being
 * added, a slot had either form. A tag had 32 bits, all set if it was not known. */
enum old_tagging { OLD_TAGS_NONE, OLD_TAGS_UNDER_WAY };

struct old_shard {
    alignas(CACHE_LINE) uint64_t lock;
    int64_t now_us, next_expiry_us;
    struct journal journal;
    uint64_t filled, cursor, loose, held, heap_slots;
    uint64_t tagging;
};

_Static_assert(sizeof(struct old_header) == 2944 && sizeof(struct old_extension) == 552 &&
                   sizeof(struct old_shard) == 640,
               "format 2");

#endif
