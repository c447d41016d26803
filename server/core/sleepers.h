/* One event loop's tasks that are waiting for their turn. */
#ifndef SERVER_CORE_SLEEPERS_H
#define SERVER_CORE_SLEEPERS_H

#include "task.h"

struct sleepers {
    int fd; /* readable when one is to wake; -1, with errno set, if opening failed */
    struct task_list tasks;
};

void sleepers_open(struct sleepers *sleepers);
void sleepers_close(struct sleepers *sleepers);

/* The task sleeps until its `wakes_at_us`, or until its client hangs up. Returns false and sets
 * errno if it cannot. */
bool sleepers_add(struct sleepers *sleepers, struct task *task);
void sleepers_remove(struct sleepers *sleepers, struct task *task);

/* Removes and returns a task whose sleep has ended; NULL if there is none. */
struct task *sleepers_wake(struct sleepers *sleepers, bool *hung_up);

#endif
