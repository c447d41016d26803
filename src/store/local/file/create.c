/* Creating a store file. */
#include "os/host.h"
#include "os/random.h"
#include "store/local/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DEFAULT_KEYS 250000
#define DEFAULT_LOG_SPACE (8 << 20)
#define MOST_HALVINGS 10

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The kernel has accepted the path, so it fits. */
static const char *directory_of(const char *path, char copy[PATH_MAX])
{
    snprintf(copy, PATH_MAX, "%s", path);
    return dirname(copy);
}

bool file_is_missing(const char *path)
{
    return !exists(path) && errno == ENOENT &&
           stat(directory_of(path, (char[PATH_MAX]){0}), &(struct stat){0}) == 0;
}

/* The sizes that are not given start below the ceiling. By default a store leaves the rest of the
 * machine as much as it takes. */
static struct file_header first_header(const struct file_options *options, const char *directory,
                                       const uint64_t secret[2])
{
    uint64_t ceiling = (uint64_t)options->max_size;
    struct statvfs disk;
    if (options->max_size == NOT_GIVEN) {
        bool is_known = statvfs(directory, &disk) == 0 && disk.f_blocks != 0;
        ceiling = smaller(host_memory_limit(false),
                          is_known ? disk.f_bavail * disk.f_frsize : UINT64_MAX) /
                  2;
    }
    for (unsigned halvings = 0;; halvings++) {
        int64_t keys = options->keys != NOT_GIVEN ? options->keys : DEFAULT_KEYS >> halvings;
        int64_t log_space =
            options->log_space != NOT_GIVEN ? options->log_space : DEFAULT_LOG_SPACE >> halvings;
        struct file_shape shape = shape_for((uint64_t)keys, (uint64_t)log_space, secret);
        if (options->max_size == 0 || shape_parts(&shape).end <= ceiling ||
            halvings == MOST_HALVINGS)
            return shape_header(&shape,
                                options->max_size != NOT_GIVEN ? ceiling : DEFAULT_MAX_SIZE);
    }
}

/* Returns 0 or an errno. The file has no name until it is whole, so a creator that dies leaves
 * nothing behind. A container's root before Linux 6.10 has no nameless files; there it may leave a
 * draft. */
static int build(const struct file_options *options, const char *directory,
                 const struct file_header *header)
{
    char draft[PATH_MAX + 32] = "";
    int fd = host_open(directory, O_TMPFILE | O_RDWR);
    if (fd < 0 && errno == EOPNOTSUPP) {
        snprintf(draft, sizeof draft, "%s.draft-%llx", options->path,
                 (unsigned long long)header->shape.checksum);
        fd = host_open(draft, O_CREAT | O_EXCL | O_RDWR);
    }
    if (fd < 0)
        return errno;
    int cause = disk_allocate(fd, 0, FILE_HEADER_SIZE);
    if (cause == 0)
        cause = shape_write(fd, &header->shape);
    if (cause == 0)
        cause = disk_write(fd, header, sizeof *header, 0);
    const char *whole = host_fd_path(fd, (char[FD_PATH_SIZE]){0});
    if (cause == 0 && (fchmod(fd, options->mode) != 0 || fsync(fd) != 0 ||
                       linkat(AT_FDCWD, whole, AT_FDCWD, options->path, AT_SYMLINK_FOLLOW) != 0))
        cause = errno;
    close(fd);
    if (draft[0] != '\0')
        unlink(draft);
    return cause;
}

ration_status file_create(const struct file_options *options, ration_error *error)
{
    uint64_t secret[2];
    TRY(random_draw(secret, error));
    const char *directory = directory_of(options->path, (char[PATH_MAX]){0});
    struct file_header header = first_header(options, directory, secret);

    /* Creators go one at a time, or forty of them would need room for forty files. It is only a
     * courtesy: anyone can lock a directory, so the wait is bounded, and linkat() decides a race.
     */
    int turn_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int64_t deadline_us = system_time_us(CLOCK_MONOTONIC) + options->timeout_us;
    while (turn_fd >= 0 && flock(turn_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           !exists(options->path) && system_time_us(CLOCK_MONOTONIC) < deadline_us)
        clock_sleep(&(struct clock_source){0}, RATION_MILLISECOND);
    int cause = exists(options->path) ? 0 : build(options, directory, &header);
    if (turn_fd >= 0) {
        flock(turn_fd, LOCK_UN);
        close(turn_fd);
    }
    if (cause == 0 || exists(options->path))
        return RATION_OK;
    /* A kernel that does not know O_TMPFILE sees only a directory that is opened for writing. */
    if (cause == EISDIR)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot create it: this kernel has no O_TMPFILE, as under gVisor, where a "
                    "store file cannot be locked either; memory: and redis:// work there");
    return fail(error, RATION_UNAVAILABLE, "cannot create a file of %llu bytes: %s",
                (unsigned long long)header.end, SHOWN_ERRNO(cause));
}
