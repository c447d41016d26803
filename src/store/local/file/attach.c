#include "store/local/file/attach.h"

#include "os/host.h"
#include "store/local/file/recover.h"
#include "store/local/file/upgrade.h"
#include "store/local/table/shard.h"

/* Recovery reads the whole file, perhaps from a cold disk, while other openers wait. */
#define RECOVERY_TIMEOUT_US (30 * RATION_SECOND)

static bool is_time(int64_t value_us)
{
    return value_us > -CLOCK_END_US / 4 && value_us < CLOCK_END_US / 4;
}

static int64_t latest_seen(const struct grid *grid, int64_t now_us)
{
    for (uint64_t i = 0; i < grid->shard_count; i++) {
        int64_t seen_us = (int64_t)word_load(&grid->shards[i].now_us);
        if (is_time(seen_us))
            now_us = most(now_us, seen_us);
    }
    return now_us;
}

/* Only the wall clock runs through a reboot. If it is wrong, time still does not go backwards. */
static int64_t time_after_reboot(const struct table *table)
{
    int64_t now_us =
        system_time_us(CLOCK_REALTIME) + (int64_t)word_load(&table->header->wall_skew_us);
    const struct grid *grid = &table_view(table)->grid;
    return latest_seen(&table_view(table)->next_grid, latest_seen(grid, now_us));
}

static ration_status attach_locked(struct table *table, struct file_home here, ration_error *error)
{
    struct file_header *header = table->header;
    int64_t fence_us = epoch_fence_us(header);
    if (!is_time(header->epoch_us - fence_us) ||
        !is_time((int64_t)word_load(&header->wall_skew_us)))
        return fail_damaged(error, "its clock is not valid; remove it to start afresh");
    /* Some containers make up their own boot id, but a file in use has not been through a boot. */
    bool in_use = owner_others_joined(&table->owner);
    bool is_new = header->home.boot == 0;
    bool moved = !in_use && memcmp(&header->home, &here, sizeof here) != 0;
    if (moved && !is_new)
        TRY(recover_table(table, error));

    if (moved && header->home.boot != here.boot)
        word_store(&header->epoch_us,
                   (uint64_t)(time_after_reboot(table) - host_time_us(table) + fence_us));
    if (moved) {
        word_store(&header->home.device, here.device);
        word_store(&header->home.inode, here.inode);
        word_store(&header->home.boot, here.boot);
    }
    table->epoch_us = header->epoch_us - fence_us;
    table_note_skew(table, 0);
    return owner_join(&table->owner, error);
}

ration_status file_attach(struct table *table, const struct stat *file, ration_error *error)
{
    struct file_home here = {.device = file->st_dev, .inode = file->st_ino};
    TRY(host_boot(&here.boot, error));
    struct file_header *header = table->header;
    bool is_home =
        word_load(&header->home.boot) == here.boot && word_load(&header->home.inode) == here.inode;
    int64_t timeout_us =
        is_home ? table->store.timeout_us : most(table->store.timeout_us, RECOVERY_TIMEOUT_US);
    bool inherited;
    TRY(lock_wait(&header->lock, NULL, &table->owner, timeout_us, &inherited, error));
    ration_status status = attach_locked(table, here, error);
    lock_release(&header->lock);
    return status;
}
