#include "store/local/file/upgrade.h"

#include "store/local/table/shard.h"

ration_status file_check_upgradable(struct table *table, ration_error *error)
{
    if (epoch_fence_us(table->header) != 0 || !owner_format_1_joined(&table->owner))
        return RATION_OK;
    return fail(error, RATION_UNAVAILABLE,
                "this needs the file upgraded to format 2, but a program with the first release of "
                "ration has it open; restart that with this release (`fuser` shows which it is)");
}

/* The header's lock is held, so no one is joining. */
static ration_status shut_out_format_1(struct table *table, ration_error *error)
{
    struct file_header *header = table->header;
    TRY(file_check_upgradable(table, error));
    word_store(&header->shape.version, FILE_VERSION);
    word_store(&header->epoch_us,
               (uint64_t)(header->epoch_us - epoch_fence_us(header) + EPOCH_FENCE));
    return RATION_OK;
}

/* Each step leaves a file that this release can use, and any process may repeat it. */
static ration_status upgrade(struct table *table, ration_error *error)
{
    bool inherited;
    TRY(table_attach(table, error));
    TRY(lock_wait(&table->header->lock, NULL, &table->owner, table->store.timeout_us, &inherited,
                  error));
    ration_status status = shut_out_format_1(table, error);
    lock_release(&table->header->lock);
    TRY(status);
    const struct grid *grid = &table_view(table)->grid;
    for (uint64_t index = 0; index < grid->shard_count; index++) {
        struct place place;
        TRY(shard_lock(&place, table, first_hash(grid, index), error));
        tags_add(&place);
        shard_leave(&place);
    }
    return RATION_OK;
}

ration_status file_turn_on(struct table *table, uint64_t features, bool at_once,
                           ration_error *error)
{
    if (!table_has(table, FEATURE_TAGS)) {
        if (at_once)
            return fail(error, RATION_BUSY, "the file has to be upgraded first");
        TRY(upgrade(table, error));
    }
    __atomic_fetch_or(&table->header->features, FEATURE_TAGS | features, __ATOMIC_SEQ_CST);
    return RATION_OK;
}
