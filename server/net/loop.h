#ifndef SERVER_NET_LOOP_H
#define SERVER_NET_LOOP_H

#include <uv.h>

static inline void loop_close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

/* Closes a loop that is not running, with the handles that it still has. */
static inline void loop_close(uv_loop_t *loop)
{
    uv_walk(loop, loop_close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}

#endif
