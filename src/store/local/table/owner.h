/* Who is attached to a store, and whether they are still alive.
 *
 * Each handle in each process draws a random number, writes it into the locks that it takes, and
 * has the kernel hold a lock on the byte of the file at that offset. The kernel drops that when the
 * process dies, and reports it to any PID namespace; a copy of the file has none.
 *
 * On the heap, the number counts forks: an older one is a thread that the child does not have. */
#ifndef RATION_PRESENCE_H
#define RATION_PRESENCE_H

#include "fork.h"
#include "ration.h"

#include <stdatomic.h>
#include <sys/stat.h>

struct presence {
    _Atomic uint64_t number; /* 0 in a forked child, until it attaches */
    int64_t boot_offset_us;  /* of this process's time namespace; valid once attached */
    int fd;                  /* the store file, or -1. Forked children share its description */
    int own_fd;              /* a description of our own, which holds the byte; or -1 */
    dev_t device; /* the file that `fd` has to be, should the program close and reuse it */
    ino_t inode;
    struct presence *next_posix_holder;
    struct fork_watch watch;
};

/* A presence starts out as the heap's. presence_end() may follow any of these three. */
void presence_init(struct presence *presence);
/* Takes `fd`, which is open on `file`. */
void presence_use_file(struct presence *presence, int fd, const struct stat *file);
ration_status presence_start(struct presence *presence, ration_error *error);
void presence_end(struct presence *presence);

ration_status presence_attach(struct presence *presence, ration_error *error);

static inline uint64_t presence_number(struct presence *presence)
{
    return atomic_load_explicit(&presence->number, memory_order_acquire);
}

/* When in doubt, it is. */
bool presence_is_alive(struct presence *presence, uint64_t number);

/* Marks the file as in use, until this handle and its forks have closed. */
ration_status presence_join(struct presence *presence, ration_error *error);
bool presence_others_joined(struct presence *presence);

#endif
