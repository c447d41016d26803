/* Threads that keep taking from the fixture's store, each on the same few keys. */
#ifndef TESTS_REDIS_LOAD_H
#define TESTS_REDIS_LOAD_H

#include "ration.h"

#include <stdatomic.h>

#define LOAD_KEYS 6

struct load {
    _Atomic int64_t accepted[LOAD_KEYS];
    _Atomic int64_t failed;
    _Atomic int64_t streak; /* rounds over all keys since the last failure */
    ration_error first_error;
};

/* Key N is PREFIX and N, under load_rule(N): every algorithm has some. Every other thread uses
 * batches. */
const struct load *load_start(int count, const char *prefix);
void load_stop(void);
const char *load_rule(int key);

/* Waits until every key has been served for a while, from now on. */
void load_wait_for_service(void);

/* No take failed, and the store counts exactly those that were accepted. */
void assert_load_exact(void);

#endif
