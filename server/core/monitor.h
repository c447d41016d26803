/* Two threads that run ration_tally_check() when they are asked to, so that a store that hangs, or
 * is slow to read, holds up no health check and no scrape for more than a second. */
#ifndef SERVER_CORE_MONITOR_H
#define SERVER_CORE_MONITOR_H

#include "ration.h"

enum check { CHECK_HEALTH, CHECK_FILL, CHECK_COUNT };

ration_status monitors_start(ration_error *error);
/* Begins the check, unless it is under way, and waits until it is done or is a second old. */
void monitor_await(enum check check);
/* Waits for the checks that are under way. Nobody may ask for another. */
void monitors_stop(void);

#endif
