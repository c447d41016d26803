#include "api/crew.h"

#include "api/engine.h"
#include "api/wait.h"

#include <signal.h>
#include <stdlib.h>

/* An operation that has not reached Redis after this long is given up. */
#define LONGEST_IN_QUEUE_US (5 * RATION_SECOND)
#define SEARCH_INTERVAL_US (100 * RATION_MILLISECOND)

/* A stopped lock holder must not tie up every thread. Beyond these, operations that meet a lock
 * are tried again by a timer, until the store's timeout. */
#define MOST_BLOCKED_THREADS (CREW_MAX_THREADS / 2)
#define LONGEST_RETRY_US (50 * RATION_MILLISECOND)

/* ---- Timers ---------------------------------------------------------------------------------- */

static void put_timer(struct crew *crew, struct group *group, size_t at)
{
    struct group **timers = crew->timers;
    for (; at > 0 && timers[(at - 1) / 2]->due_at_us > group->due_at_us; at = (at - 1) / 2)
        (timers[at] = timers[(at - 1) / 2])->timer = at;
    for (size_t child; (child = 2 * at + 1) < crew->timer_count; at = child) {
        child += child + 1 < crew->timer_count &&
                 timers[child + 1]->due_at_us < timers[child]->due_at_us;
        if (timers[child]->due_at_us >= group->due_at_us)
            break;
        (timers[at] = timers[child])->timer = at;
    }
    (timers[at] = group)->timer = at;
}

static void remove_timer(struct crew *crew, const struct group *group)
{
    crew->sleeper_count -= !group->is_busy;
    struct group *last = crew->timers[--crew->timer_count];
    if (last != group)
        put_timer(crew, last, group->timer);
}

/* ---- Where a group is ------------------------------------------------------------------------ */

static void *work(void *context);

static void start_thread(struct lobby *lobby)
{
    struct crew *crew = &lobby->crew;
    if (crew->thread_count == CREW_MAX_THREADS || crew->must_stop)
        return;
    sigset_t all;
    sigset_t own;
    pthread_attr_t attributes;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1024 * 1024);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&crew->threads[crew->thread_count], &attributes, work, lobby) == 0) {
        crew->thread_count++;
        crew->idle_count++;
    }
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    pthread_attr_destroy(&attributes);
}

static void make_ready(struct crew *crew, struct group *group)
{
    if (TAILQ_EMPTY(&crew->ready))
        pthread_cond_signal(&crew->has_work);
    group->in_state = CREW_READY;
    if (group->operation == RATION_EXTEND) /* which must not be late */
        TAILQ_INSERT_HEAD(&crew->ready, group, in_crew);
    else
        TAILQ_INSERT_TAIL(&crew->ready, group, in_crew);
}

static void set_timer(struct crew *crew, struct group *group, int64_t sleep_us)
{
    group->in_state = CREW_ASLEEP;
    group->due_at_us = lobby_now_us() + 1 + sleep_us;
    crew->sleeper_count += !group->is_busy;
    put_timer(crew, group, crew->timer_count++);
    if (group->timer == 0)
        pthread_cond_signal(&crew->has_work);
}

static bool is_cut_short(const struct group *group)
{
    return group->cancel_at_us != 0 && group->due_at_us > group->cancel_at_us;
}

/* It is asleep, or it is waiting to try a lock again. */
static void end_sleep(struct crew *crew, struct group *group)
{
    if (group->view.sleep_us != 0) {
        group->view.sleep_us = 0;
        group->next = is_cut_short(group) ? wait_cancel : wait_resume;
        group->given_up = RATION_OK;
        group->busy_since_us = lobby_now_us();
    }
    make_ready(crew, group);
}

