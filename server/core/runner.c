#include "runner.h"

#include "call.h"
#include "clock.h"
#include "failure.h"
#include "inbox.h"
#include "log.h"
#include "monitor.h"
#include "pool.h"
#include "record.h"
#include "sleepers.h"

#include <errno.h>
#include <stdlib.h>

/* Each try at a lock spins for a moment, so held tasks take turns, a few in each interval. */
#define RETRY_INTERVAL_US RATION_MILLISECOND
#define RETRIES_PER_INTERVAL 16
#define WITHDRAW_INTERVAL_US (250 * RATION_MILLISECOND)

struct runner {
    struct service *service;
    size_t worker;
    int64_t ends_at_us; /* or NEVER */

    struct inbox inbox;
    size_t in_pools;
    int64_t withdraw_at_us;
    struct sleepers sleepers;
    struct task_list held;
    int64_t retry_at_us;
    struct task_list finished;
};

/* What a task does next. */
enum step { STEP_CALL, STEP_PAUSE, STEP_FINISH };

static int64_t earlier(int64_t a_us, int64_t b_us)
{
    return a_us < b_us ? a_us : b_us;
}

/* ---- Waiting for a turn ---------------------------------------------------------------------- */

/* A booking goes back, so that nobody queues behind a turn that is not used. */
static enum step cancel(struct task *task)
{
    task->operation = OP_CANCEL;
    return STEP_CALL;
}

static enum step abandon(struct task *task)
{
    task->abandoned = true;
    return cancel(task);
}

static enum step fall_asleep(struct runner *runner, struct task *task)
{
    task->is_waiter = task->is_waiter || capacity_enter(&runner->service->waiters);
    if (!task->is_waiter)
        return cancel(task);
    task->wakes_at_us = monotonic_us() + task->turn.sleep_us;
    if (task->wakes_at_us > runner->ends_at_us)
        return abandon(task);
    if (sleepers_add(&runner->sleepers, task))
        return STEP_PAUSE;
    log_line(LOG_TROUBLE, "cannot set a timer: %s", strerror(errno));
    return abandon(task);
}

/* ---- Getting an answer from the store -------------------------------------------------------- */

static enum step after_call(struct runner *runner, struct task *task)
{
    if (task->operation != OP_TAKE)
        return STEP_FINISH;
    record_call(runner->service, runner->worker, task);
    bool waits = task->status == RATION_OK && task->turn.sleep_us > 0;
    return waits ? fall_asleep(runner, task) : STEP_FINISH;
}

static enum step give_up(struct runner *runner, struct task *task, ration_status status,
                         const char *message)
{
    runner->service->overloaded++;
    call_skip(runner->service->store, task, status, message);
    return STEP_FINISH;
}

static enum step submit(struct runner *runner, struct pool *pool, struct task *task)
{
    task->inbox = &runner->inbox;
    runner->in_pools++;
    pool_submit(pool, task);
    return STEP_PAUSE;
}

static enum step hold(struct runner *runner, struct task *task)
{
    TAILQ_INSERT_TAIL(&runner->held, task, in_list);
    return STEP_PAUSE;
}

/* The lock's holder may be stopped, and any number of tasks may need it. So only a few of them get
 * a thread, which waits properly and recovers the lock of a holder that has died. The others keep
 * trying, for as long as those threads do. */
static enum step await_lock(struct runner *runner, struct task *task)
{
    struct service *service = runner->service;
    int64_t now_us = monotonic_us();
    task->is_lock_waiter = capacity_enter(&service->lock_waiters);
    if (task->is_lock_waiter) {
        task->submitted_at_us = now_us;
        return submit(runner, service->key_pool, task);
    }
    if (now_us - task->called_at_us < service->lock_timeout_us)
        return hold(runner, task);
    return give_up(runner, task, RATION_TIMEOUT,
                   "a lock in the store has been held for too long; is a process that uses the "
                   "store stopped?");
}

static enum step await_monitor(struct runner *runner, struct task *task)
{
    bool waits = monitor_is_worth_waiting_for(
        runner->service->monitor, task->operation == OP_AWAIT_SURVEY, task->called_at_us);
    return waits ? hold(runner, task) : STEP_FINISH;
}

static enum step attempt(struct runner *runner, struct task *task)
{
    struct service *service = runner->service;
    if (operation_is_for_monitor(task->operation))
        return await_monitor(runner, task);
    bool on_keys = operation_is_on_keys(task->operation);
    enum attempt attempt = on_keys ? call_at_once(service->store, task) : ATTEMPT_DEFERRED;
    if (attempt == ATTEMPT_ANSWERED)
        return after_call(runner, task);

    /* It stays pending to the end, so that a waiter can always ask again. */
    task->is_pending = task->is_pending || capacity_enter(&service->pending);
    if (!task->is_pending && task->operation != OP_CANCEL)
        return give_up(runner, task, RATION_UNAVAILABLE,
                       "too many requests are waiting for the store; if it is healthy, raise "
                       "max_connections");
    if (attempt == ATTEMPT_BUSY && service->is_local)
        return await_lock(runner, task);
    return submit(runner, on_keys ? service->key_pool : service->store_pool, task);
}

static enum step after_pool(struct runner *runner, struct task *task)
{
    struct service *service = runner->service;
    runner->in_pools--;
    if (task->is_lock_waiter) {
        task->is_lock_waiter = false;
        capacity_leave(&service->lock_waiters);
        if (task_cause(task) == RATION_TIMEOUT)
            service->lock_timeout_us =
                earlier(monotonic_us() - task->submitted_at_us, MAX_QUEUE_US);
    }
    if (task->status != RATION_BUSY)
        return after_call(runner, task);
    return give_up(runner, task, RATION_TIMEOUT,
                   "the store is too slow: this request queued for 5 s and was never sent");
}

