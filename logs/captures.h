/* HAProxy logs the headers that it captured as {shop.example|192.0.2.7, 10.0.0.9}, without names.
 */
#ifndef LOGS_CAPTURES_H
#define LOGS_CAPTURES_H

#include "logs/entry.h"

#define MAX_CAPTURES 16 /* further ones are ignored */

/* Starts as zeroes. A Host or an agent may be an address now and then, and X-Forwarded-For is the
 * one that has been so most often. */
struct captures {
    uint64_t addresses[MAX_CAPTURES];
};

/* The X-Forwarded-For list in the first braces of `text`; empty if there is none. */
struct text captures_forwarded_for(struct captures *captures, struct text text);

#endif
