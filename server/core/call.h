/* Calls to the library on behalf of jobs. They block for as long as the store takes. */
#ifndef CLI_SERVE_CALL_H
#define CLI_SERVE_CALL_H

#include "exchange.h"

#define CALL_MAX_BATCH 64

/* Only one thread may be given OP_MEASURE. */
void call_store(ration_store *store, struct job *job);

/* Calls for all of the jobs in one round trip. If there are several, they are takes. */
void call_store_together(ration_store *store, struct job *const *jobs, size_t count);

void call_fail(struct job *job, ration_status status, const char *message);

#endif
