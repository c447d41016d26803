/* The object behind Limits and Throttle: a request, with everything that it points to. */
#ifndef PHP_RATION_LIMITS_OBJECT_H
#define PHP_RATION_LIMITS_OBJECT_H

#include "handle.h"

struct limits {
    struct handle *limiter; /* which has the store and the policy; NULL until it is constructed */
    struct opened *match;   /* that the request points into, or NULL */
    ration_request request; /* for a cost of 1 */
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

#endif
