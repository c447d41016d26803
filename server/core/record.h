/* What a task leaves behind: in its policies' meters, among the top keys and in the log. `worker`
 * is the index of the calling thread. */
#ifndef SERVER_CORE_RECORD_H
#define SERVER_CORE_RECORD_H

#include "service.h"
#include "task.h"

/* After each of a take's calls to the store. */
void record_call(struct service *service, size_t worker, const struct task *task);

/* Once, when any task has finished. */
void record_outcome(struct service *service, size_t worker, const struct task *task);

#endif
