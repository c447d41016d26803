/* The library's queue in a worker's event loop. */
#ifndef NGINX_WORKER_H
#define NGINX_WORKER_H

#include "site.h"

/* Whoever waits for a take. */
struct waiter {
    void (*resume)(struct waiter *waiter);
    ngx_log_t *log;
};

ngx_int_t worker_start(ngx_cycle_t *cycle);
void worker_stop(ngx_cycle_t *cycle);

/* True if the take is over already. Otherwise the waiter is resumed, unless it leaves first. */
bool worker_take(ration_group *group, struct waiter *waiter);

/* These two take the group over, and free it when they are done. The first is for a take that is
 * not over, and gives its turn back. */
void worker_abandon(ration_group *group);
void worker_end(ration_group *group, const ration_action *action);

/* For what may go wrong with every request: at most one line a second. */
void worker_log_trouble(ngx_log_t *log, const char *message);

#endif
