#include "visit.h"

#define USUAL_HEADERS 32

/* ---- Its beginning and end ------------------------------------------------------------------- */

void visit_abandon(struct visit *visit)
{
    if (!visit->is_waiting)
        return;
    worker_abandon(visit->groups[--visit->count]);
    visit->is_waiting = false;
    visit->refusal = NGX_HTTP_CLIENT_CLOSED_REQUEST;
}

static void end(void *data)
{
    struct visit *visit = data;
    const ngx_http_request_t *r = visit->request;
    visit_abandon(visit);
    for (size_t i = 0; i < visit->count; i++) {
        ration_group *group = visit->groups[i];
        ngx_uint_t status = r->err_status != 0 ? r->err_status : r->headers_out.status;
        if (visit->gives_back && group->result.accepted)
            worker_end(group, &(ration_action){.operation = RATION_GIVE_BACK});
        else if (group->needs_finish)
            worker_end(group,
                       &(ration_action){.operation = RATION_FINISH, .http_status = (int)status});
        else
            ration_group_free(group);
    }
}

struct visit *visit_start(ngx_http_request_t *r)
{
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, sizeof(struct visit));
    if (cleanup == NULL)
        return NULL;
    struct visit *visit = cleanup->data;
    memset(visit, 0, offsetof(struct visit, groups));
    visit->request = r;
    visit->method = r->method_name;
    cleanup->handler = end;
    r->ctx[ngx_http_ration_module.ctx_index] = visit;
    return visit;
}

struct visit *visit_of(ngx_http_request_t *r)
{
    /* An internal redirect wipes the context, and leaves the pool's clean-ups. */
    void **context = &r->main->ctx[ngx_http_ration_module.ctx_index];
    for (ngx_pool_cleanup_t *cleanup = r->pool->cleanup; *context == NULL && cleanup != NULL;
         cleanup = cleanup->next)
        if (cleanup->handler == end)
            *context = cleanup->data;
    return *context;
}

/* ---- The request, as the library reads it ---------------------------------------------------- */

static bool has_met(const struct visit *visit, size_t index)
{
    for (size_t i = 0; i < visit->count; i++) {
        const ration_group *group = visit->groups[i];
        for (size_t j = 0; j < group->count; j++)
            if (ration_policy_describe(group->members[j]->policy)->index == index)
                return true;
        for (size_t j = 0; j < group->exempt_count; j++)
            if (ration_policy_describe(group->exempt[j])->index == index)
                return true;
    }
    return false;
}

static bool applies(void *context, const ration_policy *policy)
{
    struct visit *visit = context;
    const ration_policy_info *info = ration_policy_describe(policy);
    if (has_met(visit, info->index))
        return false;
    if (visit->stage != BEFORE_ACCESS || (info->needs & RATION_NEEDS_VARIABLES) == 0)
        return true;
    visit->applied = NULL;
    return false;
}

static const char *read_variable(void *context, const char *name, size_t *len)
{
    const struct visit *visit = context;
    ngx_http_request_t *r = visit->request;
    /* Whoever merely claims a user's name must not spend that user's budget. */
    if ((visit->stage == AT_RESPONSE || r->headers_out.www_authenticate != NULL) &&
        strcasecmp(name, "remote_user") == 0)
        return NULL;
    const struct key_variable *variable = site_of(r)->key_variables.elts;
    while (strcmp(variable->name, name) != 0)
        variable++;
    const ngx_http_variable_value_t *value = ngx_http_get_flushed_variable(r, variable->index);
    if (value == NULL || value->not_found)
        return NULL;
    *len = value->len;
    return (const char *)value->data;
}

/* realip has put the client in the peer's place. */
static ration_address client_of(const ngx_connection_t *c)
{
    ration_address address = {.bytes[15] = 1};
    if (c->sockaddr->sa_family == AF_INET6) {
        memcpy(address.bytes, &((struct sockaddr_in6 *)c->sockaddr)->sin6_addr, 16);
        return address;
    }
    address.bytes[10] = address.bytes[11] = 0xff;
    address.bytes[12] = 127; /* for a Unix socket */
    if (c->sockaddr->sa_family == AF_INET)
        memcpy(address.bytes + 12, &((struct sockaddr_in *)c->sockaddr)->sin_addr, 4);
    return address;
}

