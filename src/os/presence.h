/* Telling other processes that a handle is open: a shared lock on one byte of a file or directory,
 * whose offset is the message. The kernel drops it when the last process that has the descriptor
 * ends, and shows it across every kind of namespace. */
#ifndef RATION_PRESENCE_H
#define RATION_PRESENCE_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes is none. */
struct presence {
    int fd;
    dev_t device; /* the file that `fd` has to be, should the program close and reuse it */
    ino_t inode;
};

bool presence_mark(int fd, off_t offset);

/* Any offset from `start` up to `end` that is marked through another descriptor, or else -1. */
off_t presence_find(int fd, off_t start, off_t end);

/* Takes `fd`, which is from host_open() and may be -1. */
void presence_keep(struct presence *presence, int fd);
void presence_end(const struct presence *presence);

#endif
