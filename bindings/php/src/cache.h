/* Stores and policy files that stay open between requests. Each process, or each thread of a
 * threaded PHP, has a cache of its own, so nothing here is locked. */
#ifndef PHP_RATION_CACHE_H
#define PHP_RATION_CACHE_H

#include <php.h>
#include <ration.h>

/* A store or a policy file, closed when the cache and the last object have both let go of it. */
struct opened {
    size_t holders;
    ration_store *store;
    ration_config *config;
    struct stat file; /* as it was when it was opened */
};

struct cache {
    HashTable stores;       /* by URL */
    HashTable policy_files; /* by absolute path */
};

struct cache *worker_cache(void);
void cache_start(struct cache *cache);
void cache_end(struct cache *cache);

/* These return what the caller must release, or throw and return NULL. A NULL URL is the default
 * store. A file that was removed, replaced or (of policies) edited is opened anew. */
struct opened *cache_store(const char *url);
struct opened *cache_policy_file(const char *path);

/* A store that no cache shares. */
struct opened *opened_store(ration_store *store);

/* Both pass over NULL. */
struct opened *opened_hold(struct opened *opened);
void opened_release(struct opened *opened);

#endif