static const char *append_string(u_char **end, ngx_str_t text)
{
    if (text.len == 0)
        return NULL;
    const char *start = (char *)*end;
    *end = ngx_cpymem(*end, text.data, text.len);
    *(*end)++ = '\0';
    return start;
}

/* The caller's `headers` serve unless there are more. */
static bool describe(struct visit *visit, ration_header *headers, ration_http_request *request)
{
    ngx_http_request_t *r = visit->request;
    const ngx_list_part_t *first = &r->headers_in.headers.part;
    size_t count = 0;
    for (const ngx_list_part_t *part = first; part != NULL; part = part->next)
        count += part->nelts;
    if (count > USUAL_HEADERS)
        headers = ngx_palloc(r->pool, count * sizeof *headers);
    u_char *text = ngx_pnalloc(r->pool, visit->method.len + r->headers_in.server.len +
                                            r->unparsed_uri.len + 3);
    if (headers == NULL || text == NULL)
        return false;
    *request = (ration_http_request){.peer = client_of(r->connection),
                                     .headers = headers,
                                     .header_count = count,
                                     .flags = RATION_PEER_IS_CLIENT,
                                     .variable = read_variable,
                                     .context = visit};
    if (visit->count > 0 || site_of(r)->key_variables.nelts > 0)
        request->applies = applies;
    request->method = append_string(&text, visit->method);
    request->host = append_string(&text, r->headers_in.server);
    request->target = append_string(&text, r->unparsed_uri);
    for (const ngx_list_part_t *part = first; part != NULL; part = part->next)
        for (const ngx_table_elt_t *field = part->elts, *last = field + part->nelts; field < last;
             field++)
            *headers++ = (ration_header){(char *)field->key.data, field->key.len,
                                         (char *)field->value.data, field->value.len};
    return true;
}

/* ---- Checking it ----------------------------------------------------------------------------- */

static const struct setting *setting_for(const struct visit *visit)
{
    return visit->chosen != NULL ? visit->chosen : setting_of(visit->request);
}

/* Tells apart what settings ask for, whichever locations they stand in. */
static const void *subject_of(const struct setting *setting)
{
    return setting->policy != NULL ? (const void *)setting->policy : &ngx_http_ration_module;
}

bool visit_is_due(const struct visit *visit, enum stage stage)
{
    const struct setting *setting = setting_for(visit);
    return !setting->is_off && visit->refusal == 0 && subject_of(setting) != visit->applied &&
           (stage != BEFORE_ACCESS || subject_of(setting) != visit->deferred);
}

ngx_int_t visit_check(struct visit *visit, enum stage stage)
{
    ngx_http_request_t *r = visit->request;
    const struct site *site = site_of(r);
    const struct setting *setting = setting_for(visit);
    /* A password that was wrong, or anything else that went wrong, stays charged. */
    visit->gives_back = stage == AFTER_ACCESS && !r->error_page && r->err_status == 0 &&
                        r->upstream == NULL && r->headers_out.www_authenticate == NULL;
    visit->stage = stage;
    visit->applied = visit->deferred = subject_of(setting);

    ration_header headers[USUAL_HEADERS];
    ration_http_request request;
    if (visit->count == MAX_TAKES || !describe(visit, headers, &request))
        return visit->refusal = NGX_HTTP_INTERNAL_SERVER_ERROR;
    ration_group *group;
    ration_error error;
    if (ration_group_match(site->store, site->config, setting->policy, &request, &group, &error) !=
        RATION_OK) {
        worker_log_trouble(r->connection->log, error.message);
        return visit->refusal = error.status == RATION_INVALID ? NGX_HTTP_BAD_REQUEST
                                                               : NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    visit->groups[visit->count++] = group;
    visit->waiter.log = r->connection->log;
    visit->is_waiting = !worker_take(group, &visit->waiter);
    return visit->is_waiting ? NGX_AGAIN : visit_conclude(visit);
}

ngx_int_t visit_conclude(struct visit *visit)
{
    const ration_group *group = visit->groups[visit->count - 1];
    visit->is_waiting = false;
    if (group->result.accepted) {
        visit->gives_back = false;
        return NGX_DECLINED;
    }
    return visit->refusal = group->status == RATION_OK ? NGX_HTTP_TOO_MANY_REQUESTS
                                                       : NGX_HTTP_SERVICE_UNAVAILABLE;
}
