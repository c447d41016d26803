/* Whatever is in a store file, no operation crashes or hangs. The input is a list of changes to a
 * small store that holds every kind of state: two bytes of offset, and one of value. */
#include "local/workload.h"
#include "os/host.h"
#include "store/local/file/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEYS 4

static int64_t now_us;
static char path[FD_PATH_SIZE];
static uint8_t *file, *sound;
static size_t size;

static int64_t read_clock(void *unused)
{
    (void)unused;
    return now_us;
}

static void work(int steps, int64_t step_us)
{
    ration_store *store;
    if (ration_open(path, &(ration_options){.now_us = read_clock}, &store, NULL) != RATION_OK)
        return;
    for (int step = 0; step < steps; step++, now_us += step_us)
        workload_extended_step(store, (step + 1) * 0x9e3779b97f4a7c15 >> 20, KEYS, NULL);
    ration_stats stats;
    if (ration_verify(store, NULL) == RATION_OK && ration_measure(store, &stats, NULL) != RATION_OK)
        abort();
    ration_close(store);
}

static void make_sound_store(void)
{
    struct file_shape shape = shape_for(40, 8192, (const uint64_t[2]){1, 2});
    struct file_header header = shape_header(&shape, 0);
    size = header.end;
    int fd = memfd_create("store", 0);
    if (shape_write(fd, &shape) != 0)
        abort();
    host_fd_path(fd, path);
    file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    memcpy(file, &header, sizeof header);
    now_us = INT64_C(4000000000) * RATION_SECOND;
    work(80, 1000);
    sound = memcpy(malloc(size), file, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    if (sound == NULL)
        make_sound_store();
    memcpy(file, sound, size);
    for (size_t i = 0; i + 3 <= len; i += 3)
        file[(data[i] << 8 | data[i + 1]) % size] = data[i + 2];
    int64_t start_us = now_us;
    work(30, 50000);
    now_us = start_us;
    return 0;
}
