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

/* Whether this process holds some handle's byte as a POSIX lock. Guarded by fork_block(). */
static bool holds_posix_lock;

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
    if (presence->own_fd >= 0)
        close(presence->own_fd);
    presence->own_fd = -1;
    presence->inherited = true;
    holds_posix_lock = false;
    presence->number = 0;
}

/* A child that has dropped its privileges cannot open the file again, and uses a POSIX lock on the
 * inherited descriptor. That is the second choice: closing any descriptor of the file drops it. */
static ration_status hold_byte(struct presence *presence, uint64_t number, ration_error *error)
{
    int own_fd = open(host_fd_path(presence->fd, (char[FD_PATH_SIZE]){0}), O_RDWR | O_CLOEXEC);
    bool barred = errno == EACCES || errno == EPERM || errno == ENOENT;
    if (own_fd < 0 && !(barred && presence->inherited))
        return fail(error, RATION_UNAVAILABLE, "cannot open it again through /proc: %s",
                    SHOWN_ERRNO(errno));
    struct flock lock = byte_lock(F_WRLCK, number);
    if ((own_fd >= 0 ? fcntl(own_fd, F_OFD_SETLK, &lock) : fcntl(presence->fd, F_SETLK, &lock))) {
        int cause = errno;
        if (own_fd >= 0)
            close(own_fd);
        return fail(error, RATION_UNAVAILABLE, "cannot lock the file: %s", SHOWN_ERRNO(cause));
    }
    presence->own_fd = own_fd;
    holds_posix_lock |= own_fd < 0;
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

ration_status presence_start(struct presence *presence, ration_error *error)
{
    presence->number = presence->fd < 0 ? 1U : 0U;
    if (!fork_watch_start(&presence->watch, leave_parent, presence))
        return fail_no_memory(error);
    return presence->fd < 0 ? RATION_OK : presence_attach(presence, error);
}

void presence_end(struct presence *presence)
{
    fork_watch_stop(&presence->watch);
    fork_block();
    if (presence->own_fd >= 0)
        close(presence->own_fd);
    /* This may be the file on which another handle holds its POSIX lock. Then it stays open. */
    if (presence->fd >= 0 && !(presence->inherited && holds_posix_lock))
        close(presence->fd);
    fork_unblock();
}

bool presence_is_alive(struct presence *presence, uint64_t number)
{
    if (number == presence_number(presence))
        return true;
    return presence->fd >= 0 && number / FIRST_NUMBER == 1 && byte_is_locked(presence->fd, number);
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
