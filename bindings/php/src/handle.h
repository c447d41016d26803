/* The object behind every class that reaches a store. Limits are their limiter's handle with parts,
 * and a Hold is that with a group too. None of them refers to another, since at a script's end PHP
 * frees objects in any order: they count their holds on what they share. */
#ifndef PHP_RATION_HANDLE_H
#define PHP_RATION_HANDLE_H

#include "cache.h"
#include "classes.h"

/* One request, with all that it points to. */
struct part {
    size_t holders;
    struct opened *policies;
    ration_request request;
    zend_string *keys[RATION_MAX_LIMITS]; /* of the listed limits, or first of all a policy's */
    ration_address client;
    ration_limit listed[RATION_MAX_LIMITS];
};

struct handle {
    struct opened *opened;   /* the store; NULL until it is constructed */
    struct opened *policies; /* may be NULL */
    zval clock;              /* may be undefined */
    int64_t clock_start_s;   /* the Unix time that the store takes for 0 */

    /* Of a RedisRateLimiter. */
    zval redis;
    zval redis_failure; /* the RedisException of the call under way, if any */
    bool reply_overdue; /* its last command threw, and may yet be answered */
    bool bailed_out;    /* a fatal error waits for the library to return */

    /* Of Limits, a Throttle or a Hold. */
    bool is_joined; /* its result lists the parts, and not the rules of the only one */
    size_t part_count;
    struct part *parts[RATION_MAX_REQUESTS];

    /* Of a Hold. */
    ration_group *group;
    pid_t process; /* that took it. A child must not free its parent's lease by exiting */

    zend_object object;
};

static inline struct handle *handle_of(zend_object *object)
{
    return (struct handle *)((char *)object - offsetof(struct handle, object));
}

#define THIS handle_of(Z_OBJ_P(ZEND_THIS))

/* The library reports a store that is NULL. */
static inline ration_store *store_of(const struct handle *handle)
{
    return handle->opened != NULL ? handle->opened->store : NULL;
}

static inline const ration_config *config_of(const struct handle *handle)
{
    return handle->policies != NULL ? handle->policies->config : NULL;
}

/* Both throw if they find none. A `name` of NULL is no mistake, and gives NULL. */
const ration_config *required_config(const struct handle *limiter);
const ration_policy *find_policy(const struct handle *limiter, const zend_string *name);

/* Makes the objects of a class handles, and returns the class. */
zend_class_entry *handle_serve(zend_class_entry *class);

/* Makes `object` one of that class, with the store, the policies and the clock of `from`. */
struct handle *handle_derive(zval *object, zend_class_entry *class, const struct handle *from);

/* Throws if it is. A constructor can be called again, even while the library uses the object. */
bool is_constructed(const struct handle *handle);

/* A new part has no request until it gets limits or a policy. These three need room. */
struct part *handle_add_part(struct handle *handle);
void part_add_limit(struct part *part, zend_string *key, const ration_rule *rule);
void part_set_policy(struct part *part, const ration_policy *policy, zend_string *key);

/* Both throw if there is no room for another part. `more` may be NULL. */
bool has_room(const struct handle *handle);
void handle_add_parts(struct handle *handle, const struct handle *more);

/* An argument or an item that has to be Limits on the handle's store. NULL if it throws. */
struct handle *limits_from(const zval *value, const struct handle *handle);

/* Ends a Hold's work, and only logs a failure, since an exception would replace the outcome. No PHP
 * code runs, so a clock keeps its last reading. */
void handle_finish(const struct handle *hold);

#endif
