/* Opening and closing a Redis store, and its table of methods. */
#include "store/redis/handle.h"

#include <stdio.h>
#include <stdlib.h>

static void close_store(ration_store *base)
{
    struct redis_store *store = (struct redis_store *)base;
    if (store->link != NULL)
        store->link->close(store->link);
    free(store->refusals);
    free(store->without_former);
    free(store);
}

static ration_status enter_namespace(ration_store *base, const char *name, ration_error *error)
{
    (void)error;
    struct prefix *prefix = &((struct redis_store *)base)->prefix;
    snprintf(prefix->space, sizeof prefix->space, "/%s", name);
    return RATION_OK;
}

static const struct store_methods methods = {
    .run = redis_run,
    .write_order = redis_write_order,
    .read_orders = redis_read_orders,
    .enter_namespace = enter_namespace,
    .are_together = redis_are_together,
    .list_blocks = redis_list_blocks,
    .list_former_keys = redis_list_keys,
    .count_keys = redis_count_keys,
    .clear_scope = redis_clear_scope,
    .close = close_store,
};

/* Makes a store without a link or a name. */
static ration_status create(const void *prefix, size_t prefix_len, struct redis_store **store,
                            ration_error *error)
{
    if (prefix_len > RATION_MAX_KEY_LEN)
        return fail(error, RATION_INVALID, "the prefix is %zu bytes long; the most is %d",
                    prefix_len, RATION_MAX_KEY_LEN);
    struct redis_store *made = *store = calloc(1, sizeof *made);
    if (made == NULL)
        return fail_no_memory(error);
    if (prefix_len > 0)
        memcpy(made->prefix.bytes, prefix, prefix_len);
    made->prefix.len = prefix_len;
    made->base.methods = &methods;
    made->base.identity = digest_of(made->prefix.bytes, prefix_len).word[0];
    return RATION_OK;
}

static ration_status equip(struct redis_store *store, struct url *url, ration_error *error)
{
    int64_t cache_us = 0;
    TRY(url_duration(url, "refusal_cache", 0, RATION_MAX_DURATION, &cache_us, error));
    if (cache_us > 0)
        TRY(refusals_create(cache_us, &store->refusals, error));
    TRY(network_open(url, &store->base, &store->link, error));
    /* Only a single address can hide a sharding proxy. */
    if (store->link->topology != TOPOLOGY_SINGLE) {
        store->servers = SERVERS_ONE;
        store->known_until_us = INT64_MAX;
    }
    return RATION_OK;
}

ration_status redis_open(struct url *url, enum opening opening, ration_store **store,
                         ration_error *error)
{
    const char *prefix = url_text(url, "prefix");
    struct redis_store *opened;
    TRY(create(prefix, prefix != NULL ? strlen(prefix) : 0, &opened, error));
    ration_status status = equip(opened, url, error);
    if (status == RATION_OK && opening != CHECK_ONLY)
        *store = &opened->base;
    else
        close_store(&opened->base);
    return status;
}

ration_status redis_open_borrowed(ration_redis_send *send, void *connection, const void *prefix,
                                  size_t prefix_len, ration_store **store, ration_error *error)
{
    struct redis_store *opened;
    TRY(create(prefix, prefix_len, &opened, error));
    ration_status status = borrowed_open(send, connection, &opened->base, &opened->link, error);
    if (status == RATION_OK)
        *store = &opened->base;
    else
        close_store(&opened->base);
    return status;
}
