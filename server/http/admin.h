/* The routes of /v1 with which an operator looks at the whole server and its store. */
#ifndef SERVER_HTTP_ADMIN_H
#define SERVER_HTTP_ADMIN_H

#include "route.h"

route_reader admin_read_blocks;
route_answerer admin_answer_blocks;

route_reader admin_read_resize;
route_answerer admin_answer_stats;

/* These two do not need the store, and reply at once. */
route_reader admin_top;
route_reader admin_explain;

#endif
