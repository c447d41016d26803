/* Stores and policy files that stay open between requests. Each process, or each thread of a
 * threaded PHP, has a cache of its own, so nothing here is locked. */
#ifndef PHP_RATION_CACHE_H
#define PHP_RATION_CACHE_H

#include <php.h>
#include <ration.h>

/* A store, a set of policies or a match, closed when the cache and the last object have both let go
 * of it.
 */
struct opened {
    size_t holders;
    ration_store *store;
    ration_config *config;
    ration_match *match;
    struct stat file; /* of a store, as it was when it was opened */
    int64_t now_us;   /* of a store on the caller's clock: its last reading */
};

struct cache {
    HashTable stores;       /* by URL */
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

/* These return what the caller must release, or throw and return NULL. A NULL URL is the default
 * store. A store file that was removed or replaced is opened anew, and so is a policy file if it or
 * a file that it names has changed. */
struct opened *cache_store(const char *url);
struct opened *cache_policy_file(const char *path);

/* The same for a store that no cache shares. If it is `clocked`, its time is `now_us`. */
struct opened *open_own_store(const char *url, bool clocked);

/* These take over what the caller has opened. */
struct opened *opened_store(ration_store *store);
struct opened *opened_config(ration_config *config);
struct opened *opened_match(ration_match *match);

/* Both pass over NULL. */
struct opened *opened_hold(struct opened *opened);
void opened_release(struct opened *opened);

#endif
