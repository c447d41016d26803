#include "site.h"

#include "phases.h"
#include "watch.h"
#include "worker.h"

#define EXPORTED __attribute__((visibility("default")))
#define NEEDS_MET (RATION_NEEDS_STATUS | RATION_NEEDS_END | RATION_NEEDS_VARIABLES)

static char *reject(ngx_log_t *log, const char *message)
{
    ngx_log_error(NGX_LOG_EMERG, log, 0, "ration: %s", message);
    return NGX_CONF_ERROR;
}

/* ---- ration_policies ------------------------------------------------------------------------- */

static void close_site(void *data)
{
    struct site *site = data;
    ration_tally_close(site->tally);
    ration_close(site->store);
    ration_config_free(site->config);
}

static void *create_site(ngx_conf_t *cf)
{
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(cf->pool, sizeof(struct site));
    if (cleanup == NULL)
        return NULL;
    struct site *site = cleanup->data;
    *site = (struct site){0};
    cleanup->handler = close_site;
    return ngx_array_init(&site->key_variables, cf->pool, 1, sizeof(struct key_variable)) == NGX_OK
               ? site
               : NULL;
}

/* nginx rejects a name that has an index and no definition. */
static char *index_key_variables(ngx_conf_t *cf, struct site *site, const ration_policy *policy)
{
    const ration_policy_info *info = ration_policy_describe(policy);
    for (size_t i = 0; i < info->key_part_count; i++) {
        const ration_key_part *part = &info->key_parts[i];
        if (part->source != RATION_KEY_VARIABLE)
            continue;
        ngx_int_t index =
            ngx_http_get_variable_index(cf, &(ngx_str_t){strlen(part->name), (u_char *)part->name});
        struct key_variable *variable = ngx_array_push(&site->key_variables);
        if (index == NGX_ERROR || variable == NULL)
            return NGX_CONF_ERROR;
        *variable = (struct key_variable){part->name, (ngx_uint_t)index};
    }
    return NGX_CONF_OK;
}

static void warn(void *log, const char *message)
{
    ngx_log_error(NGX_LOG_WARN, (ngx_log_t *)log, 0, "ration: %s", message);
}

static char *read_policies(ngx_conf_t *cf, ngx_command_t *command, void *conf)
{
    struct site *site = conf;
    if (site->config != NULL)
        return "is duplicate";
    site->path = ((ngx_str_t *)cf->args->elts)[1];
    if (ngx_conf_full_name(cf->cycle, &site->path, 1) != NGX_OK)
        return NGX_CONF_ERROR;
    ration_error error;
    if (ration_config_load((char *)site->path.data, &site->config, &error) != RATION_OK ||
        ration_config_check(site->config, warn, cf->log, &error) != RATION_OK ||
        ration_config_check_needs(site->config, NULL, NEEDS_MET, &error) != RATION_OK)
        return reject(cf->log, error.message);
    const ration_config_info *info = ration_config_describe(site->config);
    site->style = info->server.headers;
    for (size_t i = 0; i < info->policy_count; i++)
        if (index_key_variables(cf, site, info->policies[i]) != NGX_CONF_OK)
            return NGX_CONF_ERROR;
    return NGX_CONF_OK;
}

/* This is a core module's step, because by then the workers' user is known, and a failure still
 * leaves a running nginx as it was. One in init_module would end the master. */
static char *open_store(ngx_cycle_t *cycle, void *conf)
{
    struct site *site = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_ration_module);
    if (site == NULL || site->config == NULL || ngx_process == NGX_PROCESS_SIGNALLER)
        return NGX_CONF_OK;
    if (!ration_config_describe(site->config)->has_match && !site->names_a_policy)
        return reject(cycle->log, "no policy has a `match`, and no location names one, so nothing "
                                  "would be limited; add `match = /*` to a policy");
    const ngx_core_conf_t *core = (void *)ngx_get_conf(cycle->conf_ctx, ngx_core_module);
    ration_options options = {.config = site->config,
                              .user_id = geteuid() == 0 && core->master ? core->user : 0,
                              .flags = ngx_test_config ? RATION_OPEN_NO_CREATE : 0};
    ration_error error;
    if (ration_open(NULL, &options, &site->store, &error) != RATION_OK ||
        ration_tally_open((char *)site->path.data, 0, &site->tally, &error) != RATION_OK)
        return reject(cycle->log, error.message);
    if (strcmp(ration_store_describe(site->store)->name, "memory:") == 0)
        return reject(cycle->log, "in a memory: store each worker would count by itself, and "
                                  "forget at a reload; use a file or Redis");
    return NGX_CONF_OK;
}

