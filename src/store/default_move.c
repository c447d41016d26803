#include "store/default_move.h"

#include "os/host.h"
#include "os/random.h"
#include "store/local/file/disk.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_SIZE (PATH_MAX + 32)
#define BESIDE(path, suffix) beside(path, suffix, (char[NAME_SIZE]){0})

static const char *beside(const char *path, const char *suffix, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s.%s", path, suffix);
    return name;
}

static bool copy(int from, const char *path)
{
    int to = host_open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (to < 0)
        return false;
    struct stat original;
    bool copied =
        fstat(from, &original) == 0 && disk_allocate(to, 0, (uint64_t)original.st_size) == 0;
    for (off_t done = 0; copied && done < original.st_size;)
        copied = sendfile(to, from, &done, (size_t)(original.st_size - done)) > 0;
    copied = copied && fsync(to) == 0;
    close(to);
    return copied;
}

/* The link's first name is one that no other user can foresee, and so take. */
static bool replace_with_link(const char *original, const char *path)
{
    uint64_t words[2];
    if (random_draw(words, NULL) != RATION_OK)
        return false;
    char link[NAME_SIZE];
    snprintf(link, sizeof link, "%s.%llx", original, (unsigned long long)words[0]);
    if (symlink(path, link) != 0)
        return false;
    if (rename(link, original) == 0)
        return true;
    unlink(link);
    return false;
}

bool move_begin(const char *original, const char *path)
{
    int from = host_open(original, O_RDWR | O_NOFOLLOW);
    if (from < 0)
        return false;
    const char *draft = BESIDE(path, "draft");
    const char *incoming = BESIDE(path, "incoming");
    /* Every handle, of every format, holds a lock on some byte. This one also keeps new ones out.
     */
    bool moved = fcntl(from, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                 copy(from, draft) && rename(draft, incoming) == 0 &&
                 replace_with_link(original, path);
    if (!moved) {
        unlink(draft);
        unlink(incoming);
        /* A child that another thread has forked meanwhile shares the lock. */
        fcntl(from, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    }
    close(from);
    return moved;
}

bool move_finish(const char *path)
{
    return rename(BESIDE(path, "incoming"), path) == 0;
}
