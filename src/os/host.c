#include "os/host.h"

#include "base/error.h"
#include "base/siphash.h"
#include "os/descriptor.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define TEXT_SIZE 128

int host_open(const char *path, int flags)
{
    return descriptor_raise(open(path, flags | O_CLOEXEC, 0600));
}

ssize_t host_read(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd >= 0 ? read(fd, text, size - 1) : -1;
    if (fd >= 0)
        close(fd);
    text[len > 0 ? len : 0] = '\0';
    return len;
}

ration_status host_boot(uint64_t *boot, ration_error *error)
{
    static const char path[] = "/proc/sys/kernel/random/boot_id";
    char text[TEXT_SIZE];
    if (host_read(path, text, sizeof text) < 0)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot read %s: %s; it needs all of /proc, which ProcSubset=pid hides", path,
                    SHOWN_ERRNO(errno));
    *boot = digest_of(text, strlen(text)).word[0];
    return RATION_OK;
}

ration_status host_boot_offset(int64_t *offset_us, ration_error *error)
{
    /* /proc/self is the main thread, which may have ended, and /proc/thread-self lacks this file.
     */
    char link[TEXT_SIZE / 2] = "";
    const char *thread =
        readlink("/proc/thread-self", link, sizeof link - 1) > 0 ? basename(link) : "self";
    char path[TEXT_SIZE];
    snprintf(path, sizeof path, "/proc/%s/timens_offsets", thread);
    char text[TEXT_SIZE];
    if (host_read(path, text, sizeof text) < 0 && errno == ENOENT)
        return RATION_OK;
    char *line = strstr(text, "boottime");
    if (line == NULL)
        return fail(error, RATION_UNAVAILABLE, "cannot read %s: %s", path, SHOWN_ERRNO(errno));

    /* The file describes the namespace that children will get. */
    struct stat own;
    struct stat childrens;
    if (stat("/proc/thread-self/ns/time", &own) == 0 &&
        stat("/proc/thread-self/ns/time_for_children", &childrens) == 0 &&
        own.st_ino != childrens.st_ino)
        return fail(error, RATION_UNAVAILABLE,
                    "this process has made a time namespace that it is not in; open the store "
                    "before that, or in the child");
    int64_t seconds = strtoll(line + strlen("boottime"), &line, 10);
    *offset_us = seconds * RATION_SECOND + strtoll(line, NULL, 10) / 1000;
    return RATION_OK;
}

/* Lowers `*limit` to that of the group, and of each above it. A container sees only the top. */
static void heed_groups(const char *root, char *group, const char *name, uint64_t *limit)
{
    for (char *slash = group + strcspn(group, "\n"); slash != NULL; slash = strrchr(group, '/')) {
        *slash = '\0';
        char path[PATH_MAX];
        char text[TEXT_SIZE];
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        uint64_t own = host_read(path, text, sizeof text) > 0 ? strtoull(text, NULL, 10) : 0;
        *limit = own != 0 && own < *limit ? own : *limit;
    }
}

uint64_t host_memory_limit(bool on_heap)
{
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX / 2]; groups != NULL && fgets(line, sizeof line, groups) != NULL;) {
        char *older = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            heed_groups("/sys/fs/cgroup", line + 3, "memory.max", &limit);
        else if (older != NULL)
            heed_groups("/sys/fs/cgroup/memory", older + 8, "memory.limit_in_bytes", &limit);
    }
    if (groups != NULL)
        fclose(groups);
    struct rlimit own;
    if (on_heap && getrlimit(RLIMIT_AS, &own) == 0 && own.rlim_cur < limit)
        limit = own.rlim_cur;
    if (on_heap && getrlimit(RLIMIT_DATA, &own) == 0 && own.rlim_cur < limit)
        limit = own.rlim_cur;
    return limit;
}

char *host_fd_path(int fd, char path[FD_PATH_SIZE])
{
    snprintf(path, FD_PATH_SIZE, "/proc/thread-self/fd/%d", fd);
    return path;
}
