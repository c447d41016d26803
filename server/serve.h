/* ration serve. A request goes down these files, and its answer comes back up:
 *
 *     net/listener -> http/worker -> http/connection -> http/request, on llhttp
 *                                                    -> http/routes -> a route's reader -> a group
 *                                                    -> the library's queue -> a route's answer
 *
 * The library decides, waits and counts. http/ translates, net/ has the sockets, and core/ has what
 * the workers share. Each worker is a libuv loop that never waits for a lock or the network. The
 * main thread starts them, reloads the policies and stops them. */
#ifndef SERVER_SERVE_H
#define SERVER_SERVE_H

#include "ration.h"

/* Serves until SIGTERM or SIGINT, or returns why it could not start. `listen` and `store_url` may
 * be NULL, and otherwise override the file. The process has to end next: a server's state is
 * static, and its idle threads are left to that end. If a call to the store outlasts the stop, this
 * ends the process itself, with the status 0. */
ration_status serve_run(const char *config_path, const char *listen, const char *store_url,
                        ration_error *error);

#endif
