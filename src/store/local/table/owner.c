#include "local/presence.h"

#include "error.h"
#include "local/host.h"
#include "random.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Byte 0 marks use. Numbers are the 2^61 offsets from here on: none is ever drawn twice. */
#define FIRST_NUMBER (UINT64_C(1) << 61)

/* The handles whose byte is a POSIX lock. Guarded by fork_block(). */
static struct presence *posix_holders;

static bool is_the_file(const struct presence *presence, int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_dev == presence->device &&
           file.st_ino == presence->inode;
}

static struct flock byte_lock(short type, uint64_t offset)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};
}

static bool byte_is_locked(int fd, uint64_t offset)
{
    struct flock lock = byte_lock(F_WRLCK, offset);
    return fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

/* A child that kept its parent's description open would keep a dead parent's locks from being
 * recovered. That is why the byte is not held through the description that is mapped. */
static void leave_parent(void *owner)
{
    struct presence *presence = owner;
    if (presence->fd < 0) {
        presence->number++;
        return;
    }
    if (is_the_file(presence, presence->own_fd))
        close(presence->own_fd);
    presence->own_fd = -1;
    posix_holders = NULL;
    presence->number = 0;
}

/* A child that has dropped its privileges cannot open the file again, and uses a POSIX lock on the
 * inherited descriptor. That is the second choice: closing any descriptor of the file drops it. */
static ration_status hold_byte(struct presence *presence, uint64_t number, ration_error *error)
{
    if (!is_the_file(presence, presence->fd))
        return fail(error, RATION_UNAVAILABLE,
                    "the program has closed the store's descriptor; open the store after that");
    int own_fd = host_open(host_fd_path(presence->fd, (char[FD_PATH_SIZE]){0}), O_RDWR);
    if (own_fd < 0 && errno != EACCES && errno != EPERM && errno != ENOENT)
        return fail(error, RATION_UNAVAILABLE, "cannot attach: %s", SHOWN_ERRNO(errno));
    struct flock lock = byte_lock(F_WRLCK, number);
    if ((own_fd >= 0 ? fcntl(own_fd, F_OFD_SETLK, &lock) : fcntl(presence->fd, F_SETLK, &lock))) {
        int cause = errno;
        if (own_fd >= 0)
            close(own_fd);
        return fail(error, RATION_UNAVAILABLE, "cannot lock the file: %s", SHOWN_ERRNO(cause));
    }
    presence->own_fd = own_fd;
    if (own_fd < 0) {
        presence->next_posix_holder = posix_holders;
        posix_holders = presence;
    }
    atomic_store(&presence->number, number);
    return RATION_OK;
}

ration_status presence_attach(struct presence *presence, ration_error *error)
{
    uint64_t words[2];
    TRY(random_draw(words, error));
    ration_status status = RATION_OK;
    fork_block();
    if (presence_number(presence) == 0) {
        status = host_boot_offset(&presence->boot_offset_us, error);
        if (status == RATION_OK)
            status = hold_byte(presence, FIRST_NUMBER + words[0] % FIRST_NUMBER, error);
    }
    fork_unblock();
    return status;
}

void presence_init(struct presence *presence)
{
    *presence = (struct presence){.fd = -1, .own_fd = -1};
}

void presence_use_file(struct presence *presence, int fd, const struct stat *file)
{
    presence->fd = fd;
    presence->device = file->st_dev;
    presence->inode = file->st_ino;
}

ration_status presence_start(struct presence *presence, ration_error *error)
{
    presence->number = presence->fd < 0 ? 1U : 0U;
    if (!fork_watch_start(&presence->watch, leave_parent, presence))
        return fail_no_memory(error);
    return presence->fd < 0 ? RATION_OK : presence_attach(presence, error);
}

/* Takes the handle off the list, and tells whether another on the same file is left. */
static bool leave_posix_holders(const struct presence *presence)
{
    bool others = false;
    for (struct presence **link = &posix_holders; *link != NULL;) {
        if (*link == presence) {
            *link = presence->next_posix_holder;
            continue;
        }
        others |= (*link)->device == presence->device && (*link)->inode == presence->inode;
        link = &(*link)->next_posix_holder;
    }
    return others;
}

void presence_end(struct presence *presence)
{
    fork_watch_stop(&presence->watch);
    if (presence->fd < 0)
        return;
    fork_block();
    /* Closing would drop another handle's POSIX lock, so the descriptors then stay open. */
    if (!leave_posix_holders(presence)) {
        if (is_the_file(presence, presence->own_fd))
            close(presence->own_fd);
        if (is_the_file(presence, presence->fd))
            close(presence->fd);
    }
    fork_unblock();
}

bool presence_is_alive(struct presence *presence, uint64_t number)
{
    if (number == presence_number(presence))
        return true;
    if (presence->fd < 0 || number / FIRST_NUMBER != 1)
        return false;
    return byte_is_locked(presence->fd, number) || !is_the_file(presence, presence->fd);
}

ration_status presence_join(struct presence *presence, ration_error *error)
{
    struct flock lock = byte_lock(F_RDLCK, 0);
    if (fcntl(presence->fd, F_OFD_SETLK, &lock) != 0)
        return fail(error, RATION_UNAVAILABLE, "cannot lock the file: %s", SHOWN_ERRNO(errno));
    return RATION_OK;
}

bool presence_others_joined(struct presence *presence)
{
    return byte_is_locked(presence->fd, 0);
}
