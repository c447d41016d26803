/* A queue hands an event loop's groups to the crew, and gets them back through an eventfd. */
#include "api/action.h"
#include "api/crew.h"
#include "api/direct.h"
#include "api/engine.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct ration_queue {
    ration_store *store;
    struct lobby *lobby;
    unsigned generation;
    size_t max_pending;
    int fd;
    struct group_list out;  /* that it has submitted, and not yet returned */
    struct group_list back; /* taken from `done`, so that returning them needs no lock */

    /* Under the lobby's lock. */
    struct group_list done;
    size_t in_crew;
    pthread_cond_t is_idle;
};

ration_status ration_queue_open(ration_store *store, size_t max_pending, ration_queue **queue,
                                int *fd, ration_error *error)
{
    if (queue == NULL || fd == NULL)
        return fail(error, RATION_INVALID, "the place for the queue or its descriptor is NULL");
    *queue = NULL;
    TRY(store_check(store, error));
    if (store_has_own_time(store) || store->is_borrowed)
        return fail(error, RATION_INVALID,
                    "a store with a clock or a connection of your own cannot have a queue");
    struct lobby *lobby = lobby_of(store);
    ration_queue *own = lobby != NULL ? malloc(sizeof *own) : NULL;
    if (own == NULL)
        return fail_no_memory(error);
    *own =
        (ration_queue){store, lobby, lobby->generation, max_pending != 0 ? max_pending : SIZE_MAX,
                       .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (own->fd < 0) {
        int number = errno;
        free(own);
        return fail(error, RATION_UNAVAILABLE, "cannot make a queue: %s", SHOWN_ERRNO(number));
    }
    TAILQ_INIT(&own->out);
    TAILQ_INIT(&own->back);
    TAILQ_INIT(&own->done);
    pthread_cond_init(&own->is_idle, NULL);
    *queue = own;
    *fd = own->fd;
    return RATION_OK;
}

static void deliver(struct group *group)
{
    ration_queue *queue = group->owner;
    if (TAILQ_EMPTY(&queue->done))
        eventfd_write(queue->fd, 1);
    TAILQ_INSERT_TAIL(&queue->done, group, in_crew);
    queue->lobby->crew.pending_count--;
    if (--queue->in_crew == 0)
        pthread_cond_signal(&queue->is_idle);
}

/* An amendment is never given up: it frees what a take holds, so there are no more of them. Waiters
 * are left out of the count, or one key's could turn every other key over to `on_failure`. */
static bool hand_over(ration_queue *queue, struct group *group)
{
    struct lobby *lobby = queue->lobby;
    pthread_mutex_lock(&lobby->lock);
    size_t awake = lobby->crew.group_count - lobby->crew.sleeper_count;
    bool is_full = awake >= queue->max_pending && group->operation <= RATION_PEEK && group->is_busy;
    bool is_taken = !is_full && crew_take_over(lobby, group);
    lobby->crew.pending_count += is_taken;
    queue->in_crew += is_taken;
    pthread_mutex_unlock(&lobby->lock);
    if (is_taken)
        TAILQ_INSERT_TAIL(&queue->out, group, in_queue);
    return is_taken;
}

bool ration_queue_submit(ration_queue *queue, ration_group *view, const ration_action *given)
{
    struct group *group = (struct group *)view;
    bool is_its_own = group->store == queue->store && queue->generation == queue->lobby->generation;
    if (is_its_own && direct_take_ready(group, given))
        return true;
    ration_action action = *given;
    action.flags &= ~(RATION_AT_ONCE | RATION_IN_STEPS);
    if (queue->lobby->crew.pending_count >= queue->max_pending)
        action.flags |= RATION_NO_WAIT;
    action_begin(group, &action);
    if (!is_its_own)
        engine_fails(group, fail(&view->error, RATION_INVALID,
                                 "the queue is another store's, or another process's"));
    group->at_once = true;
    group->wake = crew_wake;
    group->deliver = deliver;
    group->owner = queue;
    engine_run(&group, 1);
    if (!group->is_busy && view->sleep_us == 0)
        return true;
    if (hand_over(queue, group))
        return false;
    group->is_busy = group->at_once = false;
    group->given_up = RATION_UNAVAILABLE;
    view->overloaded = true;
    if (view->sleep_us != 0) {
        action_begin(group, &(ration_action){.operation = RATION_CANCEL});
        group->given_up = store_is_local(group->store) ? RATION_OK : RATION_UNAVAILABLE;
    }
    (void)action_run(group, &action);
    return true;
}

ration_group *ration_queue_next(ration_queue *queue)
{
    if (TAILQ_EMPTY(&queue->back) && queue->generation == queue->lobby->generation) {
        pthread_mutex_lock(&queue->lobby->lock);
        if (!TAILQ_EMPTY(&queue->done))
            eventfd_read(queue->fd, &(eventfd_t){0});
        TAILQ_CONCAT(&queue->back, &queue->done, in_crew);
        pthread_mutex_unlock(&queue->lobby->lock);
    }
    struct group *group = TAILQ_FIRST(&queue->back);
    if (group == NULL)
        return NULL;
    TAILQ_REMOVE(&queue->back, group, in_crew);
    TAILQ_REMOVE(&queue->out, group, in_queue);
    return &group->view;
}

void ration_queue_cancel(ration_queue *queue, ration_group *view, int64_t within_us)
{
    pthread_mutex_lock(&queue->lobby->lock);
    struct group *group = view != NULL ? (struct group *)view : TAILQ_FIRST(&queue->out);
    for (; group != NULL && queue->generation == queue->lobby->generation;
         group = view != NULL ? NULL : TAILQ_NEXT(group, in_queue))
        crew_cancel(queue->lobby, group, within_us);
    pthread_mutex_unlock(&queue->lobby->lock);
}

void ration_queue_close(ration_queue *queue)
{
    if (queue == NULL)
        return;
    ration_queue_cancel(queue, NULL, 0);
    if (queue->generation == queue->lobby->generation) {
        pthread_mutex_lock(&queue->lobby->lock);
        while (queue->in_crew != 0)
            pthread_cond_wait(&queue->is_idle, &queue->lobby->lock);
        pthread_mutex_unlock(&queue->lobby->lock);
        pthread_cond_destroy(&queue->is_idle);
    }
    close(queue->fd);
    free(queue);
}
