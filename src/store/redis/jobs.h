/* Jobs on Redis: the methods of store.h. */
#ifndef RATION_REDIS_JOBS_H
#define RATION_REDIS_JOBS_H

#include "store/store.h"

void redis_run(ration_store *base, const struct job *jobs, size_t count);
bool redis_are_together(ration_store *base, const struct call *calls, size_t count);

#endif
