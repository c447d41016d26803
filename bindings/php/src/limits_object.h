/* The object behind Limits and Throttle: a request, with everything that it points to. */
#ifndef PHP_RATION_LIMITS_OBJECT_H
#define PHP_RATION_LIMITS_OBJECT_H

#include "cache.h"

struct limits {
    ration_store *store; /* NULL until it is constructed, which the library reports */
    struct opened *opened_store;
    struct opened *policy_file; /* that request.policy lies in; may be NULL */
    ration_request request;     /* for a cost of 1 */
    ration_limit listed[RATION_MAX_LIMITS];
    zend_string *keys[RATION_MAX_LIMITS]; /* of the listed limits, or first of all the policy's */
    zend_object object;
};

static inline struct limits *limits_of(zend_object *object)
{
    return (struct limits *)((char *)object - offsetof(struct limits, object));
}

#define THIS_LIMITS limits_of(Z_OBJ_P(ZEND_THIS))

/* Makes the objects of a class limits. */
void limits_serve_class(zend_class_entry *class);

/* Takes over the caller's hold on the store, which may be NULL. */
void limits_attach(struct limits *limits, struct opened *store);

/* There must be room. */
void limits_add(struct limits *limits, zend_string *key, const ration_rule *rule);

void limits_set_policy(struct limits *limits, struct opened *policy_file,
                       const ration_policy *policy, zend_string *key);

#endif
