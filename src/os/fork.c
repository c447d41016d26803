#include "os/fork.h"

#include <pthread.h>
#include <stddef.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool handlers_installed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state; /* of the thread that holds the mutex */
static struct fork_watch watches = {.previous = &watches, .next = &watches};

void fork_lock(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    pthread_mutex_lock(&mutex);
    cancel_state = state;
}

void fork_unlock(void)
{
    int state = cancel_state;
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(state, NULL);
}

static void tell_watches(void)
{
    for (struct fork_watch *watch = watches.next; watch != &watches; watch = watch->next)
        watch->in_child(watch->owner);
    fork_unlock();
}

static void install_handlers(void)
{
    handlers_installed = pthread_atfork(fork_lock, fork_unlock, tell_watches) == 0;
}

bool fork_watch_start(struct fork_watch *watch, void (*in_child)(void *owner), void *owner)
{
    pthread_once(&once, install_handlers);
    if (!handlers_installed)
        return false;
    fork_lock();
    *watch = (struct fork_watch){in_child, owner, .previous = &watches, .next = watches.next};
    watches.next->previous = watch;
    watches.next = watch;
    fork_unlock();
    return true;
}

void fork_watch_stop(struct fork_watch *watch)
{
    if (watch->in_child == NULL)
        return;
    fork_lock();
    watch->previous->next = watch->next;
    watch->next->previous = watch->previous;
    fork_unlock();
}