/* Puts a group where it belongs after a round. */
static void place(struct lobby *lobby, struct group *group)
{
    struct crew *crew = &lobby->crew;
    if (group->view.sleep_us != 0)
        group->due_at_us = lobby_now_us() + group->view.sleep_us;
    if (group->view.sleep_us != 0 && (is_cut_short(group) || wait_is_over(group))) {
        end_sleep(crew, group);
    } else if (group->view.sleep_us != 0) {
        set_timer(crew, group, group->view.sleep_us);
    } else if (group->is_busy || engine_is_running(group)) {
        make_ready(crew, group);
    } else {
        group->in_state = CREW_NONE;
        crew->group_count--;
        group->deliver(group);
    }
}

bool crew_take_over(struct lobby *lobby, struct group *group)
{
    struct crew *crew = &lobby->crew;
    if (crew->group_count == crew->timer_room) {
        size_t room = 2 * crew->timer_room + 64;
        struct group **timers = realloc(crew->timers, room * sizeof(struct group *));
        if (timers == NULL)
            return false;
        crew->timers = timers;
        crew->timer_room = room;
    }
    if (crew->thread_count == 0)
        start_thread(lobby);
    if (crew->thread_count == 0)
        return false;
    crew->group_count++;
    group->busy_since_us = lobby_now_us();
    place(lobby, group);
    return true;
}

void crew_keep(struct lobby *lobby, struct group *group, int64_t sleep_us)
{
    lobby->crew.group_count++;
    set_timer(&lobby->crew, group, sleep_us);
    group->busy_since_us = group->due_at_us;
}

bool crew_let_go(struct lobby *lobby, struct group *group)
{
    if (group->in_state != CREW_ASLEEP)
        return false;
    remove_timer(&lobby->crew, group);
    lobby->crew.group_count--;
    return true;
}

static void wake_early(struct crew *crew, struct group *group)
{
    if (group->in_state == CREW_ASLEEP && group->view.sleep_us != 0 &&
        (is_cut_short(group) || wait_is_over(group))) {
        remove_timer(crew, group);
        end_sleep(crew, group);
    }
}

void crew_cancel(struct lobby *lobby, struct group *group, int64_t within_us)
{
    group->cancel_at_us = within_us != 0 ? lobby_now_us() + within_us : 1;
    wake_early(&lobby->crew, group);
}

void crew_wake(struct group *group)
{
    wake_early(&group->store->lobby->crew, group);
}

/* ---- A thread -------------------------------------------------------------------------------- */

/* An amendment frees what a take holds, so it is given up only when a lock has timed out. */
static bool has_gone_stale(const struct group *group, int64_t now_us)
{
    return group->operation <= RATION_PEEK && !group->has_changed &&
           now_us - group->busy_since_us > LONGEST_IN_QUEUE_US;
}

static void prepare(struct group *group, bool at_once)
{
    int64_t now_us = lobby_now_us();
    int64_t age_us = now_us - group->busy_since_us;
    bool is_stale = has_gone_stale(group, now_us);
    if (is_stale || (at_once && group->is_busy && age_us > group->store->timeout_us))
        group->given_up = RATION_TIMEOUT;
    group->view.overloaded |= is_stale;
    group->at_once = at_once && group->given_up == RATION_OK;
    group->is_busy = false;
}

static void run_on_redis(struct lobby *lobby, struct group **groups, size_t count)
{
    pthread_mutex_unlock(&lobby->lock);
    for (size_t i = 0; i < count; i++)
        prepare(groups[i], false);
    engine_round(groups, count);
    pthread_mutex_lock(&lobby->lock);
    for (size_t i = 0; i < count; i++)
        place(lobby, groups[i]);
}

static void run_locally(struct lobby *lobby, struct group *group)
{
    struct crew *crew = &lobby->crew;
    bool may_block = crew->blocked_count < MOST_BLOCKED_THREADS && group->is_busy;
    crew->blocked_count += may_block;
    pthread_mutex_unlock(&lobby->lock);
    prepare(group, !may_block);
    engine_run(&group, 1);
    pthread_mutex_lock(&lobby->lock);
    crew->blocked_count -= may_block;
    if (group->is_busy && crew->blocked_count == MOST_BLOCKED_THREADS)
        set_timer(crew, group, least(lobby_now_us() - group->busy_since_us, LONGEST_RETRY_US));
    else
        place(lobby, group);
}

