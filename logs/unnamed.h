/* Judges the fields that have no names: those that people put before and behind Common Log Format,
 * and the headers that HAProxy logs as {shop.example|192.0.2.7, 10.0.0.9}. */
#ifndef LOGS_UNNAMED_H
#define LOGS_UNNAMED_H

#include "logs/entry.h"

#define MAX_CAPTURES 16 /* further ones are ignored */

/* The X-Forwarded-For list among them; empty if there is none. `scores` start as zeroes, and count
 * how often each of a log's captures has held addresses. */
struct text unnamed_forwarded_for(const struct entry *entry, uint64_t scores[MAX_CAPTURES]);

/* Whether the value that was taken for a Common line's client is beyond doubt. `is_expected` says
 * that the last request of the log had the same format. */
bool unnamed_client_is_certain(const struct entry *entry, bool is_expected);

#endif
