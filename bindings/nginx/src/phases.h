/* When a request is checked, and how it is held meanwhile. */
#ifndef NGINX_PHASES_H
#define NGINX_PHASES_H

#include "site.h"

ngx_int_t phases_join(ngx_conf_t *cf);

#endif
