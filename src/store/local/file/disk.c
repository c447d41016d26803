#include "store/local/file/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define HUGE_PAGE (UINT64_C(2) << 20)

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* since Linux 6.1, and glibc 2.37 */
#endif

/* Past this limit the kernel would end the process with SIGXFSZ. */
static bool is_too_large(uint64_t end)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur;
}

int disk_check_room(int fd, uint64_t start, uint64_t size)
{
    struct statvfs disk;
    if (is_too_large(start + size))
        return EFBIG;
    return fstatvfs(fd, &disk) == 0 && disk.f_blocks != 0 && size > disk.f_bfree * disk.f_frsize
               ? ENOSPC
               : 0;
}

int disk_write(int fd, const void *bytes, size_t size, uint64_t start)
{
    ssize_t written = pwrite(fd, bytes, size, (off_t)start);
    return written == (ssize_t)size ? 0 : written < 0 ? errno : ENOSPC;
}

int disk_allocate(int fd, uint64_t start, uint64_t end)
{
    if (is_too_large(end))
        return EFBIG;
    int cause;
    do
        cause = posix_fallocate(fd, (off_t)start, (off_t)(end - start));
    while (cause == EINTR);
    return cause;
}

int disk_zero(int fd, uint64_t start, uint64_t end)
{
    static char zeroes[1 << 16];
    while (start < end) {
        size_t size = end - start < sizeof zeroes ? end - start : sizeof zeroes;
        ssize_t written = pwrite(fd, zeroes, size, (off_t)start);
        if (written < 0)
            return errno;
        start += (uint64_t)written;
    }
    return 0;
}

void *disk_map(int fd, uint64_t size)
{
    char *vacant = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_SHARED, fd, 0);
    if (vacant == MAP_FAILED)
        return MAP_FAILED;
    munmap(vacant, size + HUGE_PAGE);
    char *wanted = vacant + -(uintptr_t)vacant % HUGE_PAGE;
    return mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

void disk_use_huge_pages(int fd, uint64_t start, uint64_t end)
{
    char *base = disk_map(fd, end);
    if (base == MAP_FAILED)
        return;
    start += -start % HUGE_PAGE;
    while (start + HUGE_PAGE <= end && madvise(base + start, HUGE_PAGE, MADV_COLLAPSE) == 0)
        start += HUGE_PAGE;
    munmap(base, end);
}

void disk_give_back(int fd, uint64_t start, uint64_t end)
{
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                  (off_t)(end - start)) != 0)
        (void)disk_zero(fd, start, end);
}
