/* A tally's memory is a file without a path, which goes when its last user does. Others find it in
 * /proc, by a name that is made from the policy file's, if they may look at a process that has it.
 */
#include "base/error.h"
#include "os/random.h"
#include "tally/tally.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_SIZE 64

static ration_status name_after(const char *policy_file, char name[NAME_SIZE], ration_error *error)
{
    char *path = realpath(policy_file, NULL);
    if (path == NULL)
        return fail(error, RATION_INVALID, "%s: %s", SHOWN(policy_file), SHOWN_ERRNO(errno));
    snprintf(name, NAME_SIZE, "ration-" RATION_VERSION "-%016" PRIx64,
             hash_bytes(sizeof(struct shared_tally), path, strlen(path)));
    free(path);
    return RATION_OK;
}

static int find(const char *pattern, const char *name)
{
    char wanted[2 * NAME_SIZE];
    snprintf(wanted, sizeof wanted, "/memfd:%s (deleted)", name);
    glob_t links = {0};
    glob(pattern, GLOB_NOSORT, NULL, &links);
    int fd = -1;
    for (size_t i = 0; i < links.gl_pathc && fd < 0; i++) {
        char target[sizeof wanted] = "";
        if (readlink(links.gl_pathv[i], target, sizeof target - 1) > 0 &&
            strcmp(target, wanted) == 0)
            fd = open(links.gl_pathv[i], O_RDWR | O_CLOEXEC | O_NONBLOCK);
        /* Its owner could have changed the descriptor since, and only such memory has seals. */
        struct stat file;
        if (fd >= 0 && (fcntl(fd, F_GET_SEALS) != (F_SEAL_SHRINK | F_SEAL_SEAL) ||
                        fstat(fd, &file) != 0 || file.st_size != sizeof(struct shared_tally))) {
            close(fd);
            fd = -1;
        }
    }
    globfree(&links);
    return fd;
}

static int create(const char *name)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (ftruncate(fd, sizeof(struct shared_tally)) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0))
        return fd;
    close(fd);
    return -1;
}

ration_status ration_tally_open(const char *policy_file, uint32_t flags, ration_tally **tally,
                                ration_error *error)
{
    *tally = NULL;
    char name[NAME_SIZE] = "ration";
    uint64_t seeds[2];
    TRY(random_draw(seeds, error));
    bool existing = (flags & RATION_OPEN_EXISTING) != 0;
    int fd = -1;
    if (policy_file != NULL) {
        TRY(name_after(policy_file, name, error));
        fd = find(existing ? "/proc/[0-9]*/fd/*" : "/proc/self/fd/*", name);
    }
    if (fd < 0 && existing)
        return fail(error, RATION_UNAVAILABLE,
                    "no process that this user may look at is applying the policy file");
    if (fd < 0)
        fd = create(name);
    struct shared_tally *shared =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared != MAP_FAILED && (*tally = malloc(sizeof **tally)) != NULL) {
        **tally = (ration_tally){shared, fd};
        atomic_compare_exchange_strong(&shared->seed, &(uint64_t){0}, seeds[0] | 1);
        return RATION_OK;
    }
    int cause = errno;
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    if (fd >= 0)
        close(fd);
    return fail(error, RATION_NO_MEMORY, "cannot get shared memory for the metrics: %s",
                SHOWN_ERRNO(cause));
}

void ration_tally_close(ration_tally *tally)
{
    if (tally == NULL)
        return;
    munmap(tally->shared, sizeof *tally->shared);
    close(tally->fd);
    free(tally);
}
