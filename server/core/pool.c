#include "pool.h"

#include "call.h"
#include "worker.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define REDIS_THREADS 8
#define MAX_QUEUE_US (5 * RATION_SECOND)

struct pool {
    struct server *server;
    pthread_t threads[REDIS_THREADS];
    size_t thread_count;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    STAILQ_HEAD(, exchange) queue;
    bool stopping;
};

void pool_submit(struct pool *pool, struct exchange *exchange)
{
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->queue, exchange, job.in_queue);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}

static bool is_take(const struct exchange *exchange)
{
    return exchange != NULL && exchange->job.operation == OP_TAKE;
}

/* Waits for a run of takes, or for one other job. Returns 0 when the pool stops. */
static size_t fetch(struct pool *pool, struct exchange *batch[CALL_MAX_BATCH])
{
    size_t count = 0;
    pthread_mutex_lock(&pool->lock);
    while (STAILQ_EMPTY(&pool->queue) && !pool->stopping)
        pthread_cond_wait(&pool->changed, &pool->lock);
    for (bool more = !pool->stopping; more;) {
        batch[count++] = STAILQ_FIRST(&pool->queue);
        STAILQ_REMOVE_HEAD(&pool->queue, job.in_queue);
        more = count < CALL_MAX_BATCH && is_take(batch[0]) && is_take(STAILQ_FIRST(&pool->queue));
    }
    pthread_mutex_unlock(&pool->lock);
    return count;
}

static void serve(ration_store *store, struct exchange *const *batch, size_t count)
{
    struct job *jobs[CALL_MAX_BATCH];
    size_t fresh = 0;
    int64_t now_us = monotonic_us();
    for (size_t i = 0; i < count; i++) {
        struct job *job = &batch[i]->job;
        if (now_us - job->called_at_us < MAX_QUEUE_US)
            jobs[fresh++] = job;
        else
            call_fail(job, RATION_TIMEOUT,
                      "the store is too slow: this request queued for 5 s and was never sent");
    }
    call_store_together(store, jobs, fresh);
}

static void *run(void *argument)
{
    struct pool *pool = argument;
    struct exchange *batch[CALL_MAX_BATCH];
    for (size_t count; (count = fetch(pool, batch)) > 0;) {
        serve(pool->server->store, batch, count);
        for (size_t i = 0; i < count; i++)
            worker_hand_back(batch[i]);
    }
    return NULL;
}

struct pool *pool_start(struct server *server)
{
    struct pool *pool = malloc(sizeof *pool);
    if (pool == NULL)
        return NULL;
    *pool = (struct pool){.server = server,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .queue = STAILQ_HEAD_INITIALIZER(pool->queue)};
    for (; pool->thread_count < (server->remote ? REDIS_THREADS : 1); pool->thread_count++) {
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
