/* No handler here is in the access phase, where `satisfy any` lets one overrule the others, and
 * none returns NGX_OK. So ration can only refuse. */
#include "phases.h"

#include "visit.h"

/* A bit of r->buffered. The filters that share it come later, and have seen nothing yet. */
#define RESPONSE_HELD 0x08u

static ngx_http_output_header_filter_pt next_header_filter;
static ngx_http_output_body_filter_pt next_body_filter;

/* ---- On the way in --------------------------------------------------------------------------- */

static ngx_int_t on_arrival(ngx_http_request_t *r)
{
    return visit_start(r) != NULL ? NGX_DECLINED : NGX_HTTP_INTERNAL_SERVER_ERROR;
}

/* A location's policy stays with a request that it hands on, as to a front controller. Its `off`
 * does not: a missing file's error_page would be a free way to the application. */
static ngx_int_t on_location(ngx_http_request_t *r)
{
    const struct setting *setting = setting_of(r);
    struct visit *visit = setting->is_in_location && r == r->main ? visit_of(r) : NULL;
    if (visit != NULL && !setting->is_off)
        visit->chosen = setting;
    return NGX_DECLINED;
}

static void resume_phases(struct waiter *waiter)
{
    struct visit *visit = (struct visit *)waiter;
    ngx_http_request_t *r = visit->request;
    ngx_connection_t *c = r->connection;
    ngx_http_set_log_request(c->log, r);
    r->read_event_handler = ngx_http_block_reading;
    r->write_event_handler = ngx_http_core_run_phases;
    ngx_int_t verdict = visit_conclude(visit);
    if (verdict == NGX_DECLINED)
        ngx_http_core_run_phases(r);
    else
        ngx_http_finalize_request(r, verdict);
    ngx_http_run_posted_requests(c);
}

static ngx_int_t check(ngx_http_request_t *r, enum stage stage)
{
    struct visit *visit = r == r->main ? visit_of(r) : NULL;
    if (visit == NULL || r->header_sent || !(visit->is_waiting || visit_is_due(visit, stage)))
        return NGX_DECLINED;
    ngx_int_t verdict = visit->is_waiting ? NGX_AGAIN : visit_check(visit, stage);
    if (verdict != NGX_AGAIN)
        return verdict;
    visit->waiter.resume = resume_phases;
    r->write_event_handler = ngx_http_request_empty_handler;
    r->read_event_handler = ngx_http_test_reading; /* ends the request if the visitor hangs up */
    ngx_event_t *readable = r->connection->read;
    if (readable->ready) {
        ngx_post_event(readable, &ngx_posted_events);
    } else if (ngx_handle_read_event(readable, 0) != NGX_OK) {
        return NGX_ERROR;
    }
    return NGX_AGAIN;
}

static ngx_int_t before_access(ngx_http_request_t *r)
{
    return check(r, BEFORE_ACCESS);
}

static ngx_int_t after_access(ngx_http_request_t *r)
{
    return check(r, AFTER_ACCESS);
}

/* ---- On the way out -------------------------------------------------------------------------- */

/* `return` answers before any of those phases. Such a response is checked as its header passes,
 * and is held back whole until it may go on, or is replaced by a refusal. */
struct held_response {
    ngx_chain_t *body;
    ngx_event_t release;
};

struct fields {
    ngx_http_request_t *request;
    bool failed;
};

static void add_field(void *context, const char *name, const char *value)
{
    struct fields *fields = context;
    size_t name_len = strlen(name);
    size_t value_len = strlen(value);
    u_char *text = ngx_pnalloc(fields->request->pool, name_len + value_len + 2);
    ngx_table_elt_t *field =
        text != NULL ? ngx_list_push(&fields->request->headers_out.headers) : NULL;
    if (field == NULL) {
        fields->failed = true;
        return;
    }
    *field =
        (ngx_table_elt_t){.hash = 1,
                          .key = {name_len, memcpy(text, name, name_len + 1)},
                          .value = {value_len, memcpy(text + name_len + 1, value, value_len + 1)}};
}

static ngx_int_t send_header(const struct visit *visit)
{
    struct fields fields = {.request = visit->request};
    ration_group_headers((const ration_group *const *)visit->groups, visit->count,
                         site_of(visit->request)->style, add_field, &fields);
    return fields.failed ? NGX_ERROR : next_header_filter(visit->request);
}

static void send_held(struct visit *visit)
{
    ngx_http_request_t *r = visit->request;
    ngx_int_t sent = send_header(visit);
    if (sent != NGX_ERROR && sent <= NGX_OK && !r->header_only && visit->held->body != NULL)
        sent = next_body_filter(r, visit->held->body);
    if (sent == NGX_ERROR || sent > NGX_OK)
        ngx_http_finalize_request(r, sent);
    else
        r->write_event_handler(r); /* nginx's writer, which ends the request */
}

