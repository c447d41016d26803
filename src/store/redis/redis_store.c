#include "store/redis/redis_store.h"

#include "store/redis/changes.h"
#include "store/redis/refusals.h"
#include "store/redis/takes.h"
#include "store/redis/walk.h"

#include <stdlib.h>

static void close_store(ration_store *base)
{
    struct redis_store *store = (struct redis_store *)base;
    if (store->link != NULL)
        store->link->close(store->link);
    free(store->refusals);
    free(store);
}

ration_status redis_store_create(struct prefix prefix, struct redis_store **store,
                                 ration_error *error)
{
    static const struct store_methods methods = {
        .take = redis_take,
        .are_together = redis_are_together,
        .take_batch = redis_take_batch,
        .amend = redis_amend,
        .clear = redis_clear,
        .block = redis_block,
        .unblock = redis_unblock,
        .list_blocks = redis_list_blocks,
        .count_keys = redis_count_keys,
        .clear_scope = redis_clear_scope,
        .close = close_store,
    };
    if (prefix.len > RATION_MAX_KEY_LEN)
        return fail(error, RATION_INVALID, "the prefix is %zu bytes long; the most is %d",
                    prefix.len, RATION_MAX_KEY_LEN);
    struct redis_store *made = calloc(1, sizeof *made + prefix.len);
    if (made == NULL)
        return fail_no_memory(error);
    if (prefix.len > 0)
        memcpy(made->prefix_bytes, prefix.bytes, prefix.len);
    made->prefix = (struct prefix){made->prefix_bytes, prefix.len};
    made->base.methods = &methods;
    made->base.identity = digest_of(made->prefix_bytes, prefix.len).word[0];
    *store = made;
    return RATION_OK;
}
