/* Node-API cannot watch a descriptor, so a thread waits for the queue's, and wakes the loop. */
#include <poll.h>
#include <sys/eventfd.h>

#include "addon.h"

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

/* On the loop. Without an `env` the queue has been closed, and may have been freed. */
static void deliver(napi_env env, napi_value function, void *context, void *data)
{
    struct queue *queue = context;
    for (ration_group *back; env != NULL && (back = ration_queue_next(queue->handle)) != NULL;) {
        struct group *group = back->context;
        napi_resolve_deferred(env, group->back, new_bool(env, true));
        group->back = NULL;
        if (--queue->pending_count == 0)
            napi_unref_threadsafe_function(env, queue->wake);
    }
}

/* When a worker ends this runs before any finalizer, so the groups' policies are still there. */
static void stop(void *data)
{
    struct queue *queue = data;
    queue->must_stop = true;
    eventfd_write(queue->fd, 1);
    pthread_join(queue->watcher, NULL);
    ration_queue_close(queue->handle);
    queue->handle = NULL;
    napi_release_threadsafe_function(queue->wake, napi_tsfn_abort);
}

static bool queue_open(napi_env env, struct queue *queue, ration_store *store, ration_error *error)
{
    if (ration_queue_open(store, 0, &queue->handle, &queue->fd, error) != RATION_OK)
        return false;
    if (napi_create_threadsafe_function(env, NULL, NULL, new_text(env, "ration"), 0, 1, NULL, NULL,
                                        queue, deliver, &queue->wake) == napi_ok) {
        napi_unref_threadsafe_function(env, queue->wake);
        if (pthread_create(&queue->watcher, NULL, watch, queue) == 0) {
            napi_add_env_cleanup_hook(env, stop, queue);
            return true;
        }
        napi_release_threadsafe_function(queue->wake, napi_tsfn_abort);
    }
    ration_queue_close(queue->handle);
    queue->handle = NULL;
    return false;
}

napi_value queue_submit(napi_env env, struct group *group, const ration_action *action,
                        ration_error *error)
{
    struct queue *queue = &group->store->queue;
    if (queue->handle == NULL && !queue_open(env, queue, group->store->handle, error))
        return NULL;
    if (ration_queue_submit(queue->handle, group->handle, action))
        return new_bool(env, true);
    napi_value promise = NULL;
    napi_create_promise(env, &group->back, &promise);
    if (queue->pending_count++ == 0)
        napi_ref_threadsafe_function(env, queue->wake);
    return promise;
}

void queue_close(napi_env env, struct queue *queue)
{
    if (queue->handle != NULL) {
        napi_remove_env_cleanup_hook(env, stop, queue);
        stop(queue);
    }
}
