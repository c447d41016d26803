#include "store/schemes.h"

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

static const struct scheme *find(const char *name)
{
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (strcmp(schemes[i].name, name) == 0)
            return &schemes[i];
    return NULL;
}

static bool has_trait(const char *name, unsigned trait)
{
    const struct scheme *scheme = find(name);
    return scheme != NULL && (scheme->traits & trait) != 0;
}

bool scheme_is_local(const char *scheme)
{
    return has_trait(scheme, SCHEME_LOCAL);
}

bool scheme_has_file_path(const char *scheme)
{
    return has_trait(scheme, SCHEME_FILE_PATH);
}

ration_status scheme_check(const char *scheme, ration_error *error)
{
    if (find(scheme) == NULL)
        return fail(error, RATION_INVALID,
                    "there is no store \"%s:\"; use memory:, file:PATH or redis://HOST (also "
                    "rediss, redis+unix, redis+sentinel, redis+cluster, and valkey for redis)",
                    SHOWN(scheme));
    return RATION_OK;
}

ration_status scheme_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error)
{
    const struct scheme *scheme = find(url->scheme);
    if (scheme == NULL)
        return scheme_check(url->scheme, error);
    url->traits = scheme->traits;
    return scheme->open(url, opening, store, error);
}