static void run_some(struct lobby *lobby)
{
    struct crew *crew = &lobby->crew;
    struct group *groups[STORE_BATCH];
    bool is_local = store_is_local(TAILQ_FIRST(&crew->ready)->store);
    size_t count = 0;
    do {
        struct group *group = groups[count++] = TAILQ_FIRST(&crew->ready);
        TAILQ_REMOVE(&crew->ready, group, in_crew);
        group->in_state = CREW_RUNNING;
    } while (!is_local && count < STORE_BATCH && !TAILQ_EMPTY(&crew->ready));

    /* If this thread may wait, another has to mind the timers and whatever comes meanwhile. */
    bool may_wait = !is_local || groups[0]->is_busy;
    if (--crew->idle_count == 0 && may_wait)
        start_thread(lobby);
    if (may_wait && (!TAILQ_EMPTY(&crew->ready) || crew->timer_count != 0))
        pthread_cond_signal(&crew->has_work);
    if (is_local)
        run_locally(lobby, groups[0]);
    else
        run_on_redis(lobby, groups, count);
    crew->idle_count++;
}

/* The last free thread never waits for Redis, so that it can give up what has gone stale. */
static bool must_stay_free(const struct crew *crew)
{
    return crew->idle_count == 1 && crew->thread_count == CREW_MAX_THREADS &&
           !store_is_local(TAILQ_FIRST(&crew->ready)->store);
}

static void give_up_stale(struct lobby *lobby, int64_t now_us)
{
    struct crew *crew = &lobby->crew;
    if (now_us < crew->search_at_us) {
        struct timespec due = timespec_of(crew->search_at_us);
        pthread_cond_timedwait(&crew->has_work, &lobby->lock, &due);
        return;
    }
    struct group *groups[STORE_BATCH];
    size_t count = 0;
    struct group *next = TAILQ_FIRST(&crew->ready);
    for (struct group *group; (group = next) != NULL && count < STORE_BATCH;) {
        next = TAILQ_NEXT(group, in_crew);
        if (has_gone_stale(group, now_us)) {
            TAILQ_REMOVE(&crew->ready, group, in_crew);
            (groups[count++] = group)->in_state = CREW_RUNNING;
        }
    }
    if (count == 0)
        crew->search_at_us = now_us + SEARCH_INTERVAL_US;
    else
        run_on_redis(lobby, groups, count);
}

static void *work(void *context)
{
    struct lobby *lobby = context;
    struct crew *crew = &lobby->crew;
    pthread_mutex_lock(&lobby->lock);
    while (!crew->must_stop) {
        int64_t now_us = lobby_now_us();
        while (crew->timer_count != 0 && crew->timers[0]->due_at_us <= now_us) {
            struct group *group = crew->timers[0];
            remove_timer(crew, group);
            end_sleep(crew, group);
        }
        if (!TAILQ_EMPTY(&crew->ready) && must_stay_free(crew)) {
            give_up_stale(lobby, now_us);
        } else if (!TAILQ_EMPTY(&crew->ready)) {
            run_some(lobby);
        } else if (crew->timer_count != 0) {
            struct timespec due = timespec_of(crew->timers[0]->due_at_us);
            pthread_cond_timedwait(&crew->has_work, &lobby->lock, &due);
        } else {
            pthread_cond_wait(&crew->has_work, &lobby->lock);
        }
    }
    pthread_mutex_unlock(&lobby->lock);
    return NULL;
}

void crew_stop(struct lobby *lobby)
{
    struct crew *crew = &lobby->crew;
    pthread_mutex_lock(&lobby->lock);
    crew->must_stop = true;
    pthread_cond_broadcast(&crew->has_work);
    pthread_mutex_unlock(&lobby->lock);
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
    /* Queues are closed, so these are leases that were let go while they were due. */
    for (struct group *group; (group = TAILQ_FIRST(&crew->ready)) != NULL;) {
        TAILQ_REMOVE(&crew->ready, group, in_crew);
        group->deliver(group);
    }
}
