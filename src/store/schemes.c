#include "store/schemes.h"

#include "base/scan.h"

bool scheme_is_local(const char *scheme)
{
    return is_one_of(scheme, "memory file");
}

bool scheme_has_file_path(const char *scheme)
{
    return is_one_of(scheme, "file redis+unix");
}

ration_status scheme_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error)
{
    if (strcmp(url->scheme, "file") == 0)
        return file_open(url, opening, store, error);
    if (strcmp(url->scheme, "memory") == 0)
        return memory_open(url, opening, store, error);
    if (strncmp(url->scheme, "redis", strlen("redis")) != 0)
        return fail(error, RATION_INVALID,
                    "there is no store \"%s:\"; use memory:, file:PATH or redis://HOST",
                    SHOWN(url->scheme));
#ifdef RATION_REDIS
    return redis_open(url, opening, store, error);
#else
    return fail(error, RATION_INVALID, "this library was built without Redis (RATION_REDIS=OFF)");
#endif
}
