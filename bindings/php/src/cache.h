/* Stores and policy files that stay open between requests. Each process, or each thread of a
 * threaded PHP, has a cache of its own, so nothing here is locked. */
#ifndef PHP_RATION_CACHE_H
#define PHP_RATION_CACHE_H

#include "errors.h"

/* A store or a set of policies, closed when the cache and the last object have let go of it. */
struct opened {
    size_t holders;
    ration_store *store;
    ration_config *config;
    char *place;      /* of those that are cached: a store's URL and namespace, or a file's path */
    struct stat file; /* of a store, as it was when it was opened */
    int64_t now_us;   /* of a store on the caller's clock: its last reading */
};

struct parsed_rules {
    char text[RATION_TEXT_SIZE];
    size_t len; /* 0 if there are none, or if their text is too long to keep */
    size_t count;
    ration_rule rules[RATION_MAX_LIMITS];
};

/* clang-format off */
ZEND_BEGIN_MODULE_GLOBALS(ration)
    HashTable stores;       /* by URL, namespace and policy file */
    HashTable policy_files; /* by absolute path */
    struct parsed_rules last_rules;
ZEND_END_MODULE_GLOBALS(ration)
ZEND_EXTERN_MODULE_GLOBALS(ration)

#define KEPT(kind) (&ZEND_MODULE_GLOBALS_ACCESSOR(ration, kind))
/* clang-format on */

PHP_GINIT_FUNCTION(ration);
PHP_GSHUTDOWN_FUNCTION(ration);

/* The caller holds what these return, also if they throw. */
struct opened *opened_new(void);

/* No cache shares it. If it is `clocked`, its time is `now_us`. Each pointer may be NULL. */
struct opened *open_own_store(const char *url, const char *name_space,
                              const struct opened *policy_file, bool clocked);

/* A store file that was removed or replaced is opened anew, and so is a policy file if it or a file
 * that it names has changed. */
struct opened *cached_store(const char *url, const char *name_space,
                            const struct opened *policy_file);
struct opened *cached_policy_file(const char *path);

/* These three accept NULL. */
struct opened *opened_hold(struct opened *opened);
void opened_release(struct opened *opened);
bool is_same_store(const struct opened *a, const struct opened *b);

#endif
