/* What a request has taken, from its first match to the end of its response. It outlasts internal
 * redirects, and meets each policy at most once. */
#ifndef NGINX_VISIT_H
#define NGINX_VISIT_H

#include "worker.h"

/* A request is checked twice in each location that it passes, and once more for its response. */
#define MAX_TAKES (2 * (NGX_HTTP_MAX_URI_CHANGES + 2))

enum stage {
    BEFORE_ACCESS, /* leaves the policies that count by a variable, which access may yet set */
    AFTER_ACCESS,
    AT_RESPONSE /* for a request that nginx has answered before one of those, as by `return` */
};

struct visit {
    struct waiter waiter; /* first */
    ngx_http_request_t *request;
    ngx_str_t method;             /* as it came, since error_page changes it */
    const struct setting *chosen; /* the latest that a location on its way has named */
    const void *applied;          /* the policy, or the file, that it has met in full */
    const void *deferred;         /* the same, but for policies that count by a variable */
    enum stage stage;
    bool is_waiting;            /* for the last of `groups` */
    ngx_int_t refusal;          /* the status with which ration has answered it, or 0 */
    bool gives_back;            /* that refusal undoes its earlier takes */
    struct held_response *held; /* see phases.c */
    size_t count;
    ration_group *groups[MAX_TAKES];
};

/* NULL without memory. */
struct visit *visit_start(ngx_http_request_t *r);
/* That of the main request; NULL for one that nginx rejected before any phase. */
struct visit *visit_of(ngx_http_request_t *r);

/* Whether the request has anything yet to meet where it is. */
bool visit_is_due(const struct visit *visit, enum stage stage);

/* Applies what is due. Returns NGX_DECLINED to let it go on, or a
 * status to answer with. After NGX_AGAIN, the visit's waiter is resumed to call visit_conclude(),
 * which returns one of the first two. */
ngx_int_t visit_check(struct visit *visit, enum stage stage);
ngx_int_t visit_conclude(struct visit *visit);
/* Gives up the take that it waits for, if any. */
void visit_abandon(struct visit *visit);

#endif
