/* Opening and closing a store. */
#include "api/failure.h"
#include "config/policy.h"
#include "rule/rule.h"
#include "store/schemes.h"

#include <stdlib.h>

const char *ration_version(void)
{
    return RATION_VERSION;
}

static ration_status options_read(const ration_options *given, ration_options *options,
                                  ration_error *error)
{
    *options = given != NULL ? *given : (ration_options){0};
    uint64_t reserved = options->flags & ~RATION_OPEN_EXISTING;
    for (size_t i = 0; i < sizeof options->reserved / sizeof *options->reserved; i++)
        reserved |= options->reserved[i];
    if ((unsigned)options->on_failure > RATION_ON_FAILURE_LOCAL)
        return fail(error, RATION_INVALID, "there is no failure policy %u",
                    (unsigned)options->on_failure);
    TRY(fallback_check(options->fallback_url, error));
    return reserved_check("ration_options", reserved, error);
}

/* Completes a store that an opener made, or closes it. */
static ration_status hand_over(ration_store *opened, const ration_options *options,
                               ration_store **store, ration_error *error)
{
    opened->clock.now_us = options->now_us;
    opened->clock.sleep_us = options->sleep_us;
    opened->clock.context = options->context;
    opened->on_failure = options->on_failure;
    ration_status status = failure_prepare(opened, options, error);
    if (status == RATION_OK)
        *store = opened;
    else
        ration_close(opened);
    return status;
}

#ifndef RATION_REDIS
static ration_status no_redis(ration_error *error)
{
    return fail(error, RATION_INVALID, "this library was built without Redis (RATION_REDIS=OFF)");
}
#endif

static ration_status open_url(const char *text, struct url *url, ration_options *options,
                              ration_store **store, ration_error *error)
{
    if (*text == '\0')
        return fail(error, RATION_INVALID, "it is empty; write file: for the default store");
    TRY(url_parse(text, url, error));
    int on_failure = -1;
    TRY(url_choice(url, "on_failure", on_failure_words, &on_failure, error));
    if (options->on_failure == RATION_ON_FAILURE_UNSET)
        options->on_failure = (ration_on_failure)(RATION_ON_FAILURE_ERROR + on_failure);
    const char *fallback_url = url_text(url, "fallback");
    if (options->fallback_url == NULL)
        options->fallback_url = fallback_url;
    TRY(fallback_check(options->fallback_url, error));
    if (options->now_us != NULL && strcmp(url->scheme, "file") == 0 && *url->path == '\0')
        return fail(
            error, RATION_INVALID,
            "a clock of your own would upset the default store; use memory: or a scratch file");

    ration_store *opened = NULL;
    TRY(scheme_open(url, options->flags & RATION_OPEN_EXISTING ? OPEN_EXISTING : OPEN_OR_CREATE,
                    &opened, error));
    return hand_over(opened, options, store, error);
}

ration_status ration_open(const char *text, const ration_options *given, ration_store **store,
                          ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (store == NULL)
        return fail(error, RATION_INVALID, "the place for the store is NULL");
    *store = NULL;
    ration_options options;
    TRY(options_read(given, &options, error));

    const char *source = "store URL";
    if (text == NULL) {
        source = "$RATION_STORE";
        text = secure_getenv("RATION_STORE");
        if (text == NULL || *text == '\0')
            text = "file:";
    }
    struct url *url = malloc(sizeof *url);
    if (url == NULL)
        return fail_no_memory(error);
    ration_status status = open_url(text, url, &options, store, error);
    if (status == RATION_INVALID)
        error_prepend(error, "%s: ", source);
    free(url);
    return status;
}

ration_status ration_open_redis(ration_redis_send *send, void *connection, const void *prefix,
                                size_t prefix_len, const ration_options *given,
                                ration_store **store, ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    if (store == NULL)
        return fail(error, RATION_INVALID, "the place for the store is NULL");
    *store = NULL;
    if (send == NULL || (prefix == NULL && prefix_len != 0))
        return fail(error, RATION_INVALID, "the send function or the prefix is NULL");
    ration_options options;
    TRY(options_read(given, &options, error));
#ifdef RATION_REDIS
    ration_store *opened = NULL;
    TRY(redis_open_borrowed(send, connection, prefix, prefix_len, &opened, error));
    return hand_over(opened, &options, store, error);
#else
    (void)connection;
    return no_redis(error);
#endif
}

void ration_close(ration_store *store)
{
    while (store != NULL) {
        ration_store *fallback = store->fallback;
        free(store->fallback_url);
        store->methods->close(store);
        store = fallback;
    }
}

const char *ration_store_name(const ration_store *store)
{
    return store != NULL ? store->name : "";
}
