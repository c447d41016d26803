/* The store's health and fill. Threads of their own find these out when asked, so a store that
 * hangs, or is slow to read, holds up no health check and no scrape for long.
 *
 * The probe is one peek. The survey reads the whole store, and leaves each policy's live keys in
 * its meter. */
#ifndef SERVER_CORE_MONITOR_H
#define SERVER_CORE_MONITOR_H

#include "ration.h"

/* Returns NULL and sets errno if it fails. */
struct monitor *monitor_start(ration_store *store);
/* NULL is ignored. */
void monitor_stop(struct monitor *monitor);

/* Asks for a probe, and perhaps for a survey too. */
void monitor_ask(struct monitor *monitor, bool survey);
/* Whether what had been asked for by `asked_by_us` is still to come, and is not overdue. */
bool monitor_is_worth_waiting_for(struct monitor *monitor, bool survey, int64_t asked_by_us);

/* Takes see failures that a peek does not, such as a server that has become read-only. */
void monitor_note_take(struct monitor *monitor, ration_status cause);

/* RATION_OK, or how the store is failing. */
ration_status monitor_health(struct monitor *monitor);
/* False on Redis, and unless the latest survey succeeded. */
bool monitor_stats(struct monitor *monitor, ration_stats *stats);

#endif
