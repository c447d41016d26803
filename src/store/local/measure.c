/* Counting what the table holds: in all, and for scopes, which slots name by their tags. */
#include "store/local/file/file.h"
#include "store/local/methods.h"

#include <stdlib.h>

static ration_status measure_shard(struct locked_shard *locked, void *context)
{
    ration_stats *stats = context;
    for (const struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        bool live = slot_is_live(locked, slot) && slot_type(slot) != SLOT_ORDER;
        stats->live_keys += live;
        stats->unattributed_keys += live && slot_tag(slot) == TAG_UNKNOWN;
    }
    return RATION_OK;
}

ration_status table_measure(ration_store *store, ration_stats *stats, ration_error *error)
{
    struct table *table = (struct table *)store;
    TRY(shard_visit_all(table, measure_shard, stats, error));
    if (table->is_file) {
        space_tidy(table);
        TRY(file_capacity(table, &stats->capacity, error));
        stats->log_space = word_load(&table->space->log_space);
        stats->format = FILE_VERSION;
    }
    stats->log_space_used = word_load(&table->space->log_space_used);
    stats->size = table_size(table);
    stats->max_size = table_ceiling(table);
    return RATION_OK;
}

/* In order of tag. */
struct tallies {
    size_t count;
    struct tally {
        uint32_t tag;
        uint64_t keys;
    } * rows;
};

static int compare_tags(const void *a, const void *b)
{
    return (int)((const struct tally *)a)->tag - (int)((const struct tally *)b)->tag;
}

static struct tally *tally_of(const struct tallies *tallies, uint32_t tag)
{
    struct tally wanted = {.tag = tag};
    return bsearch(&wanted, tallies->rows, tallies->count, sizeof wanted, compare_tags);
}

static ration_status count_in_shard(struct locked_shard *locked, void *tallies)
{
    for (const struct slot *slot = locked->slots; slot < slots_end(locked); slot++) {
        struct tally *tally = slot_is_live(locked, slot) ? tally_of(tallies, slot_tag(slot)) : NULL;
        if (tally != NULL)
            tally->keys += slot_stands_for_key(locked, slot);
    }
    return RATION_OK;
}

ration_status table_count_keys(ration_store *store, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error)
{
    struct table *table = (struct table *)store;
    struct tallies tallies = {count, calloc(count, sizeof(struct tally))};
    if (tallies.rows == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        tallies.rows[i].tag = scope_tag(table, scopes[i]);
    qsort(tallies.rows, count, sizeof(struct tally), compare_tags);
    ration_status status = shard_visit_all(table, count_in_shard, &tallies, error);
    for (size_t i = 0; status == RATION_OK && i < count; i++)
        live_keys[i] = tally_of(&tallies, scope_tag(table, scopes[i]))->keys;
    free(tallies.rows);
    return status;
}
