#include "watch.h"

#include "visit.h"

/* ---- Variables ------------------------------------------------------------------------------- */

/* The take that refused the request, else the one with the least left; NULL if there is none. */
static const ration_group *binding_group(const struct visit *visit)
{
    const ration_group *binding = NULL;
    for (size_t i = 0; i + visit->is_waiting < visit->count; i++) {
        const ration_group *group = visit->groups[i];
        if (group->count > 0 &&
            (binding == NULL || !group->result.accepted || binding->result.limit == 0 ||
             (group->result.limit > 0 && group->result.remaining < binding->result.remaining)))
            binding = group;
    }
    return binding;
}

static const char *status_of(const struct visit *visit)
{
    if (visit->is_waiting || visit->refusal == NGX_HTTP_CLIENT_CLOSED_REQUEST)
        return "abandoned";
    if (visit->refusal != 0)
        return visit->refusal == NGX_HTTP_TOO_MANY_REQUESTS ? "refused" : "failed";
    const char *status = binding_group(visit) != NULL ? "accepted" : NULL;
    for (size_t i = 0; i < visit->count; i++) {
        const ration_group *group = visit->groups[i];
        if (group->result.degraded)
            return "degraded";
        if (group->result.shadow_refused)
            status = "shadow_refused";
        else if (status == NULL && group->exempt_count > 0)
            status = "exempt";
    }
    return status;
}

static const char *policy_of(const struct visit *visit)
{
    const ration_group *group = binding_group(visit);
    if (group == NULL || group->status != RATION_OK)
        return NULL;
    return ration_policy_describe(group->members[group->result.binding_request]->policy)->name;
}

static const char *remaining_of(const struct visit *visit)
{
    const ration_group *group = binding_group(visit);
    if (group == NULL || (group->result.limit == 0 && !group->result.denied))
        return NULL;
    u_char *text = ngx_pnalloc(visit->request->pool, NGX_INT64_LEN + 1);
    if (text != NULL)
        ngx_sprintf(text, "%L%Z", group->result.remaining);
    return (char *)text;
}

static struct {
    ngx_str_t name;
    const char *(*read)(const struct visit *visit);
} variables[] = {{ngx_string("ration_status"), status_of},
                 {ngx_string("ration_policy"), policy_of},
                 {ngx_string("ration_remaining"), remaining_of}};

static ngx_int_t get_variable(ngx_http_request_t *r, ngx_http_variable_value_t *value,
                              uintptr_t index)
{
    const struct visit *visit = visit_of(r);
    const char *text = visit != NULL ? variables[index].read(visit) : NULL;
    *value = (ngx_http_variable_value_t){.len = text != NULL ? (uint8_t)strlen(text) : 0,
                                         .valid = text != NULL,
                                         .not_found = text == NULL,
                                         .no_cacheable = 1,
                                         .data = (u_char *)text};
    return NGX_OK;
}

ngx_int_t watch_add_variables(ngx_conf_t *cf)
{
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        ngx_http_variable_t *variable =
            ngx_http_add_variable(cf, &variables[i].name, NGX_HTTP_VAR_NOCACHEABLE);
        if (variable == NULL)
            return NGX_ERROR;
        variable->get_handler = get_variable;
        variable->data = i;
    }
    return NGX_OK;
}

/* ---- Metrics --------------------------------------------------------------------------------- */

struct scrape {
    const struct site *site;
    char *text;
};

/* On one of nginx's threads, since it reads the store. A failure shows as ration_store_up. */
static void render(void *data, ngx_log_t *log)
{
    struct scrape *scrape = data;
    const struct site *site = scrape->site;
    ration_tally_check(site->tally, site->store, site->config, NULL);
    scrape->text = ration_tally_report(site->tally, site->config, RATION_REPORT_METRICS);
}

static ngx_int_t send_metrics(ngx_http_request_t *r, const char *text)
{
    if (text == NULL)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    ngx_str_t type = ngx_string("text/plain; version=0.0.4; charset=utf-8");
    ngx_http_complex_value_t body = {.value = {strlen(text), (u_char *)text}};
    body.value.data = ngx_pstrdup(r->pool, &body.value);
    return body.value.data != NULL ? ngx_http_send_response(r, NGX_HTTP_OK, &type, &body)
                                   : NGX_HTTP_INTERNAL_SERVER_ERROR;
}

static void on_rendered(ngx_event_t *event)
{
    ngx_http_request_t *r = event->data;
    ngx_connection_t *c = r->connection;
    const ngx_thread_task_t *task = (void *)((char *)event - offsetof(ngx_thread_task_t, event));
    char *text = ((struct scrape *)task->ctx)->text;
    r->main->blocked--;
    ngx_http_finalize_request(r, c->error ? NGX_ERROR : send_metrics(r, text));
    free(text);
    ngx_http_run_posted_requests(c);
}

static ngx_int_t serve_metrics(ngx_http_request_t *r)
{
    if (r != r->main || (r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD)) == 0)
        return NGX_HTTP_NOT_ALLOWED;
    ngx_thread_task_t *task = ngx_thread_task_alloc(r->pool, sizeof(struct scrape));
    if (task == NULL)
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    ((struct scrape *)task->ctx)->site = site_of(r);
    task->handler = render;
    task->event.handler = on_rendered;
    task->event.data = r;
    if (ngx_thread_task_post(site_of(r)->metrics_threads, task) != NGX_OK)
        return NGX_HTTP_SERVICE_UNAVAILABLE;
    r->main->blocked++;
    r->main->count++;
    return NGX_DONE;
}

char *watch_serve_metrics(ngx_conf_t *cf, ngx_command_t *command, void *conf)
{
    struct site *site = conf;
    ngx_http_core_loc_conf_t *location =
        ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    location->handler = serve_metrics;
    site->metrics_threads = ngx_thread_pool_add(cf, NULL);
    return site->metrics_threads != NULL ? NGX_CONF_OK : NGX_CONF_ERROR;
}
