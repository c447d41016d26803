#include "pool.h"

#include "call.h"
#include "inbox.h"

#include <errno.h>
#include <stdlib.h>

struct pool {
    ration_store *store;
    size_t max_batch; /* 1 on a local store, where a take that waits would hold up its batch */
    pthread_t threads[POOL_MAX_THREADS];
    size_t thread_count;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    struct task_list queue;
    bool stopping;
};

void pool_submit(struct pool *pool, struct task *task)
{
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->queue, task, in_list);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}

void pool_withdraw(struct pool *pool, int64_t since_us)
{
    pthread_mutex_lock(&pool->lock);
    struct task *next = TAILQ_FIRST(&pool->queue);
    for (struct task *task; (task = next) != NULL && task->called_at_us < since_us;) {
        next = TAILQ_NEXT(task, in_list);
        if (task->operation == OP_CANCEL)
            continue;
        TAILQ_REMOVE(&pool->queue, task, in_list);
        task->status = RATION_BUSY;
        inbox_put(task->inbox, task);
    }
    pthread_mutex_unlock(&pool->lock);
}

static bool can_follow(const struct task *first, const struct task *next)
{
    return next != NULL && call_is_batchable(first) && call_is_batchable(next);
}

/* Waits for a run of batchable tasks, or for one other. Returns 0 when the pool stops. */
static size_t fetch(struct pool *pool, struct task *batch[CALL_MAX_BATCH])
{
    size_t count = 0;
    pthread_mutex_lock(&pool->lock);
    while (TAILQ_EMPTY(&pool->queue) && !pool->stopping)
        pthread_cond_wait(&pool->changed, &pool->lock);
    for (bool more = !pool->stopping; more;) {
        batch[count++] = task_list_pop(&pool->queue);
        more = count < pool->max_batch && can_follow(batch[0], TAILQ_FIRST(&pool->queue));
    }
    pthread_mutex_unlock(&pool->lock);
    return count;
}

static void *run(void *argument)
{
    struct pool *pool = argument;
    struct task *batch[CALL_MAX_BATCH];
    for (size_t count; (count = fetch(pool, batch)) > 0;) {
        call_store(pool->store, batch, count);
        for (size_t i = 0; i < count; i++)
            inbox_put(batch[i]->inbox, batch[i]);
    }
    return NULL;
}

struct pool *pool_start(ration_store *store, size_t thread_count)
{
    struct pool *pool = malloc(sizeof *pool);
    if (pool == NULL)
        return NULL;
    *pool = (struct pool){.store = store,
                          .max_batch = store_is_local(store) ? 1 : CALL_MAX_BATCH,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .queue = TAILQ_HEAD_INITIALIZER(pool->queue)};
    for (; pool->thread_count < thread_count; pool->thread_count++) {
        int cause = pthread_create(&pool->threads[pool->thread_count], NULL, run, pool);
        if (cause != 0) {
            pool_stop(pool);
            errno = cause;
            return NULL;
        }
    }
    return pool;
}

void pool_stop(struct pool *pool)
{
    if (pool == NULL)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}
