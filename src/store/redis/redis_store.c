#include "store/redis/redis_store.h"

#include "store/redis/jobs.h"
#include "store/redis/orders.h"
#include "store/redis/refusals.h"
#include "store/redis/walk.h"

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
    struct redis_store *store = (struct redis_store *)base;
    snprintf(store->space, sizeof store->space, "/%s", name);
    return RATION_OK;
}

ration_status redis_store_create(const void *prefix, size_t prefix_len, struct redis_store **store,
                                 ration_error *error)
{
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
    if (prefix_len > RATION_MAX_KEY_LEN)
        return fail(error, RATION_INVALID, "the prefix is %zu bytes long; the most is %d",
                    prefix_len, RATION_MAX_KEY_LEN);
    struct redis_store *made = calloc(1, sizeof *made + prefix_len);
    if (made == NULL)
        return fail_no_memory(error);
    if (prefix_len > 0)
        memcpy(made->prefix_bytes, prefix, prefix_len);
    made->prefix = (struct prefix){made->prefix_bytes, prefix_len, made->space};
    made->base.methods = &methods;
    made->base.identity = digest_of(made->prefix_bytes, prefix_len).word[0];
    *store = made;
    return RATION_OK;
}
