#include "queue.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

static void *watch(void *data)
{
    struct queue *queue = data;
    while (!queue->must_stop) {
        poll(&(struct pollfd){.fd = queue->fd, .events = POLLIN}, 1, -1);
        if (eventfd_read(queue->fd, &(eventfd_t){0}) == 0 && !queue->must_stop)
            napi_call_threadsafe_function(queue->wake, NULL, napi_tsfn_nonblocking);
    }
    return NULL;
}

/* When a worker ends this runs before any finalizer, so the groups' policies are still there. */
static void stop(void *data)
{
    struct queue *queue = data;
    queue->must_stop = true;
    eventfd_write(queue->fd, 1);
    pthread_join(queue->watcher, NULL);
    ration_queue_close(queue->handle);
    napi_release_threadsafe_function(queue->wake, napi_tsfn_abort);
}

struct queue *queue_open(napi_env env, ration_store *store, napi_value wake)
{
    struct queue *queue = allocate(env, 1, sizeof *queue);
    ration_error error;
    if (queue == NULL ||
        !succeeded(env, ration_queue_open(store, 0, &queue->handle, &queue->fd, &error), &error)) {
        free(queue);
        return NULL;
    }
    queue->env = env;
    if (napi_create_threadsafe_function(env, wake, NULL, new_text(env, "ration"), 0, 1, NULL, NULL,
                                        NULL, NULL, &queue->wake) == napi_ok) {
        napi_unref_threadsafe_function(env, queue->wake);
        if (pthread_create(&queue->watcher, NULL, watch, queue) == 0) {
            napi_add_env_cleanup_hook(env, stop, queue);
            return queue;
        }
        napi_release_threadsafe_function(queue->wake, napi_tsfn_abort);
    }
    ration_queue_close(queue->handle);
    free(queue);
    napi_throw(env, new_error(env, &OUT_OF_MEMORY));
    return NULL;
}

void queue_close(struct queue *queue)
{
    if (queue != NULL && !queue->must_stop) {
        napi_remove_env_cleanup_hook(queue->env, stop, queue);
        stop(queue);
    }
    free(queue);
}
