/* Who is attached to a store, and whether they are still alive.
 *
 * Each handle in each process draws a random number, writes it into the locks that it takes, and
 * has the kernel hold a lock on the byte of the file at that offset. The kernel drops that when the
 * process dies, and reports it to any PID namespace; a copy of the file has none.
 *
 * On the heap, the number counts forks: an older one is a thread that the child does not have. */
#ifndef RATION_OWNER_H
#define RATION_OWNER_H

#include "os/fork.h"
#include "ration.h"

#include <stdatomic.h>
#include <sys/stat.h>

struct owner {
    _Atomic uint64_t number; /* 0 in a forked child, until it attaches */
    int64_t boot_offset_us;  /* of this process's time namespace; valid once attached */
    int fd;       /* the store file, above 2; or -1. Forked children share its description */
    int own_fd;   /* a description of our own, which holds the byte; or -1 */
    dev_t device; /* the file that `fd` has to be, should the program close and reuse it */
    ino_t inode;
    struct owner *next_posix_holder;
    struct fork_watch watch;
};

/* Takes `fd`, which is open on `file`; the heap has -1 and NULL. */
ration_status owner_start(struct owner *owner, int fd, const struct stat *file,
                          ration_error *error);
/* Also after a failure to start, and for a zeroed owner. */
void owner_end(struct owner *owner);

/* An error if the program has closed `fd`, which may now be some other file's. */
ration_status owner_check_descriptor(const struct owner *owner, ration_error *error);

ration_status owner_attach(struct owner *owner, ration_error *error);

static inline uint64_t owner_number(struct owner *owner)
{
    return atomic_load_explicit(&owner->number, memory_order_acquire);
}

/* When in doubt, it is. */
bool owner_is_alive(struct owner *owner, uint64_t number);

/* Marks the file as in use, until this handle and its forks have closed. */
ration_status owner_join(struct owner *owner, ration_error *error);
bool owner_others_joined(struct owner *owner);
/* Whether a process that knows only an older format has the file open. When in doubt, one has. */
bool owner_older_release_joined(struct owner *owner);

#endif
