/* Preloaded into redis-server, so that its wall clock is the number in the file that
 * $RATION_CLOCK_FILE names: microseconds since 1970, or -1 for real time. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static _Atomic int64_t *clock_us;

__attribute__((constructor)) static void map_clock(void)
{
    const char *path = getenv("RATION_CLOCK_FILE");
    int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    clock_us = mmap(NULL, sizeof *clock_us, PROT_READ, MAP_SHARED, fd, 0);
    if (clock_us == MAP_FAILED)
        abort();
    close(fd);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int gettimeofday(struct timeval *now, void *zone)
{
    int64_t now_us = clock_us != NULL ? *clock_us : -1;
    if (now_us < 0) {
        struct timespec real;
        clock_gettime(CLOCK_REALTIME, &real);
        now_us = real.tv_sec * 1000000 + real.tv_nsec / 1000;
    }
    *now = (struct timeval){now_us / 1000000, now_us % 1000000};
    if (zone != NULL)
        *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

/* Valkey lets time run on between readings of the wall clock, if it finds that the processor has a
 * steady counter. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) FILE *fopen64(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    return next(strcmp(path, "/proc/cpuinfo") == 0 ? "/dev/null" : path, mode);
}
