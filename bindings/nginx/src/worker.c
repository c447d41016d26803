#include "worker.h"

#define VIGIL_MS 60000

static struct {
    const struct site *site;
    ration_queue *queue;
    ngx_connection_t *connection;
    size_t pending;
    /* A worker that retires ends once it has no timers. This one runs while anything is pending. */
    ngx_event_t vigil;
    time_t trouble_logged_at;
} worker;

/* The context of a take that nobody waits for any more. That of an ending is NULL. */
static struct waiter nobody;

/* nginx would add the request's line, whose query may hold a credential. */
static bool log_line(void *log, const char *line)
{
    ngx_log_t plain = *(ngx_log_t *)log;
    plain.handler = NULL;
    ngx_log_error(NGX_LOG_ERR, &plain, 0, "ration: %s", line);
    return true;
}

void worker_log_trouble(ngx_log_t *log, const char *message)
{
    if (worker.trouble_logged_at != ngx_time())
        log_line(log, message);
    worker.trouble_logged_at = ngx_time();
}

static void keep_vigil(ngx_event_t *vigil)
{
    ngx_add_timer(vigil, VIGIL_MS);
}

static bool submit(ration_group *group, const ration_action *action, struct waiter *waiter)
{
    group->context = waiter;
    if (ration_queue_submit(worker.queue, group, action))
        return true;
    if (worker.pending++ == 0)
        keep_vigil(&worker.vigil);
    return false;
}

static void count_take(const ration_group *group, ngx_log_t *log)
{
    ration_tally_add(worker.site->tally, group, -1, log_line, log);
}

bool worker_take(ration_group *group, struct waiter *waiter)
{
    static const ration_action take = {.operation = RATION_TAKE};
    static const ration_action hold = {.operation = RATION_TAKE, .flags = RATION_HOLD};
    if (!submit(group, group->lease_us > 0 ? &hold : &take, waiter))
        return false;
    count_take(group, waiter->log);
    return true;
}

void worker_abandon(ration_group *group)
{
    group->context = &nobody;
    ration_queue_cancel(worker.queue, group, 0);
}

static void discard(ration_group *group)
{
    if (group->status != RATION_OK)
        worker_log_trouble(nobody.log, group->error.message);
    ration_group_free(group);
}

void worker_end(ration_group *group, const ration_action *action)
{
    if (submit(group, action, NULL))
        discard(group);
}

static void deliver(ration_group *group)
{
    struct waiter *waiter = group->context;
    if (waiter == NULL) {
        discard(group);
        return;
    }
    count_take(group, waiter->log);
    if (waiter != &nobody)
        waiter->resume(waiter);
    else if (group->result.accepted)
        worker_end(group, &(ration_action){.operation = RATION_GIVE_BACK});
    else
        ration_group_free(group);
}

static void collect(ngx_event_t *readable)
{
    for (ration_group *group; (group = ration_queue_next(worker.queue)) != NULL;) {
        if (--worker.pending == 0) {
            ngx_del_timer((&worker.vigil));
        }
        deliver(group);
    }
}

ngx_int_t worker_start(ngx_cycle_t *cycle)
{
    const struct site *site = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_ration_module);
    if (site == NULL || site->config == NULL || ngx_process == NGX_PROCESS_HELPER)
        return NGX_OK;
    int fd;
    ration_error error;
    /* Half of what may be pending may wait, which leaves room for a waiter on each connection. */
    if (ration_queue_open(site->store, 2 * cycle->connection_n, &worker.queue, &fd, &error) !=
        RATION_OK) {
        ngx_log_error(NGX_LOG_EMERG, cycle->log, 0, "ration: %s", error.message);
        return NGX_ERROR;
    }
    worker.site = site;
    nobody.log = cycle->log;
    ngx_connection_t *c = worker.connection = ngx_get_connection(fd, cycle->log);
    if (c == NULL)
        return NGX_ERROR;
    worker.vigil = (ngx_event_t){.handler = keep_vigil, .data = c, .log = cycle->log};
    c->read->handler = collect;
    c->read->log = c->write->log = cycle->log;
    return ngx_handle_read_event(c->read, 0);
}

void worker_stop(ngx_cycle_t *cycle)
{
    if (worker.connection == NULL)
        return;
    ngx_free_connection(worker.connection);
    worker.connection->fd = -1; /* The queue closes it. */
    ration_queue_close(worker.queue);
}
