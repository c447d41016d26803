/* The library's queue, tied to the event loop. Node-API cannot watch a descriptor, so a thread
 * waits for it and has the loop call lib/. */
#ifndef RATION_NODE_QUEUE_H
#define RATION_NODE_QUEUE_H

#include <pthread.h>

#include "values.h"

struct queue {
    ration_queue *handle;
    int fd;
    pthread_t watcher;
    _Atomic bool must_stop;
    napi_env env;
    napi_threadsafe_function wake;
};

/* The loop calls `wake` when groups have come back. It throws and is NULL if it fails. */
struct queue *queue_open(napi_env env, ration_store *store, napi_value wake);
void queue_close(struct queue *queue); /* NULL is ignored */

#endif
