/* The names of our keys in Redis. They are the same on every topology, and are never to change. */
#ifndef RATION_NAMES_H
#define RATION_NAMES_H

#include "store/redis/link/link.h"
#include "store/store.h"

/* The most that a name is longer than its prefix and key. */
#define NAME_EXTRA 96

/* At most RATION_MAX_KEY_LEN bytes. */
struct prefix {
    const char *bytes;
    size_t len;
};

/* Each writes a name and returns its length. All names of one key lie in one Cluster slot. */
size_t name_counter(struct prefix prefix, const struct limit *limit, char *name);
size_t name_side(struct prefix prefix, const struct scope *scope, const struct limit *limit,
                 char *name);

unsigned name_slot(struct prefix prefix, const struct limit *limit);

#endif
