#include "store/open.h"

#include "base/siphash.h"
#include "base/span.h"
#include "os/user.h"
#include "store/default_store.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *const failure_policy_words[] = {"error", "accept", "refuse", "local", NULL};

/* ---- URLs ------------------------------------------------------------------------------------ */

#ifndef RATION_REDIS
static ration_status redis_open(struct url *url, enum opening opening, ration_store **store,
                                ration_error *error)
{
    (void)url, (void)opening, (void)store;
    return fail(error, RATION_INVALID, "this library was built without Redis (RATION_REDIS=OFF)");
}
#endif

static const struct scheme {
    const char *name;
    ration_status (*open)(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error);
    unsigned traits;
} schemes[] = {
    {"memory", memory_open, SCHEME_LOCAL},
    {"file", file_open, SCHEME_LOCAL | SCHEME_FILE_PATH},
    {"redis", redis_open, 0},
    {"rediss", redis_open, SCHEME_TLS},
    {"redis+unix", redis_open, SCHEME_FILE_PATH},
    {"redis+sentinel", redis_open, SCHEME_SENTINEL},
    {"rediss+sentinel", redis_open, SCHEME_SENTINEL | SCHEME_TLS},
    {"redis+cluster", redis_open, SCHEME_CLUSTER},
    {"rediss+cluster", redis_open, SCHEME_CLUSTER | SCHEME_TLS},
    {"valkey", redis_open, 0},
    {"valkeys", redis_open, SCHEME_TLS},
    {"valkey+unix", redis_open, SCHEME_FILE_PATH},
    {"valkey+sentinel", redis_open, SCHEME_SENTINEL},
    {"valkeys+sentinel", redis_open, SCHEME_SENTINEL | SCHEME_TLS},
    {"valkey+cluster", redis_open, SCHEME_CLUSTER},
    {"valkeys+cluster", redis_open, SCHEME_CLUSTER | SCHEME_TLS},
    {"unix", redis_open, SCHEME_FILE_PATH},
};

/* NULL if no store has it. */
static const struct scheme *scheme_of(const struct url *url)
{
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (strcmp(schemes[i].name, url->scheme) == 0)
            return &schemes[i];
    return NULL;
}

ration_status store_url_parse(const char *text, struct url *url, ration_error *error)
{
    TRY(url_parse(text, url, error));
    if (scheme_of(url) == NULL)
        return fail(error, RATION_INVALID,
                    "there is no store \"%s:\"; use memory:, file:PATH or redis://HOST (also "
                    "rediss, redis+unix, redis+sentinel, redis+cluster, and valkey for redis)",
                    SHOWN(url->scheme));
    url->traits = scheme_of(url)->traits;
    return RATION_OK;
}

static ration_status namespace_check(const char *name, ration_error *error)
{
    if (name != NULL && !is_scope_name(name))
        return fail(error, RATION_INVALID,
                    "\"%s\" cannot name a namespace; write 1 to %d ASCII letters and digits, and "
                    "- _ or . after the first",
                    SHOWN(name), SCOPE_MAX_NAME_LEN);
    return RATION_OK;
}

/* Takes the URL apart, and moves its common options into those of `options` that are not set. */
static ration_status read_url(const char *text, struct url *url, ration_options *options,
                              ration_error *error)
{
    if (*text == '\0')
        return fail(error, RATION_INVALID, "it is empty; write file: for the default store");
    TRY(store_url_parse(text, url, error));
    int on_failure = -1;
    TRY(url_choice(url, "on_failure", failure_policy_words, &on_failure, error));
    if (options->on_failure == RATION_ON_FAILURE_UNSET)
        options->on_failure = (ration_on_failure)(RATION_ON_FAILURE_ERROR + on_failure);
    const char *fallback_url = url_text(url, "fallback");
    if (options->fallback_url == NULL)
        options->fallback_url = fallback_url;
    const char *name_space = url_text(url, "namespace");
    if (options->name_space == NULL)
        options->name_space = name_space;
    return namespace_check(options->name_space, error);
}

static bool is_default(const struct url *url)
{
    return strcmp(url->scheme, "file") == 0 && *url->path == '\0';
}

bool store_url_is_default(const char *text)
{
    struct url url;
    return url_parse(text, &url, NULL) == RATION_OK && is_default(&url);
}

static ration_status fallback_check(const char *text, ration_error *error)
{
    if (text == NULL)
        return RATION_OK;
    struct url url;
    ration_status status = read_url(text, &url, &(ration_options){0}, error);
    if (status == RATION_OK && !(url.traits & SCHEME_LOCAL))
        return fail(error, RATION_INVALID, "the fallback must be memory: or file:PATH");
    if (status == RATION_OK)
        status = scheme_of(&url)->open(&url, CHECK_ONLY, &(ration_store *){0}, error);
    return fail_within(error, status, "fallback: ");
}

