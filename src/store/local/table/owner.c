#include "store/local/table/owner.h"

#include "base/error.h"
#include "os/host.h"
#include "os/random.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A handle marks the file as in use by a shared lock on the byte whose offset is one less than its
 * format, so that a later release can tell who would be left behind by a conversion. */
#define OWN_BYTE 2
#define USE_BYTES 4096

/* Numbers are the 2^61 offsets from here on: none is ever drawn twice. */
#define FIRST_NUMBER (UINT64_C(1) << 61)

/* The handles whose byte is a POSIX lock. Guarded by fork_lock(). */
static struct owner *posix_holders;

static bool is_the_file(const struct owner *owner, int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_dev == owner->device && file.st_ino == owner->inode;
}

static void close_if_ours(const struct owner *owner, int fd)
{
    if (is_the_file(owner, fd))
        close(fd);
}

static bool any_is_locked(int fd, uint64_t offset, off_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)offset, .l_len = count};
    return fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

/* A child that kept its parent's description open would keep a dead parent's locks from being
 * recovered. That is why the byte is not held through the description that is mapped. */
static void leave_parent(void *context)
{
    struct owner *owner = context;
    if (owner->fd < 0) {
        owner->number++;
        return;
    }
    close_if_ours(owner, owner->own_fd);
    owner->own_fd = -1;
    posix_holders = NULL;
    owner->number = 0;
}

ration_status owner_check_descriptor(const struct owner *owner, ration_error *error)
{
    if (is_the_file(owner, owner->fd))
        return RATION_OK;
    return fail(error, RATION_UNAVAILABLE,
                "the program has closed the store's descriptor; open the store after that");
}

static ration_status fail_to_lock(int cause, ration_error *error)
{
    if (cause == EINVAL)
        return fail(
            error, RATION_UNAVAILABLE,
            "cannot lock the file: this kernel has no open file description locks, as under "
            "gVisor; memory: and redis:// work there");
    return fail(error, RATION_UNAVAILABLE, "cannot lock the file: %s", SHOWN_ERRNO(cause));
}

/* A child that has dropped its privileges cannot open the file again, and uses a POSIX lock on the
 * inherited descriptor. That is the second choice: closing any descriptor of the file drops it. */
static ration_status hold_byte(struct owner *owner, uint64_t number, ration_error *error)
{
    TRY(owner_check_descriptor(owner, error));
    int own_fd = host_open(host_fd_path(owner->fd, (char[FD_PATH_SIZE]){0}), O_RDWR);
    if (own_fd < 0 && errno != EACCES && errno != EPERM && errno != ENOENT)
        return fail(error, RATION_UNAVAILABLE, "cannot attach: %s", SHOWN_ERRNO(errno));
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1};
    if ((own_fd >= 0 ? fcntl(own_fd, F_OFD_SETLK, &lock) : fcntl(owner->fd, F_SETLK, &lock))) {
        int cause = errno;
        if (own_fd >= 0)
            close(own_fd);
        return fail_to_lock(cause, error);
    }
    owner->own_fd = own_fd;
    if (own_fd < 0) {
        owner->next_posix_holder = posix_holders;
        posix_holders = owner;
    }
    atomic_store(&owner->number, number);
    return RATION_OK;
}

ration_status owner_attach(struct owner *owner, ration_error *error)
{
    uint64_t words[2];
    TRY(random_draw(words, error));
    ration_status status = RATION_OK;
    fork_lock();
    if (owner_number(owner) == 0) {
        status = host_boot_offset(&owner->boot_offset_us, error);
        if (status == RATION_OK)
            status = hold_byte(owner, FIRST_NUMBER + words[0] % FIRST_NUMBER, error);
    }
    fork_unlock();
    return status;
}

ration_status owner_start(struct owner *owner, int fd, const struct stat *file, ration_error *error)
{
    *owner = (struct owner){.number = file == NULL,
                            .fd = fd,
                            .own_fd = -1,
                            .device = file != NULL ? file->st_dev : 0,
                            .inode = file != NULL ? file->st_ino : 0};
    if (!fork_watch_start(&owner->watch, leave_parent, owner))
        return fail_no_memory(error);
    return file != NULL ? owner_attach(owner, error) : RATION_OK;
}

/* Takes the handle off the list, and tells whether another on the same file is left. */
static bool leave_posix_holders(const struct owner *owner)
{
    bool others = false;
    for (struct owner **link = &posix_holders; *link != NULL;) {
        if (*link == owner) {
            *link = owner->next_posix_holder;
            continue;
        }
        others |= (*link)->device == owner->device && (*link)->inode == owner->inode;
        link = &(*link)->next_posix_holder;
    }
    return others;
}

void owner_end(struct owner *owner)
{
    fork_watch_stop(&owner->watch);
    if (owner->fd <= 0)
        return;
    fork_lock();
    /* Closing would drop another handle's POSIX lock, so the descriptors then stay open. */
    if (!leave_posix_holders(owner)) {
        close_if_ours(owner, owner->own_fd);
        close_if_ours(owner, owner->fd);
    }
    fork_unlock();
}

bool owner_is_alive(struct owner *owner, uint64_t number)
{
    if (number == owner_number(owner))
        return true;
    if (owner->fd < 0 || number / FIRST_NUMBER != 1)
        return false;
    return any_is_locked(owner->fd, number, 1) || !is_the_file(owner, owner->fd);
}

ration_status owner_join(struct owner *owner, ration_error *error)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = OWN_BYTE, .l_len = 1};
    return fcntl(owner->fd, F_OFD_SETLK, &lock) == 0 ? RATION_OK : fail_to_lock(errno, error);
}

bool owner_others_joined(struct owner *owner)
{
    return any_is_locked(owner->fd, 0, USE_BYTES);
}

bool owner_older_release_joined(struct owner *owner)
{
    return any_is_locked(owner->fd, 0, OWN_BYTE) || !is_the_file(owner, owner->fd);
}
