/* Stores and policy files that stay open between requests. Each process, or each thread of a
 * threaded PHP, has a cache of its own, so nothing here is locked. */
#ifndef PHP_RATION_CACHE_H
#define PHP_RATION_CACHE_H

#include <php.h>
#include <ration.h>

/* A store or a set of policies, closed when the cache and the last object have let go of it. */
struct opened {
    size_t holders;
    ration_store *store;
    ration_config *config;
    char *place;      /* of those that are cached: a store's URL and namespace, or a file's path */
    struct stat file; /* of a store, as it was when it was opened */
    int64_t now_us;   /* of a store on the caller's clock: its last reading */
};

/* What ration_open() is told. Each may be NULL. */
struct store_name {
    const char *url;
    const char *name_space;
    const struct opened *policy_file;
};

struct cache {
    HashTable stores;       /* by URL, namespace and policy file */
    HashTable policy_files; /* by absolute path */
};

/* clang-format off */
ZEND_BEGIN_MODULE_GLOBALS(ration)
    struct cache cache;
ZEND_END_MODULE_GLOBALS(ration)
ZEND_EXTERN_MODULE_GLOBALS(ration)

struct cache *worker_cache(void);
/* clang-format on */
void cache_start(struct cache *cache);
void cache_end(struct cache *cache);

/* These return what the caller must release, or throw and return NULL. A store file that was
 * removed or replaced is opened anew, and so is a policy file if it or a file that it names has
 * changed. */
struct opened *cache_store(const struct store_name *name);
struct opened *cache_policy_file(const char *path);

/* The same for a store that no cache shares. If it is `clocked`, its time is `now_us`. */
struct opened *open_own_store(const struct store_name *name, bool clocked);

/* These take over what the caller has opened. */
struct opened *opened_store(ration_store *store);
struct opened *opened_config(ration_config *config);

/* Whether both reach the same counts. Either may be NULL. */
bool is_same_store(const struct opened *a, const struct opened *b);

/* Both pass over NULL. */
struct opened *opened_hold(struct opened *opened);
void opened_release(struct opened *opened);

#endif
