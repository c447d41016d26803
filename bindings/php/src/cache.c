#include "cache.h"

#include "errors.h"

/* Of each kind. A file store costs two descriptors, and a Redis store a connection per node. */
#define MAX_KEPT 32

ZEND_DECLARE_MODULE_GLOBALS(ration)

struct cache *worker_cache(void)
{
    return &ZEND_MODULE_GLOBALS_ACCESSOR(ration, cache);
}

static struct opened *opened_new(struct opened contents)
{
    struct opened *opened = pemalloc(sizeof *opened, true);
    *opened = contents;
    return opened_hold(opened);
}

struct opened *opened_store(ration_store *store)
{
    return opened_new((struct opened){.store = store});
}

struct opened *opened_config(ration_config *config)
{
    return opened_new((struct opened){.config = config});
}

struct opened *opened_match(ration_match *match)
{
    return opened_new((struct opened){.match = match});
}

struct opened *opened_hold(struct opened *opened)
{
    if (opened != NULL)
        opened->holders++;
    return opened;
}

void opened_release(struct opened *opened)
{
    if (opened == NULL || --opened->holders > 0)
        return;
    ration_close(opened->store);
    ration_match_free(opened->match);
    ration_config_free(opened->config);
    pefree(opened, true);
}

static int64_t last_reading_us(void *opened)
{
    return ((struct opened *)opened)->now_us;
}

struct opened *open_own_store(const char *url, bool clocked)
{
    struct opened *opened = opened_store(NULL);
    ration_options options = {.now_us = clocked ? last_reading_us : NULL, .context = opened};
    ration_error error;
    if (succeeded(ration_open(url, &options, &opened->store, &error), &error))
        return opened;
    opened_release(opened);
    return NULL;
}

static void release_entry(zval *entry)
{
    opened_release(Z_PTR_P(entry));
}

void cache_start(struct cache *cache)
{
    zend_hash_init(&cache->stores, MAX_KEPT, NULL, release_entry, true);
    zend_hash_init(&cache->policy_files, MAX_KEPT, NULL, release_entry, true);
}

void cache_end(struct cache *cache)
{
    zend_hash_destroy(&cache->stores);
    zend_hash_destroy(&cache->policy_files);
}

/* Drops the oldest entry but a memory store, whose counts would go with it. */
static bool make_room(HashTable *kept)
{
    Bucket *entry;
    ZEND_HASH_MAP_FOREACH_BUCKET(kept, entry)
    {
        const ration_store *store = ((struct opened *)Z_PTR(entry->val))->store;
        if (store == NULL || strcmp(ration_store_name(store), "memory:") != 0) {
            zend_hash_del_bucket(kept, entry);
            return true;
        }
    }
    ZEND_HASH_FOREACH_END();
    return false;
}

static void keep(HashTable *kept, const char *name, struct opened *opened)
{
    if (zend_hash_num_elements(kept) < MAX_KEPT || make_room(kept))
        zend_hash_str_add_new_ptr(kept, name, strlen(name), opened_hold(opened));
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Zeroes `file` for a store that has none. Fails if the file is gone, and also if its path had to
 * be escaped or cut in the store's name: such a store is opened anew each time. */
static bool stat_store(const ration_store *store, struct stat *file)
{
    static const char scheme[] = "file:";
    const char *name = ration_store_name(store);
    *file = (struct stat){0};
    return strncmp(name, scheme, strlen(scheme)) != 0 || stat(name + strlen(scheme), file) == 0;
}

struct opened *cache_store(const char *url)
{
    HashTable *kept = &worker_cache()->stores;
    const char *name = url != NULL ? url : getenv("RATION_STORE");
    if (url == NULL && (name == NULL || *name == '\0'))
        name = "file:";

    struct stat file;
    struct opened *opened = zend_hash_str_find_ptr(kept, name, strlen(name));
    if (opened != NULL && stat_store(opened->store, &file) && same_file(&file, &opened->file))
        return opened_hold(opened);
    zend_hash_str_del(kept, name, strlen(name));

    opened = open_own_store(url, false);
    if (opened != NULL && stat_store(opened->store, &opened->file))
        keep(kept, name, opened);
    return opened;
}

static struct opened *policy_file_at(const char *absolute_path)
{
    HashTable *kept = &worker_cache()->policy_files;
    size_t len = strlen(absolute_path);

    struct opened *opened = zend_hash_str_find_ptr(kept, absolute_path, len);
    if (opened != NULL && !ration_config_is_stale(opened->config))
        return opened_hold(opened);
    zend_hash_str_del(kept, absolute_path, len);

    ration_config *config;
    ration_error error;
    if (!succeeded(ration_config_load(absolute_path, &config, &error), &error))
        return NULL;
    opened = opened_config(config);
    keep(kept, absolute_path, opened);
    return opened;
}

struct opened *cache_policy_file(const char *path)
{
    /* Links are left for stat() to follow: PHP would remember where they pointed before. */
    char absolute_path[MAXPATHLEN];
    if (expand_filepath_with_mode(path, absolute_path, NULL, 0, CWD_EXPAND) == NULL)
        throw_invalid("$path is empty or too long");
    else if (php_check_open_basedir_ex(absolute_path, false) != 0)
        throw_invalid("the policy file is outside open_basedir");
    else
        return policy_file_at(absolute_path);
    return NULL;
}
