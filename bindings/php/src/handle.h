/* The object behind every class that implements RateLimiter. */
#ifndef PHP_RATION_HANDLE_H
#define PHP_RATION_HANDLE_H

#include "cache.h"

/* Reading a rule costs several times as much as a take, and a loop gives the same text each time.
 */
struct parsed_rules {
    zend_string *text; /* NULL if there are none */
    size_t count;
    ration_rule rules[RATION_MAX_LIMITS];
};

struct handle {
    ration_store *store; /* NULL until it is constructed, which the library reports */
    struct opened *opened_store;
    struct opened *policies;  /* of a Limiter; may be NULL */
    zend_object *clock;       /* may be NULL */
    int64_t clock_start_s;    /* the Unix time that the store takes for 0 */
    zend_object *redis;       /* of a RedisRateLimiter */
    zend_object *error_reply; /* the RedisException that its last error reply came as, or NULL */
    bool reply_overdue;       /* its last command threw, and may yet be answered */
    bool bailed_out;          /* a fatal error waits for the library to return */
    struct parsed_rules last_rules; /* of a Limiter */
    zend_object object;
};

static inline struct handle *handle_of(zend_object *object)
{
    return (struct handle *)((char *)object - offsetof(struct handle, object));
}

#define THIS_HANDLE handle_of(Z_OBJ_P(ZEND_THIS))

static inline const ration_config *handle_config(const struct handle *handle)
{
    return handle->policies != NULL ? handle->policies->config : NULL;
}

/* Makes the objects of a class handles. */
void handle_serve_class(zend_class_entry *class);

/* Makes `object` a Limiter that has no store yet. */
struct handle *limiter_new(zval *object);

/* Takes over the caller's hold on the store, which may be NULL. */
void handle_attach(struct handle *handle, struct opened *store);

/* What var_dump() shows of an object with a store, which may be NULL: its name, never its URL. */
HashTable *describe_store(const ration_store *store);

#endif
