/* libmicrohttpd's calls for a request: reading it within the limits, passing it down to its route
 * and the runner, and sending the reply that comes back up. */
#ifndef SERVER_HTTP_INTAKE_H
#define SERVER_HTTP_INTAKE_H

#include "connection.h"

/* Starts libmicrohttpd without a socket or a thread. `on_connection` gets `context`, and has to
 * make each connection's socket context a struct connection. */
struct MHD_Daemon *intake_start(MHD_NotifyConnectionCallback on_connection, void *context);

/* Gives the client the idle timeout, from now. */
void intake_allow_time(struct connection *connection);

/* The runner has finished this task, whose connection is suspended. */
void intake_resume(struct task *task);

/* Closes a connection that is not suspended, whatever state libmicrohttpd has got into. */
void intake_close(struct connection *connection);

#endif
