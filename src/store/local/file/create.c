#include "store/local/file/create.h"

#include "base/error.h"
#include "os/clock.h"
#include "os/host.h"
#include "store/local/file/disk.h"
#include "store/local/file/shape.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Returns 0 or an errno. */
static int fill_and_link(int fd, const char *path, const struct file_header *header, mode_t mode)
{
    int cause = disk_allocate(fd, 0, FILE_HEADER_SIZE);
    if (cause == 0)
        cause = shape_write(fd, &header->shape);
    if (cause == 0)
        cause = disk_write(fd, header, sizeof *header, 0);
    const char *draft = host_fd_path(fd, (char[FD_PATH_SIZE]){0});
    if (cause == 0 && (fchmod(fd, mode) != 0 || fsync(fd) != 0 ||
                       linkat(AT_FDCWD, draft, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0))
        cause = errno;
    close(fd);
    return cause;
}

/* The file has no name until it is whole, so a creator that dies leaves nothing behind. A
 * container's root before Linux 6.10 has no nameless files; there it may leave a draft. */
static int build(const char *directory, const char *path, const struct file_header *header,
                 mode_t mode)
{
    int fd = host_open(directory, O_TMPFILE | O_RDWR);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd >= 0 ? fill_and_link(fd, path, header, mode) : errno;
    char *draft;
    if (asprintf(&draft, "%s.draft-%llx", path, (unsigned long long)header->shape.checksum) < 0)
        return ENOMEM;
    fd = host_open(draft, O_CREAT | O_EXCL | O_RDWR);
    int cause = fd >= 0 ? fill_and_link(fd, path, header, mode) : errno;
    if (fd >= 0)
        unlink(draft);
    free(draft);
    return cause;
}

/* Creators go one at a time, or forty of them would need room for forty files. It is only a
 * courtesy: anyone can lock a directory, so the wait is bounded, and linkat() decides any race. */
static void await_other_creators(int directory_fd, const char *path, int64_t timeout_us)
{
    int64_t deadline_us = system_time_us(CLOCK_MONOTONIC) + timeout_us;
    while (flock(directory_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !exists(path) &&
           system_time_us(CLOCK_MONOTONIC) < deadline_us)
        clock_sleep(&(struct clock_source){0}, RATION_MILLISECOND);
}

ration_status file_create(const char *path, const struct file_header *header, mode_t mode,
                          int64_t timeout_us, ration_error *error)
{
    char *copy = strdup(path);
    if (copy == NULL)
        return fail_no_memory(error);
    const char *directory = dirname(copy);
    int directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory_fd >= 0)
        await_other_creators(directory_fd, path, timeout_us);
    int cause = exists(path) ? 0 : build(directory, path, header, mode);
    if (directory_fd >= 0) {
        flock(directory_fd, LOCK_UN);
        close(directory_fd);
    }
    free(copy);
    if (cause == 0 || exists(path))
        return RATION_OK;
    /* A kernel that does not know O_TMPFILE sees only a directory that is opened for writing. */
    if (cause == EISDIR)
        return fail(
            error, RATION_UNAVAILABLE,
            "cannot create it: this kernel has no O_TMPFILE, as under gVisor, where a store "
            "file cannot be locked either; memory: and redis:// work there");
    return fail(error, RATION_UNAVAILABLE, "cannot create a file of %llu bytes: %s",
                (unsigned long long)header->end, SHOWN_ERRNO(cause));
}
