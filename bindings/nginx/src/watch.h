/* What an operator sees: the variables, and the metrics. */
#ifndef NGINX_WATCH_H
#define NGINX_WATCH_H

#include "site.h"

ngx_int_t watch_add_variables(ngx_conf_t *cf);
/* The directive ration_metrics. */
char *watch_serve_metrics(ngx_conf_t *cf, ngx_command_t *command, void *conf);

#endif
