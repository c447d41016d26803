/* The object behind Limits and Throttle: one request with all that it points to, or several Limits
 * that are joined. Whatever returns false or NULL here has thrown. */
#ifndef PHP_RATION_LIMITS_OBJECT_H
#define PHP_RATION_LIMITS_OBJECT_H

#include "handle.h"

struct limits {
    struct handle *limiter; /* which has the store and the policy; NULL until it is constructed */
    HashTable *joined;      /* Limits that have a request each, in place of one here; or NULL */
    ration_request request; /* for a cost of 1 */
    ration_address client;
    ration_limit listed[RATION_MAX_LIMITS];
    zend_string *keys[RATION_MAX_LIMITS]; /* of the listed limits, or first of all policy()'s */
    zend_object object;
};

static inline struct limits *limits_of(zend_object *object)
{
    return (struct limits *)((char *)object - offsetof(struct limits, object));
}

#define THIS_LIMITS limits_of(Z_OBJ_P(ZEND_THIS))

/* Makes the objects of a class limits. */
void limits_serve_class(zend_class_entry *class);

/* Makes `object` a Limits that has no limit yet. */
struct limits *limits_new(zval *object, struct handle *limiter);

/* There must be room. */
void limits_add(struct limits *limits, zend_string *key, const ration_rule *rule);

/* `policy` is one of its limiter's. */
void limits_set_policy(struct limits *limits, const ration_policy *policy, zend_string *key);

/* An argument or an item that has to be Limits on the limiter's store. */
struct limits *limits_from(const zval *value, const struct handle *limiter);

/* `limits` has no request of its own. */
bool limits_join(struct limits *limits, struct limits *more);

/* Writes the Limits that have its requests, and returns how many. */
size_t limits_parts(struct limits *limits, struct limits *parts[RATION_MAX_REQUESTS]);

/* For the caller to free, while `limits` lives. */
ration_group *limits_group(struct limits *limits);

#endif
