#include "store/local/file/attach.h"

#include "os/host.h"
#include "store/local/file/convert.h"
#include "store/local/file/disk.h"
#include "store/local/file/map.h"
#include "store/local/file/recover.h"
#include "store/local/file/shape.h"
#include "store/local/space/ceiling.h"
#include "store/local/table/shard.h"

#include <errno.h>

/* Only the wall clock runs through a reboot. If it is wrong, time still does not go backwards. */
static int64_t time_after_reboot(const struct table *table, int64_t latest_us)
{
    return most(system_time_us(CLOCK_REALTIME) + (int64_t)word_load(&table->header->wall_skew_us),
                latest_us);
}

static bool is_same_file(struct file_home a, struct file_home b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* A copy may be sparse. And a power cut may have kept a file's growth from reaching the disk,
 * though its header did. */
static ration_status check_size(const struct table *table, struct file_home here, uint64_t *size,
                                ration_error *error)
{
    const struct file_header *header = table->header;
    uint64_t end = word_load(&header->end);
    uint64_t in_use = table_size(table);
    /* After the header, because a file grows before its header says so. */
    struct stat file;
    if (fstat(table->owner.fd, &file) != 0)
        return fail(error, RATION_UNAVAILABLE, "cannot read it: %s", SHOWN_ERRNO(errno));
    *size = (uint64_t)file.st_size;
    bool has_rebooted = is_same_file(header->home, here) && header->home.boot != here.boot;
    if (*size < (has_rebooted ? shape_parts(&table->shape).end : end))
        return fail_truncated(error, *size);
    int cause = *size < end || (uint64_t)file.st_blocks * 512 < in_use
                    ? disk_allocate(table->owner.fd, table->shape.start, end)
                    : 0;
    if (cause != 0)
        return fail(error, RATION_UNAVAILABLE, "cannot allocate its space: %s", SHOWN_ERRNO(cause));
    return RATION_OK;
}

static ration_status attach_locked(struct table *table, struct file_home here, ration_error *error)
{
    struct file_header *header = table->header;
    if (!is_store_time(header->epoch_us) ||
        !is_store_time((int64_t)word_load(&header->wall_skew_us)))
        return fail_damaged(error, "its clock is not valid; remove it to start afresh");
    uint64_t size;
    TRY(check_size(table, here, &size, error));
    /* Some containers make up their own boot id, but a file in use has not been through a boot. */
    bool in_use = owner_others_joined(&table->owner);
    bool is_new = header->home.boot == 0;
    bool moved = !in_use && memcmp(&header->home, &here, sizeof here) != 0;
    int64_t latest_us = moved && !is_new ? recover_table(table, size) : 0;
    if (moved && header->home.boot != here.boot)
        word_store(&header->epoch_us,
                   (uint64_t)(time_after_reboot(table, latest_us) - host_time_us(table)));
    if (moved) {
        word_store(&header->home.device, here.device);
        word_store(&header->home.inode, here.inode);
        word_store(&header->home.boot, here.boot);
    }
    if (header->has_old_part != 0) {
        disk_give_back(table->owner.fd, FILE_HEADER_SIZE, table->shape.start);
        word_store(&header->has_old_part, 0);
    }
    if (size > word_load(&header->end))
        space_tidy(table);
    table->epoch_us = header->epoch_us;
    table_note_skew(table, 0);
    return owner_join(&table->owner, error);
}

ration_status file_attach(struct table *table, const struct stat *file, ration_error *error)
{
    struct file_home here = {.device = file->st_dev, .inode = file->st_ino};
    TRY(host_boot(&here.boot, error));
    struct file_header seen;
    TRY(shape_read(table->owner.fd, &seen, error));
    if (seen.shape.version != FILE_VERSION) {
        TRY(file_convert(table, error));
        TRY(shape_read(table->owner.fd, &seen, error));
    }
    TRY(file_map(table, &seen, error));
    bool is_home = seen.home.boot == here.boot && is_same_file(seen.home, here);
    int64_t timeout_us =
        most(table->store.timeout_us, is_home && !seen.has_old_part ? 0 : RECOVERY_TIMEOUT_US);
    TRY(lock_wait(&table->header->lock, NULL, &table->owner, timeout_us, &(bool){false}, error));
    ration_status status = attach_locked(table, here, error);
    lock_release(&table->header->lock);
    return status;
}
