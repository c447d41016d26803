#include "cache.h"

#include "errors.h"

#include <zend_smart_str.h>

/* Of each kind. A file store costs two descriptors, and a Redis store a connection per node. */
#define MAX_KEPT 32

ZEND_DECLARE_MODULE_GLOBALS(ration)

struct cache *worker_cache(void)
{
    return &ZEND_MODULE_GLOBALS_ACCESSOR(ration, cache);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_memory(const char *url)
{
    return strncmp(url, "memory:", strlen("memory:")) == 0;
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

bool is_same_store(const struct opened *a, const struct opened *b)
{
    return a == b || (a != NULL && b != NULL && a->place != NULL && b->place != NULL &&
                      strcmp(a->place, b->place) == 0 && same_file(&a->file, &b->file));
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
    ration_config_free(opened->config);
    pefree(opened->place, true);
    pefree(opened, true);
}

static int64_t last_reading_us(void *opened)
{
    return ((struct opened *)opened)->now_us;
}

struct opened *open_own_store(const struct store_name *name, bool clocked)
{
    struct opened *opened = opened_store(NULL);
    ration_options options = {.now_us = clocked ? last_reading_us : NULL,
                              .context = opened,
                              .name_space = name->name_space,
                              .config =
                                  name->policy_file != NULL ? name->policy_file->config : NULL};
    ration_error error;
    if (succeeded(ration_open(name->url, &options, &opened->store, &error), &error))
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
        if (store == NULL || !is_memory(ration_store_describe(store)->name)) {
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

/* Zeroes `file` for a store that has none. Fails if the file is gone, and also if its path had to
 * be escaped or cut in the store's name: such a store is opened anew each time. */
static bool stat_store(const ration_store *store, struct stat *file)
{
    static const char scheme[] = "file:";
    const char *name = ration_store_describe(store)->name;
    *file = (struct stat){0};
    return strncmp(name, scheme, strlen(scheme)) != 0 || stat(name + strlen(scheme), file) == 0;
}

/* The one that ration_open() will choose, so that a change of it is noticed. */
static const char *url_of(const struct store_name *name)
{
    const char *url = name->url;
    if (url == NULL && name->policy_file != NULL)
        url = ration_config_describe(name->policy_file->config)->store_url;
    if (url != NULL)
        return url;
    url = getenv("RATION_STORE");
    return url != NULL && *url != '\0' ? url : "file:";
}

static struct opened *store_under(const char *entry, size_t place_len,
                                  const struct store_name *name)
{
    HashTable *kept = &worker_cache()->stores;
    struct stat file;
    struct opened *opened = zend_hash_str_find_ptr(kept, entry, strlen(entry));
    if (opened != NULL && stat_store(opened->store, &file) && same_file(&file, &opened->file))
        return opened_hold(opened);
    zend_hash_str_del(kept, entry, strlen(entry));

    opened = open_own_store(name, false);
    if (opened != NULL && stat_store(opened->store, &opened->file)) {
        opened->place = pestrndup(entry, place_len, true);
        keep(kept, entry, opened);
    }
    return opened;
}

static void append_field(smart_str *entry, const char *text)
{
    if (text != NULL) {
        smart_str_append_unsigned(entry, strlen(text));
        smart_str_appendc(entry, ':');
        smart_str_appends(entry, text);
    }
    smart_str_appendc(entry, ',');
}

/* Each policy file has a handle of its own, by which an operator's command finds its store. */
struct opened *cache_store(const struct store_name *name)
{
    const char *url = url_of(name);
    smart_str entry = {0};
    append_field(&entry, url);
    append_field(&entry, name->name_space);
    size_t place_len = smart_str_get_len(&entry);
    if (name->policy_file != NULL && !is_memory(url))
        append_field(&entry, name->policy_file->place);
    smart_str_0(&entry);
    struct opened *opened = store_under(ZSTR_VAL(entry.s), place_len, name);
    smart_str_free(&entry);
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
    opened->place = pestrdup(absolute_path, true);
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
