/* The memory: and file: stores: their URLs, and their handles. */
#include "store/local/file/file.h"
#include "store/local/methods.h"
#include "store/openers.h"

#include <stdio.h>
#include <stdlib.h>

/* How long a caller waits for a lock whose holder is alive, unless the URL says otherwise. */
#define DEFAULT_TIMEOUT_US RATION_SECOND

#define MAX_MAX_SIZE (INT64_C(1) << 40)

/* Another secret gives every key another hash, and so costs a take nothing. */
static ration_status enter_namespace(ration_store *store, const char *name, ration_error *error)
{
    (void)error;
    struct table *table = (struct table *)store;
    struct digest salt = siphash((const uint64_t[2]){1, 0}, name, strlen(name));
    for (size_t i = 0; i < 4; i++)
        table->hash_start[i] ^= salt.word[i % 2];
    table->namespace_tag = (uint32_t)salt.word[0] & TAG_MASK;
    return RATION_OK;
}

static ration_status resize(ration_store *store, uint64_t keys, uint64_t log_space,
                            ration_error *error)
{
    struct table *table = (struct table *)store;
    if (keys > MAX_KEYS || log_space > MAX_LOG_SPACE)
        return fail(error, RATION_INVALID,
                    "a store holds at most %lld keys, and %lldG of log space", (long long)MAX_KEYS,
                    (long long)MAX_LOG_SPACE >> 30);
    if (!table->is_file)
        return RATION_OK;
    /* Less than it has grown to by itself is no mistake. */
    uint64_t capacity = word_load(&table->header->capacity);
    uint64_t asked = larger(table->shape.log_space, word_load(&table->header->asked_log_space));
    if ((keys != 0 && keys < capacity) || (log_space != 0 && shape_log_space(log_space) < asked))
        return fail(error, RATION_INVALID,
                    "%s has keys=%llu&log_space=%llu, and cannot shrink; for less, name a new file",
                    store->name, (unsigned long long)capacity,
                    (unsigned long long)word_load(&table->space->log_space));
    return file_enlarge(table, keys, log_space, error);
}

static void close_table(ration_store *store)
{
    struct table *table = (struct table *)store;
    if (owner_number(&table->owner) != 0 && table->skew_due_us != INT64_MAX)
        table_note_skew(table, 0);
    if (table->is_file)
        file_unmap(table);
    else
        heap_close(table);
    owner_end(&table->owner);
    free(table);
}

static const struct store_methods methods = {.run = table_run,
                                             .take_key = table_take_key,
                                             .take_fast = table_take_fast,
                                             .take_fast_batch = table_take_fast_batch,
                                             .write_order = table_write_order,
                                             .read_orders = table_read_orders,
                                             .enter_namespace = enter_namespace,
                                             .list_blocks = table_list_blocks,
                                             .list_former_keys = table_list_former_keys,
                                             .purge = table_purge,
                                             .measure = table_measure,
                                             .verify = table_verify,
                                             .count_keys = table_count_keys,
                                             .clear_scope = table_clear_scope,
                                             .resize = resize,
                                             .close = close_table};

/* On the heap unless there is a `file`. */
static ration_status open_table(const struct file_options *file, uint64_t max_heap_size,
                                ration_store **store, ration_error *error)
{
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return fail_no_memory(error);
    table->store.methods = &methods;
    table->store.timeout_us = file != NULL ? file->timeout_us : DEFAULT_TIMEOUT_US;
    table->is_file = file != NULL;
    table->skew_due_us = INT64_MAX;
    snprintf(table->store.name, STORE_NAME_SIZE, "memory:");
    ration_status status =
        file != NULL ? file_attach(table, file, error) : heap_open(table, max_heap_size, error);
    if (status != RATION_OK) {
        close_table(&table->store);
        return status;
    }
    table->store.orders_version = &table->header->orders_version;
    *store = &table->store;
    return RATION_OK;
}

ration_status memory_create(ration_store **store, ration_error *error)
{
    return open_table(NULL, DEFAULT_MAX_SIZE, store, error);
}

ration_status memory_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error)
{
    if (url->host != NULL || *url->path != '\0')
        return fail(error, RATION_INVALID,
                    "memory: takes no name; to share a store between handles, use file:PATH");
    int64_t max_size = (int64_t)DEFAULT_MAX_SIZE;
    TRY(url_size(url, "max_size", MAX_MAX_SIZE, &max_size, error));
    TRY(url_finish(url, "max_size", error));
    return opening == CHECK_ONLY ? RATION_OK : open_table(NULL, (uint64_t)max_size, store, error);
}

static ration_status read_mode(struct url *url, mode_t *mode, ration_error *error)
{
    const char *text = url_text(url, "mode");
    char *end = NULL;
    unsigned long bits = text != NULL ? strtoul(text, &end, 8) : 0600;
    if (text != NULL && (*end != '\0' || bits > 0777 || (bits & 0600) != 0600))
        return fail(
            error, RATION_INVALID,
            "mode=%s: write octal permissions that let the owner read and write, as in 0660",
            SHOWN(text));
    *mode = (mode_t)bits;
    return RATION_OK;
}

static ration_status read_options(struct url *url, struct file_options *options,
                                  ration_error *error)
{
    if (url->user != NULL || url->password != NULL || url->port != NULL ||
        (url->host != NULL && strcmp(url->host, "localhost") != 0))
        return fail(error, RATION_INVALID,
                    "a file has no host; write file:/absolute/path or file:relative/path");
    *options = (struct file_options){.path = url->path,
                                     .keys = NOT_GIVEN,
                                     .log_space = NOT_GIVEN,
                                     .max_size = NOT_GIVEN,
                                     .timeout_us = DEFAULT_TIMEOUT_US};
    TRY(url_count(url, "keys", 1, MAX_KEYS, &options->keys, error));
    TRY(url_size(url, "log_space", MAX_LOG_SPACE, &options->log_space, error));
    TRY(url_size(url, "max_size", MAX_MAX_SIZE, &options->max_size, error));
    TRY(url_duration(url, "timeout", RATION_MILLISECOND, RATION_HOUR, &options->timeout_us, error));
    TRY(read_mode(url, &options->mode, error));
    return url_finish(url, "keys, log_space, max_size, mode, timeout", error);
}

ration_status file_open(struct url *url, enum opening opening, ration_store **store,
                        ration_error *error)
{
    struct file_options options;
    TRY(read_options(url, &options, error));
    if (opening == CHECK_ONLY)
        return RATION_OK;
    options.may_create = opening == OPEN_OR_CREATE;
    bool is_empty = opening == OPEN_OR_EMPTY && file_is_missing(options.path);
    ration_status status = open_table(is_empty ? NULL : &options, DEFAULT_MAX_SIZE, store, error);
    char name[STORE_NAME_SIZE];
    snprintf(name, sizeof name, "file:%s", SHOWN(options.path));
    if (status == RATION_OK)
        memcpy((*store)->name, name, sizeof name);
    else if (is_store_failure(status))
        error_name(error, name);
    return status;
}