/* ---- From start to finish -------------------------------------------------------------------- */

static void finish(struct runner *runner, struct task *task)
{
    record_outcome(runner->service, runner->worker, task);
    if (task->is_waiter)
        capacity_leave(&runner->service->waiters);
    if (task->is_pending)
        capacity_leave(&runner->service->pending);
    if (task->abandoned)
        task->status =
            failure(&task->error, RATION_UNAVAILABLE, "the wait was cut short; try again");
}

/* Takes steps until the task pauses or has finished, and tells whether it has. */
static bool proceed(struct runner *runner, struct task *task, enum step step)
{
    while (step == STEP_CALL) {
        task->called_at_us = monotonic_us();
        step = attempt(runner, task);
    }
    if (step == STEP_FINISH)
        finish(runner, task);
    return step == STEP_FINISH;
}

static void resume(struct runner *runner, struct task *task, enum step step)
{
    if (proceed(runner, task, step))
        TAILQ_INSERT_TAIL(&runner->finished, task, in_list);
}

bool runner_start(struct runner *runner, struct task *task)
{
    if (operation_is_for_monitor(task->operation))
        monitor_ask(runner->service->monitor, task->operation == OP_AWAIT_SURVEY);
    return proceed(runner, task, STEP_CALL);
}

struct task *runner_finished(struct runner *runner)
{
    return task_list_pop(&runner->finished);
}

/* ---- The event loop's side ------------------------------------------------------------------- */

static void resume_pooled(struct runner *runner)
{
    struct task_list returned = TAILQ_HEAD_INITIALIZER(returned);
    inbox_empty_into(&runner->inbox, &returned);
    for (struct task *task; (task = task_list_pop(&returned)) != NULL;)
        resume(runner, task, after_pool(runner, task));
}

/* Waiters for a lease wake often, and thousands of them must not keep the loop here. */
static void resume_sleepers(struct runner *runner)
{
    bool hung_up;
    struct task *task;
    for (int left = 256; left > 0 && (task = sleepers_wake(&runner->sleepers, &hung_up)); left--)
        resume(runner, task, hung_up ? abandon(task) : STEP_CALL);
}

static void resume_held(struct runner *runner)
{
    const struct task *last = TAILQ_LAST(&runner->held, task_list);
    struct task *task = NULL;
    for (int left = RETRIES_PER_INTERVAL; left > 0 && task != last; left--) {
        task = task_list_pop(&runner->held);
        resume(runner, task, attempt(runner, task));
    }
    runner->retry_at_us = monotonic_us() + RETRY_INTERVAL_US;
}

static int64_t retry_at_us(const struct runner *runner)
{
    return TAILQ_EMPTY(&runner->held) ? NEVER : runner->retry_at_us;
}

static int64_t withdrawal_at_us(const struct runner *runner)
{
    return runner->in_pools > 0 ? runner->withdraw_at_us : NEVER;
}

int runner_prepare_poll(const struct runner *runner, struct pollfd fds[RUNNER_FD_COUNT])
{
    fds[0] = (struct pollfd){.fd = runner->inbox.fd, .events = POLLIN};
    fds[1] = (struct pollfd){.fd = runner->sleepers.fd, .events = POLLIN};
    int64_t due_at_us = earlier(retry_at_us(runner), withdrawal_at_us(runner));
    if (due_at_us == NEVER)
        return -1;
    int64_t due_in_us = due_at_us - monotonic_us();
    return due_in_us > 0 ? (int)ration_milliseconds(due_in_us) : 0;
}

void runner_advance(struct runner *runner, const struct pollfd fds[RUNNER_FD_COUNT])
{
    if (fds[0].revents != 0)
        resume_pooled(runner);
    if (fds[1].revents != 0)
        resume_sleepers(runner);
    int64_t now_us = monotonic_us();
    if (now_us >= retry_at_us(runner))
        resume_held(runner);
    if (now_us >= withdrawal_at_us(runner)) {
        runner->withdraw_at_us = now_us + WITHDRAW_INTERVAL_US;
        pool_withdraw(runner->service->key_pool, now_us - MAX_QUEUE_US);
        pool_withdraw(runner->service->store_pool, now_us - MAX_QUEUE_US);
    }
}

void runner_end_by(struct runner *runner, int64_t end_us)
{
    runner->ends_at_us = end_us;
    struct task *next = TAILQ_FIRST(&runner->sleepers.tasks);
    for (struct task *task; (task = next) != NULL;) {
        next = TAILQ_NEXT(task, in_list);
        if (task->wakes_at_us > end_us) {
            sleepers_remove(&runner->sleepers, task);
            resume(runner, task, abandon(task));
        }
    }
}

struct runner *runner_make(struct service *service, size_t worker)
{
    struct runner *runner = malloc(sizeof *runner);
    if (runner == NULL)
        return NULL;
    *runner = (struct runner){.service = service,
                              .worker = worker,
                              .ends_at_us = NEVER,
                              .held = TAILQ_HEAD_INITIALIZER(runner->held),
                              .finished = TAILQ_HEAD_INITIALIZER(runner->finished)};
    inbox_open(&runner->inbox);
    sleepers_open(&runner->sleepers);
    if (runner->inbox.fd >= 0 && runner->sleepers.fd >= 0)
        return runner;
    int cause = errno;
    runner_free(runner);
    errno = cause;
    return NULL;
}

void runner_free(struct runner *runner)
{
    if (runner == NULL)
        return;
    inbox_close(&runner->inbox);
    sleepers_close(&runner->sleepers);
    free(runner);
}
