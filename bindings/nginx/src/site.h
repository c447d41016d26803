/* The configuration that all parts of the nginx module read. They are:
 *
 *     module.c    the directives, and opening the policy file and its store
 *     phases.c    when a request is checked, and how it is held meanwhile
 *     visit.c     what a request has taken, from the match to the end of its response
 *     worker.c    the library's queue in a worker's event loop
 *     watch.c     variables and metrics
 */
#ifndef NGINX_SITE_H
#define NGINX_SITE_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>
#include <ngx_thread_pool.h>

#include "ration.h"

extern ngx_module_t ngx_http_ration_module;

/* Of `key = variable:NAME`. */
struct key_variable {
    const char *name;
    ngx_uint_t index;
};

/* The http block's configuration. The master opens all of it, and the workers inherit it. */
struct site {
    ngx_str_t path;
    ration_config *config; /* NULL without ration_policies */
    ration_store *store;
    ration_tally *tally;
    ration_headers style;
    bool names_a_policy;       /* some `ration` directive does */
    bool has_location_setting; /* other than `off` */
    ngx_array_t key_variables;
    ngx_http_handler_pt realip; /* NULL in an nginx without it */
    ngx_thread_pool_t *metrics_threads;
};

/* What a `ration` directive says. */
struct setting {
    ngx_str_t text;
    bool is_off;
    bool is_in_location;
    const ration_policy *policy; /* NULL for all whose `match` fits */
};

static inline struct site *site_of(const ngx_http_request_t *r)
{
    return ngx_http_get_module_main_conf(r, ngx_http_ration_module);
}

static inline const struct setting *setting_of(const ngx_http_request_t *r)
{
    return ngx_http_get_module_loc_conf(r, ngx_http_ration_module);
}

#endif
