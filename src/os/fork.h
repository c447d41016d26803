/* Lets a handle drop, in a forked child, what belongs to its parent. */
#ifndef RATION_FORK_H
#define RATION_FORK_H

#include <stdbool.h>

struct fork_watch {
    /* Runs in the child before fork() returns there, when it has one thread. */
    void (*in_child)(void *owner);
    void *owner;
    struct fork_watch *previous, *next;
};

/* False if there is no memory to register the handlers. */
bool fork_watch_start(struct fork_watch *watch, void (*in_child)(void *owner), void *owner);
/* Ignores a zeroed watch that was never started. */
void fork_watch_stop(struct fork_watch *watch);

/* No thread forks between these two. They bracket, briefly, a change to what in_child reads. */
void fork_lock(void);
void fork_unlock(void);

#endif
