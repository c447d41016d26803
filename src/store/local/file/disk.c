#include "store/local/file/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Processes that use the file may have to wait for the kernel to finish one step. */
#define STEP (UINT64_C(1) << 20)

static uint64_t step_from(uint64_t start, uint64_t end, uint64_t step)
{
    return end - start < step ? end - start : step;
}

int disk_allocate(int fd, uint64_t start, uint64_t end)
{
    /* Past this limit the kernel would end the process with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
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
        ssize_t written = pwrite(fd, zeroes, step_from(start, end, sizeof zeroes), (off_t)start);
        if (written < 0)
            return errno;
        start += (uint64_t)written;
    }
    return 0;
}

void disk_give_back(int fd, uint64_t start, uint64_t end)
{
    for (uint64_t size; start < end; start += size) {
        size = step_from(start, end, STEP - start % STEP);
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)size);
    }
}
