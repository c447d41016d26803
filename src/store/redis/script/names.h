/* The names of our keys in Redis. They are the same on every topology, and are never to change. */
#ifndef RATION_NAMES_H
#define RATION_NAMES_H

#include "store/redis/link/link.h"
#include "store/store.h"

/* The most that a name is longer than its prefix and key. */
#define NAME_EXTRA 160

/* What all the names of a store have. */
struct prefix {
    const char *bytes;
    size_t len;        /* at most RATION_MAX_KEY_LEN */
    const char *space; /* "", or a slash and the namespace */
};

struct key {
    const void *bytes;
    size_t len;
};

static inline struct key key_of(const struct limit *limit)
{
    return (struct key){limit->key, limit->key_len};
}

/* The call's own key, or else that of its first limit. */
static inline struct key key_of_call(const struct call *call)
{
    return call->key != NULL ? (struct key){call->key, call->key_len} : key_of(call->limits);
}

static inline bool key_equal(struct key a, struct key b)
{
    return a.len == b.len && memcmp(a.bytes, b.bytes, a.len) == 0;
}

/* Each writes a name and returns its length. All names of one key lie in one Cluster slot. */
size_t name_counter(struct prefix prefix, struct key key, char *name);
size_t name_hash(struct prefix prefix, const struct scope *scope, struct key key, char *name);
size_t name_orders(struct prefix prefix, char *name);
/* One of many names that hold nothing, and serve to choose a server. */
size_t name_probe(struct prefix prefix, uint64_t number, char *name);

unsigned name_slot(struct prefix prefix, struct key key);
/* The key in whose slot the orders lie. */
#define ORDERS_KEY ((struct key){"orders", sizeof "orders" - 1})

/* What SCAN should match to find the hashes of a policy, or of all if `scope` is NULL. It is at
 * most NAME_EXTRA longer than twice the prefix. */
size_t name_pattern(struct prefix prefix, const struct scope *scope, char *pattern);
/* Takes apart, in place, a name that starts with the prefix. False unless it is a policy's hash. */
bool name_read(struct prefix prefix, char *name, size_t len, struct key *key, const char **policy);

#endif
