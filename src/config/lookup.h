/* A hash table that is filled once and then only read. Like a store, it knows a key by 128 bits of
 * a secretly keyed hash, so it keeps no customer's credentials and nobody can choose keys that
 * collide. */
#ifndef RATION_CONFIG_LOOKUP_H
#define RATION_CONFIG_LOOKUP_H

#include "base/siphash.h"
#include "config/owned.h"

struct lookup_entry {
    struct digest key;
    uint32_t value;
    int line; /* where it was written, from 1; 0 marks a free entry */
};

/* All zeroes is an empty one. */
struct lookup {
    struct lookup_entry *entries;
    size_t capacity; /* 0, or a power of two */
    size_t count;
    uint64_t secret[2];
};

/* Keys of different `kind`s are different keys. NULL if it is not there. */
const struct lookup_entry *lookup_find(const struct lookup *lookup, uint64_t kind, struct span key);

/* Adds the key with the value and the line of `*entry`. If it is there, `*entry` gets those. */
ration_status lookup_add(struct lookup *lookup, struct owned *owned, uint64_t kind, struct span key,
                         struct lookup_entry *entry, ration_error *error);

#endif
