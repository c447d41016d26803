/* Reading a request within the limits, and finding its route. */
#ifndef CLI_SERVE_HTTP_H
#define CLI_SERVE_HTTP_H

#include "exchange.h"

/* Starts libmicrohttpd without a socket or a thread. `on_connection` gets `context`, and has to
 * make each connection's socket context an exchange. */
struct MHD_Daemon *http_start(MHD_NotifyConnectionCallback on_connection, void *context);

/* Gives the client the idle timeout, from now. */
void http_allow_time(struct exchange *exchange);

#endif