/* ---- ration ---------------------------------------------------------------------------------- */

static void *create_setting(ngx_conf_t *cf)
{
    return ngx_pcalloc(cf->pool, sizeof(struct setting));
}

static char *read_setting(ngx_conf_t *cf, ngx_command_t *command, void *conf)
{
    struct setting *setting = conf;
    if (setting->text.data != NULL)
        return "is duplicate";
    setting->text = ((ngx_str_t *)cf->args->elts)[1];
    setting->is_off = ngx_strcasecmp(setting->text.data, (u_char *)"off") == 0;
    setting->is_in_location = cf->cmd_type == NGX_HTTP_LOC_CONF;
    return NGX_CONF_OK;
}

/* Names are looked up here, since ration_policies may stand after the servers. */
static char *merge_setting(ngx_conf_t *cf, void *parent, void *child)
{
    struct setting *setting = child;
    if (setting->text.data == NULL)
        *setting = *(struct setting *)parent;
    if (setting->text.data == NULL || setting->is_off)
        return NGX_CONF_OK;
    struct site *site = ngx_http_conf_get_module_main_conf(cf, ngx_http_ration_module);
    if (site->config == NULL)
        return reject(cf->log, "the \"ration\" directive needs \"ration_policies\" in http");
    ration_error error;
    if (ngx_strcasecmp(setting->text.data, (u_char *)"on") != 0 &&
        (ration_config_policy(site->config, (char *)setting->text.data, &setting->policy, &error) !=
             RATION_OK ||
         ration_config_check_needs(site->config, setting->policy, NEEDS_MET, &error) != RATION_OK))
        return reject(cf->log, error.message);
    site->names_a_policy |= setting->policy != NULL;
    site->has_location_setting |= setting->is_in_location;
    return NGX_CONF_OK;
}

/* ---- What nginx loads ------------------------------------------------------------------------ */

static ngx_command_t commands[] = {
    {.name = ngx_string("ration_policies"),
     .type = NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     .set = read_policies,
     .conf = NGX_HTTP_MAIN_CONF_OFFSET},
    {.name = ngx_string("ration"),
     .type = NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     .set = read_setting,
     .conf = NGX_HTTP_LOC_CONF_OFFSET},
    {.name = ngx_string("ration_metrics"),
     .type = NGX_HTTP_LOC_CONF | NGX_CONF_NOARGS,
     .set = watch_serve_metrics,
     .conf = NGX_HTTP_MAIN_CONF_OFFSET},
    ngx_null_command};

static char *check_site(ngx_conf_t *cf, void *conf)
{
    const struct site *site = conf;
    return site->metrics_threads != NULL && site->config == NULL
               ? reject(cf->log, "\"ration_metrics\" needs \"ration_policies\" in http")
               : NGX_CONF_OK;
}

static ngx_http_module_t http_steps = {.preconfiguration = watch_add_variables,
                                       .postconfiguration = phases_join,
                                       .create_main_conf = create_site,
                                       .init_main_conf = check_site,
                                       .create_loc_conf = create_setting,
                                       .merge_loc_conf = merge_setting};

ngx_module_t ngx_http_ration_module = {
    NGX_MODULE_V1,           .ctx = &http_steps,           .commands = commands,
    .type = NGX_HTTP_MODULE, .init_process = worker_start, .exit_process = worker_stop};

static ngx_core_module_t core_steps = {.name = ngx_string("ration"), .init_conf = open_store};
static ngx_module_t store_module = {NGX_MODULE_V1, .ctx = &core_steps, .type = NGX_CORE_MODULE};

EXPORTED ngx_module_t *ngx_modules[] = {&ngx_http_ration_module, &store_module, NULL};
EXPORTED char *ngx_module_names[] = {"ngx_http_ration_module", "ngx_ration_store_module", NULL};
