#include "store/local/file/create.h"

#include "base/error.h"
#include "os/clock.h"
#include "os/host.h"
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

/* Returns 0 or an errno. A full tmpfs would otherwise kill some later take with SIGBUS. */
static int fill_and_link(int fd, const char *path, const struct file_shape *shape, mode_t mode)
{
    int cause;
    do
        cause = posix_fallocate(fd, 0, (off_t)shape_extents(shape).end);
    while (cause == EINTR);
    const char *draft = host_fd_path(fd, (char[FD_PATH_SIZE]){0});
    if (cause == 0 &&
        (pwrite(fd, shape, sizeof *shape, 0) < 0 || fchmod(fd, mode) != 0 || fsync(fd) != 0 ||
         linkat(AT_FDCWD, draft, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0))
        cause = errno;
    close(fd);
    return cause;
}

/* The file has no name until it is whole, so a creator that dies leaves nothing behind. A
 * container's root before Linux 6.10 has no nameless files; there it may leave a draft. */
static int build(const char *directory, const char *path, const struct file_shape *shape,
                 mode_t mode)
{
    int fd = host_open(directory, O_TMPFILE | O_RDWR);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd >= 0 ? fill_and_link(fd, path, shape, mode) : errno;
    char *draft;
    if (asprintf(&draft, "%s.draft-%llx", path, (unsigned long long)shape->checksum) < 0)
        return ENOMEM;
    fd = host_open(draft, O_CREAT | O_EXCL | O_RDWR);
    int cause = fd >= 0 ? fill_and_link(fd, path, shape, mode) : errno;
    if (fd >= 0)
        unlink(draft);
    free(draft);
    return cause;
}

/* Creators take turns, or forty of them would need room for forty files. It is only a courtesy:
 * anyone can lock a directory, so the wait is bounded, and linkat() settles any race. */
static void await_turn(int directory_fd, const char *path, int64_t timeout_us)
{
    int64_t deadline_us = system_time_us(CLOCK_MONOTONIC) + timeout_us;
    while (flock(directory_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !exists(path) &&
           system_time_us(CLOCK_MONOTONIC) < deadline_us)
        clock_sleep(&(struct clock_source){0}, RATION_MILLISECOND);
}

ration_status file_create(const char *path, const struct file_shape *shape, mode_t mode,
                          int64_t timeout_us, ration_error *error)
{
    char *copy = strdup(path);
    if (copy == NULL)
        return fail_no_memory(error);
    const char *directory = dirname(copy);
    int directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory_fd >= 0)
        await_turn(directory_fd, path, timeout_us);
    int cause = exists(path) ? 0 : build(directory, path, shape, mode);
    if (directory_fd >= 0) {
        flock(directory_fd, LOCK_UN);
        close(directory_fd);
    }
    free(copy);
    if (cause == 0 || exists(path))
        return RATION_OK;
    return fail(error, RATION_UNAVAILABLE, "cannot create a file of %llu bytes: %s",
                (unsigned long long)shape_extents(shape).end, SHOWN_ERRNO(cause));
}