ration_status store_url_check(const char *text, ration_error *error)
{
    struct url url;
    ration_options options = {0};
    TRY(read_url(text, &url, &options, error));
    TRY(fallback_check(options.fallback_url, error));
    return scheme_of(&url)->open(&url, CHECK_ONLY, &(ration_store *){0}, error);
}

/* ---- Opening and closing --------------------------------------------------------------------- */

uid_t options_user(const ration_options *options)
{
    return options->user_id != 0 ? (uid_t)options->user_id : geteuid();
}

/* Root makes the file as the user. Where only root may, it hands the file over afterwards, which is
 * safe since the user cannot have put anything else in its place. */
static ration_status create_for(uid_t user, struct url *url, ration_store **store,
                                ration_error *error)
{
    struct url unread = *url;
    char directory[URL_MAX_LEN];
    snprintf(directory, sizeof directory, "%s", url->path);
    struct file_rights own;
    TRY(user_assume(user, &own, error));
    ration_status status = file_open(&unread, OPEN_OR_CREATE, store, error);
    bool may_write = faccessat(AT_FDCWD, dirname(directory), W_OK, AT_EACCESS) == 0;
    user_resume(own);
    if (status == RATION_OK || may_write)
        return status;
    TRY(file_open(url, OPEN_OR_CREATE, store, error));
    if (lchown(url->path, user, (gid_t)-1) == 0)
        return RATION_OK;
    status = fail(error, RATION_UNAVAILABLE, "%s: cannot give it to user %s: %s", (*store)->name,
                  SHOWN_USER(user), SHOWN_ERRNO(errno));
    store_close(*store);
    return status;
}

static ration_status open_for(uid_t user, struct url *url, enum opening opening,
                              ration_store **store, ration_error *error)
{
    if (is_default(url))
        return default_open(url, opening, user, store, error);
    if (opening == OPEN_OR_CREATE && user != geteuid() && strcmp(url->scheme, "file") == 0 &&
        access(url->path, F_OK) != 0)
        return create_for(user, url, store, error);
    return scheme_of(url)->open(url, opening, store, error);
}

ration_status store_open(const char *text, const ration_options *given, ration_store **store,
                         ration_error *error)
{
    struct url url;
    ration_options options = *given;
    TRY(read_url(text, &url, &options, error));
    /* Before the store is opened, so that a mistake creates no file. */
    TRY(fallback_check(options.fallback_url, error));
    if (options.now_us != NULL && is_default(&url))
        return fail(
            error, RATION_INVALID,
            "a clock of your own would upset the default store; use memory: or a scratch file");
    ration_store *opened;
    enum opening opening = options.flags & RATION_OPEN_EXISTING    ? OPEN_EXISTING
                           : options.flags & RATION_OPEN_NO_CREATE ? OPEN_OR_EMPTY
                                                                   : OPEN_OR_CREATE;
    TRY(open_for(options_user(&options), &url, opening, &opened, error));
    return store_adopt(opened, &options, store, error);
}

static ration_status enter_namespace(ration_store *store, const char *name, ration_error *error)
{
    TRY(namespace_check(name, error));
    char lower[SCOPE_MAX_NAME_LEN + 1] = "";
    span_lower(span_of(name), lower);
    /* Which keeps namespaces apart in the fallback too. */
    store->identity = siphash((const uint64_t[2]){store->identity}, lower, strlen(lower)).word[0];
    return store_blame(store, store->methods->enter_namespace(store, lower, error), error);
}

ration_status store_adopt(ration_store *opened, const ration_options *options, ration_store **store,
                          ration_error *error)
{
    opened->clock.now_us = options->now_us;
    opened->clock.sleep_us = options->sleep_us;
    opened->clock.context = options->context;
    opened->on_failure = options->on_failure;
    opened->open_flags = options->flags;
    opened->user_id = options->user_id;
    ration_status status = fallback_check(options->fallback_url, error);
    if (status == RATION_OK && options->name_space != NULL)
        status = enter_namespace(opened, options->name_space, error);
    if (status == RATION_OK && options->fallback_url != NULL) {
        opened->fallback_url = strdup(options->fallback_url);
        status = opened->fallback_url != NULL ? RATION_OK : fail_no_memory(error);
    }
    if (status == RATION_OK)
        *store = opened;
    else
        store_close(opened);
    return status;
}

void store_close(ration_store *store)
{
    while (store != NULL) {
        ration_store *fallback = store->fallback;
        free(store->fallback_url);
        presence_end(&store->policy_presence);
        presence_end(&store->default_presence);
        store->methods->close(store);
        store = fallback;
    }
}
