/* Opening a Redis store by its URL. Nothing connects until the first operation. */
#include "base/error.h"
#include "store/openers.h"
#include "store/redis/link/network.h"
#include "store/redis/redis_store.h"
#include "store/redis/refusals.h"

#include <inttypes.h>
#include <stdio.h>

static void name_store(ration_store *store, const char *scheme, const struct settings *settings)
{
    int len = snprintf(store->name, sizeof store->name, "%s://%s", scheme,
                       SHOWN_ENDPOINT(&settings->seeds[0]));
    if (settings->database != 0 && settings->seeds[0].port != 0)
        snprintf(store->name + len, sizeof store->name - (size_t)len, "/%" PRId64,
                 settings->database);
    const char *primary = settings->primary_name != NULL ? settings->primary_name : "";
    const uint64_t so_far[2] = {store->identity, (uint64_t)settings->database};
    store->identity = siphash(so_far, primary, strlen(primary)).word[0];
}

static ration_status equip(struct redis_store *store, struct url *url, ration_error *error)
{
    int64_t cache_us = 0;
    TRY(url_duration(url, "refusal_cache", 0, RATION_MAX_DURATION, &cache_us, error));
    if (cache_us > 0)
        TRY(refusals_create(cache_us, &store->refusals, error));

    struct settings *settings;
    ration_status status = settings_read(url, &settings, error);
    if (status == RATION_OK) {
        name_store(&store->base, url->scheme, settings);
        store->base.timeout_us = settings->timeout_us;
        status = network_open(settings, &store->base.clock, &store->link, error);
    }
    if (status != RATION_OK)
        settings_free(settings);
    return status;
}

ration_status redis_open(struct url *url, enum opening opening, ration_store **store,
                         ration_error *error)
{
    const char *prefix = url_text(url, "prefix");
    struct redis_store *opened;
    TRY(redis_store_create(prefix, prefix != NULL ? strlen(prefix) : 0, &opened, error));
    ration_status status = equip(opened, url, error);
    if (status == RATION_OK && opening != CHECK_ONLY)
        *store = &opened->base;
    else
        opened->base.methods->close(&opened->base);
    return status;
}
