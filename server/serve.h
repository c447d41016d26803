/* ration serve. A request goes one way:
 *
 *     listener -> worker -> http -> auth or api -> job -> the store (Redis: through the pool)
 *
 * The main thread accepts connections and handles signals. Each worker is an event loop that owns
 * its connections, and never waits for a timer or for the network. */
#ifndef RATION_SERVE_H
#define RATION_SERVE_H

/* Serves until SIGTERM or SIGINT, and returns the exit status. `listen` and `store_url` may be
 * NULL, and otherwise override the file. */
int serve_run(const char *config_path, const char *listen, const char *store_url);

#endif
