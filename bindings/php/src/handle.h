/* The object behind every class that implements RateLimiter. */
#ifndef PHP_RATION_HANDLE_H
#define PHP_RATION_HANDLE_H

#include "cache.h"

struct handle {
    ration_store *store; /* NULL until it is constructed, which the library reports */
    struct opened *opened_store;
    struct opened *policy_file; /* of a Limiter; may be NULL */
    zend_object *clock;         /* of an InMemoryRateLimiter; may be NULL */
    int64_t now_us;             /* the clock's last reading */
    zend_object *redis;         /* of a RedisRateLimiter */
    bool reply_overdue;         /* its last command threw, and may yet be answered */
    bool bailed_out;            /* a fatal error waits for the library to return */
    zend_object object;
};

static inline struct handle *handle_of(zend_object *object)
{
    return (struct handle *)((char *)object - offsetof(struct handle, object));
}

#define THIS_HANDLE handle_of(Z_OBJ_P(ZEND_THIS))

/* Makes the objects of a class handles. */
void handle_serve_class(zend_class_entry *class);

/* Takes over the caller's hold on the store, which may be NULL. */
void handle_attach(struct handle *handle, struct opened *store);

/* What var_dump() shows of an object with a store, which may be NULL: its name, never its URL. */
HashTable *describe_store(const ration_store *store);

#endif
