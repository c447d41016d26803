/* A thread that runs ration_tally_check() when it is asked to, so that a store that hangs, or is
 * slow to read, holds up no health check and no scrape for more than a second. */
#ifndef SERVER_CORE_MONITOR_H
#define SERVER_CORE_MONITOR_H

#include "ration.h"

/* With `surveys` it also finds the store's fill. Returns NULL and sets errno if it fails. */
struct monitor *monitor_start(ration_tally *tally, ration_store *store, bool surveys);
/* NULL is ignored. */
void monitor_stop(struct monitor *monitor);

/* Begins a check, unless one is under way, and waits until that is done or is a second old. */
void monitor_await(struct monitor *monitor);

#endif
