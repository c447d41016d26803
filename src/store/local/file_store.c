/* The file: store: the table in a mapped file. */
#include "os/host.h"
#include "os/random.h"
#include "store/local/file/attach.h"
#include "store/local/file/create.h"
#include "store/local/file/grow.h"
#include "store/local/file/map.h"
#include "store/local/file/shape.h"
#include "store/local/memory_store.h"
#include "store/local/methods.h"
#include "store/local/space/ceiling.h"
#include "store/local/table/time.h"
#include "store/openers.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_KEYS 250000
#define DEFAULT_LOG_SPACE (8 << 20)
#define MOST_HALVINGS 10
#define NOT_GIVEN (-1)

struct file_options {
    const char *path;
    int64_t keys;
    int64_t log_space;
    int64_t max_size;
    int64_t timeout_us;
    mode_t mode;
    bool may_create;
};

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

/* The sizes that are not given start below the ceiling. */
static struct file_header first_header(const struct file_options *options, const uint64_t secret[2])
{
    uint64_t max_size =
        options->max_size != NOT_GIVEN ? (uint64_t)options->max_size : DEFAULT_MAX_SIZE;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", options->path);
    uint64_t ceiling = max_size == DEFAULT_MAX_SIZE ? ceiling_of_new_file(dirname(path)) : max_size;
    for (unsigned halvings = 0;; halvings++) {
        int64_t keys = options->keys != NOT_GIVEN ? options->keys : DEFAULT_KEYS >> halvings;
        int64_t log_space =
            options->log_space != NOT_GIVEN ? options->log_space : DEFAULT_LOG_SPACE >> halvings;
        struct file_shape shape = shape_for((uint64_t)keys, (uint64_t)log_space, secret);
        if (max_size == 0 || shape_parts(&shape).end <= ceiling || halvings == MOST_HALVINGS)
            return shape_header(&shape, max_size);
    }
}

static ration_status open_or_create(const struct file_options *options, int *fd,
                                    ration_error *error)
{
    int flags = O_RDWR | O_NOCTTY | O_NONBLOCK;
    *fd = host_open(options->path, flags);
    if (*fd < 0 && errno == ENOENT && options->may_create) {
        uint64_t secret[2];
        TRY(random_draw(secret, error));
        struct file_header header = first_header(options, secret);
        TRY(file_create(options->path, &header, options->mode, options->timeout_us, error));
        *fd = host_open(options->path, flags);
    }
    if (*fd >= 0)
        return RATION_OK;
    return fail(error, RATION_UNAVAILABLE, "cannot open it: %s", SHOWN_ERRNO(errno));
}

static ration_status attach(struct table *table, const struct file_options *options,
                            ration_error *error)
{
    int fd;
    TRY(open_or_create(options, &fd, error));
    struct stat file;
    if (fstat(fd, &file) != 0) {
        int cause = errno;
        close(fd);
        return fail(error, RATION_UNAVAILABLE, "cannot read it: %s", SHOWN_ERRNO(cause));
    }
    owner_use_file(&table->owner, fd, &file);
    if (!S_ISREG(file.st_mode))
        return fail(error, RATION_UNAVAILABLE, "it is not a regular file");
    TRY(owner_start(&table->owner, error));
    TRY(file_attach(table, &file, error));
    table->store.orders_version = &table->header->orders_version;
    if (!options->may_create)
        return RATION_OK;
    if (options->max_size != NOT_GIVEN)
        word_store(&table->header->max_size, (uint64_t)options->max_size);
    return file_enlarge(table, (uint64_t)most(options->keys, 0),
                        (uint64_t)most(options->log_space, 0), error);
}

static void file_close(ration_store *store)
{
    struct table *table = (struct table *)store;
    if (owner_number(&table->owner) != 0 && table->skew_due_us != INT64_MAX)
        table_note_skew(table, 0);
    file_unmap(table);
    owner_end(&table->owner);
    free(table);
}

static const struct store_methods methods = {TABLE_METHODS, .close = file_close};

static void name_store(ration_store *store, const struct file_options *options)
{
    snprintf(store->name, sizeof store->name, "file:%s", SHOWN(options->path));
}

/* Whether opening would create the file. Without its directory that would be an error. */
static bool is_missing(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 || errno != ENOENT)
        return false;
    char *copy = strdup(path);
    bool has_directory = copy != NULL && stat(dirname(copy), &status) == 0;
    free(copy);
    return has_directory;
}

ration_status file_open(struct url *url, enum opening opening, ration_store **store,
                        ration_error *error)
{
    struct file_options options;
    TRY(read_options(url, &options, error));
    if (opening == CHECK_ONLY)
        return RATION_OK;
    if (opening == OPEN_OR_EMPTY && is_missing(options.path)) {
        TRY(memory_create(store, error));
        name_store(*store, &options);
        return RATION_OK;
    }
    options.may_create = opening == OPEN_OR_CREATE;
    struct table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return fail_no_memory(error);
    table->store.methods = &methods;
    table->is_file = true;
    name_store(&table->store, &options);
    table->store.timeout_us = options.timeout_us;
    table->skew_due_us = INT64_MAX;
    owner_init(&table->owner);

    ration_status status = attach(table, &options, error);
    if (status == RATION_OK) {
        *store = &table->store;
        return RATION_OK;
    }
    store_blame(&table->store, status, error);
    file_close(&table->store);
    return status;
}
