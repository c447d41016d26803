/* A whole take or peek: a series of attempts, with a sleep after each that is refused or booked. A
 * group that sleeps has a `sleep_us`, and no next step until one of these gives it one. */
#ifndef RATION_WAIT_H
#define RATION_WAIT_H

#include "api/group.h"

/* The members have their costs and waits, and the group its progress, which is zero at first. */
step wait_begin;
/* After the sleep, or after being woken from it. */
step wait_resume;
/* In place of that: gives back its booking, if it has one, and makes the result a refusal. */
step wait_cancel;

/* A booked take sleeps until its moment, whoever wakes it. */
static inline bool wait_is_over(const struct group *group)
{
    return group->is_woken && !group->progress.is_booked;
}

/* Sleeps on this thread. False if the action's `interrupted`, which may be NULL, cut it short. */
bool wait_sleep(struct group *group, bool (*interrupted)(void *context), void *context);
/* The `wake` of a group that sleeps so. */
void wait_wake_thread(struct group *group);

#endif