static void release(ngx_event_t *event)
{
    struct visit *visit = event->data;
    ngx_http_request_t *r = visit->request;
    ngx_connection_t *c = r->connection;
    ngx_http_set_log_request(c->log, r);
    r->buffered &= ~RESPONSE_HELD & 0xf;
    c->write->delayed = 0;
    if (visit->is_waiting)
        visit_conclude(visit);
    if (visit->refusal == 0) {
        send_held(visit);
    } else {
        ngx_http_clean_header(r);
        r->error_page = 0;
        ngx_http_finalize_request(r, visit->refusal);
    }
    ngx_http_run_posted_requests(c);
}

static void resume_response(struct waiter *waiter)
{
    release(&((struct visit *)waiter)->held->release);
}

static void forget_release(void *data)
{
    ngx_event_t *event = &((struct held_response *)data)->release;
    if (event->posted) {
        ngx_delete_posted_event(event);
    }
}

static ngx_int_t hold(struct visit *visit)
{
    ngx_http_request_t *r = visit->request;
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, sizeof *visit->held);
    if (cleanup == NULL)
        return NGX_ERROR;
    visit->held = cleanup->data;
    *visit->held = (struct held_response){
        .release = {.handler = release, .data = visit, .log = r->connection->log}};
    cleanup->handler = forget_release;
    visit->waiter.resume = resume_response;
    r->buffered |= RESPONSE_HELD;
    r->connection->write->delayed = 1; /* so that send_timeout does not run meanwhile */
    /* Even a refusal that is known has to wait until the response's author has returned. */
    if (!visit->is_waiting) {
        ngx_post_event((&visit->held->release), &ngx_posted_events);
    }
    return NGX_OK;
}

static ngx_int_t filter_header(ngx_http_request_t *r)
{
    struct visit *visit = r == r->main ? visit_of(r) : NULL;
    if (visit == NULL)
        return next_header_filter(r);
    visit_abandon(visit); /* nginx has given up on a waiter, as for a fault in its body. */
    if (visit_is_due(visit, AT_RESPONSE)) {
        /* A location's own set_real_ip_from has not been applied yet. */
        if (site_of(r)->realip != NULL && site_of(r)->realip(r) != NGX_DECLINED)
            return NGX_ERROR;
        if (visit_check(visit, AT_RESPONSE) != NGX_DECLINED)
            return hold(visit);
    }
    return send_header(visit);
}

static ngx_int_t filter_body(ngx_http_request_t *r, ngx_chain_t *in)
{
    const struct visit *visit = r->buffered & RESPONSE_HELD && !r->header_sent ? visit_of(r) : NULL;
    if (visit == NULL || visit->held == NULL || r != r->main)
        return next_body_filter(r, in);
    return ngx_chain_add_copy(r->pool, &visit->held->body, in);
}

/* ---- Joining nginx --------------------------------------------------------------------------- */

/* nginx does not export realip's handler. It is the one that is in both of these phases. */
static ngx_http_handler_pt find_realip(const ngx_http_phase_t *phases)
{
    const ngx_array_t *early = &phases[NGX_HTTP_POST_READ_PHASE].handlers;
    const ngx_array_t *late = &phases[NGX_HTTP_PREACCESS_PHASE].handlers;
    for (size_t i = 0; i < early->nelts; i++)
        for (size_t j = 0; j < late->nelts; j++)
            if (((ngx_http_handler_pt *)early->elts)[i] == ((ngx_http_handler_pt *)late->elts)[j])
                return ((ngx_http_handler_pt *)early->elts)[i];
    return NULL;
}

/* nginx runs a phase's handlers from the end of their array to its start. */
static bool join(ngx_http_phase_t *phase, ngx_http_handler_pt handler, bool runs_last)
{
    ngx_http_handler_pt *place = ngx_array_push(&phase->handlers);
    if (place == NULL)
        return false;
    for (; runs_last && place != phase->handlers.elts; place--)
        place[0] = place[-1];
    *place = handler;
    return true;
}

ngx_int_t phases_join(ngx_conf_t *cf)
{
    struct site *site = ngx_http_conf_get_module_main_conf(cf, ngx_http_ration_module);
    ngx_http_core_main_conf_t *core = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    /* The chain of filters is global, and a reload that fails leaves it to the old configuration.
     */
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = filter_header;
    next_body_filter = ngx_http_top_body_filter;
    ngx_http_top_body_filter = filter_body;
    if (site->config == NULL)
        return NGX_OK;
    site->realip = find_realip(core->phases);
    /* Before `rewrite`, but after realip and try_files. Two are left out where they have no use. */
    ngx_http_phase_t *phases = core->phases;
    bool joined = join(&phases[NGX_HTTP_POST_READ_PHASE], on_arrival, false) &&
                  (!site->has_location_setting ||
                   join(&phases[NGX_HTTP_REWRITE_PHASE], on_location, false)) &&
                  join(&phases[NGX_HTTP_PREACCESS_PHASE], before_access, true) &&
                  (site->key_variables.nelts == 0 ||
                   join(&phases[NGX_HTTP_PRECONTENT_PHASE], after_access, true));
    return joined ? NGX_OK : NGX_ERROR;
}
