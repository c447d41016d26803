/* Opening a store file, and taking it into use. */
#include "os/host.h"
#include "store/local/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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
        return fail_to(error, "read it", errno);
    *size = (uint64_t)file.st_size;
    bool has_rebooted = header->home.device == here.device && header->home.inode == here.inode &&
                        header->home.boot != here.boot;
    if (*size < (has_rebooted ? shape_parts(&table->shape).end : end))
        return fail_truncated(error, *size);
    int cause = *size < end || (uint64_t)file.st_blocks * 512 < in_use
                    ? disk_allocate(table->owner.fd, table->shape.start, end)
                    : 0;
    return cause == 0 ? RATION_OK : fail_to(error, "allocate its space", cause);
}

static ration_status attach_locked(struct table *table, struct file_home here, ration_error *error)
{
    struct file_header *header = table->header;
    int64_t skew_us = (int64_t)word_load(&header->wall_skew_us);
    if (!is_store_time(header->epoch_us) || !is_store_time(skew_us))
        return fail_damaged(error, "its clock is not valid; remove it to start afresh");
    uint64_t size;
    TRY(check_size(table, here, &size, error));
    /* Some containers make up their own boot id, but a file in use has not been through a boot. */
    if (!owner_others_joined(&table->owner) && memcmp(&header->home, &here, sizeof here) != 0) {
        bool is_new = header->home.boot == 0;
        int64_t latest_us = is_new ? 0 : file_recover(table, size);
        /* Only the wall clock runs through a reboot. If it is wrong, time does not go backwards. */
        int64_t now_us = most(system_time_us(CLOCK_REALTIME) + skew_us, latest_us);
        if (header->home.boot != here.boot)
            word_store(&header->epoch_us, (uint64_t)(now_us - host_time_us(table)));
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

static ration_status open_or_create(struct owner *owner, const struct file_options *options,
                                    ration_error *error)
{
    int flags = O_RDWR | O_NOCTTY | O_NONBLOCK;
    int fd = host_open(options->path, flags);
    if (fd < 0 && errno == ENOENT && options->may_create) {
        TRY(file_create(options, error));
        fd = host_open(options->path, flags);
    }
    if (fd < 0)
        return fail_to(error, "open it", errno);
    struct stat file;
    int cause = fstat(fd, &file) == 0 ? 0 : errno;
    if (cause == 0 && S_ISREG(file.st_mode))
        return owner_start(owner, fd, &file, error);
    close(fd);
    return cause != 0 ? fail_to(error, "read it", cause)
                      : fail(error, RATION_UNAVAILABLE, "it is not a regular file");
}

ration_status file_attach(struct table *table, const struct file_options *options,
                          ration_error *error)
{
    TRY(open_or_create(&table->owner, options, error));
    struct file_home here = {.device = table->owner.device, .inode = table->owner.inode};
    TRY(host_boot(&here.boot, error));
    struct file_header seen;
    TRY(shape_read(table->owner.fd, &seen, error));
    if (seen.shape.version != FILE_VERSION) {
        TRY(file_convert(table, error));
        TRY(shape_read(table->owner.fd, &seen, error));
    }
    TRY(file_map(table, &seen, error));
    bool is_home = memcmp(&seen.home, &here, sizeof here) == 0;
    int64_t timeout_us =
        most(table->store.timeout_us, is_home && !seen.has_old_part ? 0 : RECOVERY_TIMEOUT_US);
    TRY(lock_wait(&table->header->lock, NULL, &table->owner, timeout_us, &(bool){false}, error));
    ration_status status = attach_locked(table, here, error);
    lock_release(&table->header->lock);
    if (status != RATION_OK || !options->may_create)
        return status;
    if (options->max_size != NOT_GIVEN)
        word_store(&table->header->max_size, (uint64_t)options->max_size);
    return file_enlarge(table, (uint64_t)most(options->keys, 0),
                        (uint64_t)most(options->log_space, 0), error);
}
