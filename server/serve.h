/* ration serve. A request goes down once, and its answer comes back up once:
 *
 *     acceptor -> http/worker -> http/intake -> a route's reader -> core/runner -> the library
 *                                http/intake <- a route's answer <- core/runner
 *
 * core/ decides, waits and counts, and knows no protocol. http/ turns requests into its tasks, and
 * net/ has the sockets. Each worker is an event loop that never waits for a lock, a timer or the
 * network. The main thread starts them, reloads the policies and stops them. */
#ifndef SERVER_SERVE_H
#define SERVER_SERVE_H

#include "ration.h"

/* Serves until SIGTERM or SIGINT, or returns why it could not start. `listen` and `store_url` may
 * be NULL, and otherwise override the file. If a call to the store outlasts the stop, this ends the
 * process, with the status 0. */
ration_status serve_run(const char *config_path, const char *listen, const char *store_url,
                        ration_error *error);

#endif
