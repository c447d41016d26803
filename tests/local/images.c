#include "local/images.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_SIZE (4 << 20)

struct image image_read(const char *path)
{
    struct stat status = {0};
    int fd = open(path, O_RDONLY);
    assert_true(fd >= 0 && fstat(fd, &status) == 0);
    struct image image = {malloc(status.st_size + 1), status.st_size};
    assert_int_equal(read(fd, image.bytes, image.size), image.size);
    close(fd);
    return image;
}

void image_write(const char *path, struct image image)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, image.bytes, image.size), image.size);
    assert_int_equal(ftruncate(fd, image.size), 0);
    close(fd);
}

struct traced {
    void (*prepare)(void), (*operation)(void);
};

static int be_traced(void *argument)
{
    const struct traced *traced = argument;
    assert_int_equal(ptrace(PTRACE_TRACEME, 0, NULL, NULL), 0);
    if (traced->prepare != NULL)
        traced->prepare();
    raise(SIGSTOP);
    traced->operation();
    _exit(0);
}

size_t images_record(const char *path, void (*prepare)(void), void (*operation)(void),
                     enum stride stride, struct image images[MOST_IMAGES])
{
    pid_t child = child_start(be_traced, &(struct traced){prepare, operation});
    int status;
    waitpid(child, &status, 0);
    images[0] = image_read(path);
    int fd = open(path, O_RDONLY);
    uint8_t *live = mmap(NULL, MOST_SIZE, PROT_READ, MAP_SHARED, fd, 0);
    size_t count = 1;
    while (WIFSTOPPED(status)) {
        assert_int_equal(ptrace(stride == EACH_INSTRUCTION ? PTRACE_SINGLESTEP : PTRACE_SYSCALL,
                                child, NULL, NULL),
                         0);
        waitpid(child, &status, 0);
        assert_true(count < MOST_IMAGES && (!WIFSTOPPED(status) || WSTOPSIG(status) == SIGTRAP));
        struct image last = images[count - 1];
        if (lseek(fd, 0, SEEK_END) != (off_t)last.size || memcmp(live, last.bytes, last.size) != 0)
            images[count++] = image_read(path);
    }
    assert_int_equal(status, 0);
    munmap(live, MOST_SIZE);
    close(fd);
    return count;
}
