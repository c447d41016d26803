/* Sees one event loop's tasks through to their outcome, and never waits itself. A task that the
 * store cannot answer at once is in one of three places until it has finished:
 *
 *     in a pool    a thread makes its call
 *     asleep       it waits for its turn, as its policy allows
 *     held         it is looked at again shortly: a lock is taken, or the monitor is not done */
#ifndef SERVER_CORE_RUNNER_H
#define SERVER_CORE_RUNNER_H

#include "service.h"
#include "task.h"

#include <poll.h>

/* `worker` is the loop's index. Returns NULL and sets errno if it fails. */
struct runner *runner_make(struct service *service, size_t worker);
/* After service_close(), since a pool's thread may still be inside its last word to the runner.
 * NULL is ignored. */
void runner_free(struct runner *runner);

/* Returns true if the task has finished already. Otherwise runner_finished() will return it. */
bool runner_start(struct runner *runner, struct task *task);

/* The loop polls these descriptors for at most this long, or -1 for ever, and then advances. */
#define RUNNER_FD_COUNT 2
int runner_prepare_poll(const struct runner *runner, struct pollfd fds[RUNNER_FD_COUNT]);
void runner_advance(struct runner *runner, const struct pollfd fds[RUNNER_FD_COUNT]);

/* The next task that has finished since it started; NULL if there is none. */
struct task *runner_finished(struct runner *runner);

/* Cuts short every wait, now or later, that would last beyond `end_us`. */
void runner_end_by(struct runner *runner, int64_t end_us);

#endif
