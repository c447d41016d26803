/* The names of our keys in Redis. They are the same on every topology, and are never to change. */
#ifndef RATION_NAMES_H
#define RATION_NAMES_H

#include "store/redis/link/eval.h"
#include "store/store.h"

/* What all the names of a store have. */
struct prefix {
    char bytes[RATION_MAX_KEY_LEN];
    size_t len;
    char space[1 + 64 + 1]; /* "", or a slash and the namespace */
};

struct key {
    const void *bytes;
    size_t len;
};

/* One of a key's names. All of those lie in one Cluster slot. */
struct home {
    const struct scope *scope; /* for its hash; NULL for its bare name, where its counter is */
    struct key key;
};

/* A call has one key, even without limits, or else one for each limit. */
static inline size_t key_count(const struct call *call)
{
    return call->key != NULL ? 1 : call->count;
}

static inline struct key key_at(const struct call *call, size_t index)
{
    if (call->key != NULL)
        return (struct key){call->key, call->key_len};
    return (struct key){call->limits[index].key, call->limits[index].key_len};
}

static inline bool key_equal(struct key a, struct key b)
{
    return a.len == b.len && memcmp(a.bytes, b.bytes, a.len) == 0;
}

static inline bool home_equal(struct home a, struct home b)
{
    bool same_scope = a.scope == NULL || b.scope == NULL
                          ? a.scope == b.scope
                          : memcmp(a.scope->salt, b.scope->salt, sizeof a.scope->salt) == 0;
    return same_scope && key_equal(a.key, b.key);
}

unsigned name_slot(const struct prefix *prefix, struct key key);

/* Each adds a name to the eval's keys, whose first decides which server runs it. This one returns
 * the name's place in KEYS. */
uint16_t name_add(struct eval *eval, const struct prefix *prefix, struct home home);
void name_add_orders(struct eval *eval, const struct prefix *prefix);
/* One of many names that hold nothing, and serve to choose a server. */
void name_add_probe(struct eval *eval, const struct prefix *prefix, uint64_t number);

/* Adds an argument that matches the hashes of a policy, or of all if `scope` is NULL. */
void name_add_pattern(struct eval *eval, const struct prefix *prefix, const struct scope *scope);
/* Takes apart, in place, a name that starts with the prefix. False unless it is a policy's hash. */
bool name_read(const struct prefix *prefix, char *name, size_t len, struct key *key,
               const char **policy);

#endif
