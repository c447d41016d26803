#include "cache.h"

/* Of each kind. A file store costs two descriptors, and a Redis store a connection per node. */
#define MAX_KEPT 32

ZEND_DECLARE_MODULE_GLOBALS(ration)

struct opened *opened_new(void)
{
    return opened_hold(pecalloc(1, sizeof(struct opened), true));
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

static void release_entry(zval *entry)
{
    opened_release(Z_PTR_P(entry));
}

PHP_GINIT_FUNCTION(ration)
{
    zend_hash_init(&ration_globals->stores, MAX_KEPT, NULL, release_entry, true);
    zend_hash_init(&ration_globals->policy_files, MAX_KEPT, NULL, release_entry, true);
    ration_globals->last_rules.len = 0;
}

PHP_GSHUTDOWN_FUNCTION(ration)
{
    zend_hash_destroy(&ration_globals->stores);
    zend_hash_destroy(&ration_globals->policy_files);
}

static bool is_memory(const char *url)
{
    return strncmp(url, ZEND_STRL("memory:")) == 0;
}

/* The oldest goes, unless it is a memory store, whose counts would go with it. */
static int drop_first(zval *entry)
{
    const ration_store *store = ((struct opened *)Z_PTR_P(entry))->store;
    bool stays = store != NULL && is_memory(ration_store_describe(store)->name);
    return stays ? ZEND_HASH_APPLY_KEEP : ZEND_HASH_APPLY_REMOVE | ZEND_HASH_APPLY_STOP;
}

/* Its place is its name up to the first NUL. */
static void keep(HashTable *kept, const char *name, size_t len, struct opened *opened)
{
    opened->place = pestrdup(name, true);
    if (zend_hash_num_elements(kept) == MAX_KEPT)
        zend_hash_apply(kept, drop_first);
    if (zend_hash_num_elements(kept) < MAX_KEPT)
        zend_hash_str_add_new_ptr(kept, name, len, opened_hold(opened));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_store(const struct opened *a, const struct opened *b)
{
    return a == b || (a != NULL && b != NULL && a->place != NULL && b->place != NULL &&
                      strcmp(a->place, b->place) == 0 && is_same_file(&a->file, &b->file));
}

/* Zeroes `file` for a store that has none. Fails if the file is gone, and also if its path had to
 * be escaped or cut in the store's name: such a store is opened anew each time. */
static bool stat_store(const ration_store *store, struct stat *file)
{
    const char *name = ration_store_describe(store)->name;
    *file = (struct stat){0};
    return strncmp(name, ZEND_STRL("file:")) != 0 || stat(name + strlen("file:"), file) == 0;
}

static int64_t last_reading_us(void *opened)
{
    return ((struct opened *)opened)->now_us;
}

struct opened *open_own_store(const char *url, const char *name_space,
                              const struct opened *policy_file, bool clocked)
{
    struct opened *opened = opened_new();
    ration_options options = {.now_us = clocked ? last_reading_us : NULL,
                              .context = opened,
                              .name_space = name_space,
                              .config = policy_file != NULL ? policy_file->config : NULL};
    ration_error error;
    succeeded(ration_open(url, &options, &opened->store, &error), &error);
    return opened;
}

/* It has the URL that ration_open() will choose, so that a change of that is noticed. Each policy
 * file has a handle of its own, by which an operator's command finds its store. */
static zend_string *name_of_store(const char *url, const char *name_space,
                                  const struct opened *policy_file)
{
    if (url == NULL && policy_file != NULL)
        url = ration_config_describe(policy_file->config)->store_url;
    if (url == NULL && ((url = getenv("RATION_STORE")) == NULL || *url == '\0'))
        url = "file:";
    return zend_strpprintf(0, "%zu:%s%s%s%c%s", strlen(url), url, name_space != NULL ? " " : "",
                           name_space != NULL ? name_space : "", '\0',
                           policy_file != NULL && !is_memory(url) ? policy_file->place : "");
}

struct opened *cached_store(const char *url, const char *name_space,
                            const struct opened *policy_file)
{
    zend_string *name = name_of_store(url, name_space, policy_file);
    struct opened *opened = zend_hash_find_ptr(KEPT(stores), name);
    struct stat file;
    if (opened != NULL && stat_store(opened->store, &file) && is_same_file(&file, &opened->file)) {
        opened_hold(opened);
    } else {
        zend_hash_del(KEPT(stores), name);
        opened = open_own_store(url, name_space, policy_file, false);
        if (opened->store != NULL && stat_store(opened->store, &opened->file))
            keep(KEPT(stores), ZSTR_VAL(name), ZSTR_LEN(name), opened);
    }
    zend_string_release(name);
    return opened;
}

struct opened *cached_policy_file(const char *path)
{
    /* Links are left for stat() to follow: PHP would remember where they pointed before. */
    char absolute[MAXPATHLEN];
    if (expand_filepath_with_mode(path, absolute, NULL, 0, CWD_EXPAND) == NULL)
        throw_invalid("$path is empty or too long");
    else if (php_check_open_basedir_ex(absolute, false) != 0)
        throw_invalid("the policy file is outside open_basedir");
    if (EG(exception) != NULL)
        return NULL;

    size_t len = strlen(absolute);
    struct opened *opened = zend_hash_str_find_ptr(KEPT(policy_files), absolute, len);
    if (opened != NULL && !ration_config_is_stale(opened->config))
        return opened_hold(opened);
    zend_hash_str_del(KEPT(policy_files), absolute, len);
    opened = opened_new();
    ration_error error;
    if (succeeded(ration_config_load(absolute, &opened->config, &error), &error))
        keep(KEPT(policy_files), absolute, len, opened);
    return opened;
}
