/* What reads a whole Redis store, a page of SCAN at a time: the methods of store.h. */
#ifndef RATION_REDIS_WALK_H
#define RATION_REDIS_WALK_H

#include "store/store.h"

ration_status redis_list_blocks(ration_store *base, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error);
ration_status redis_list_keys(ration_store *base, const struct scope *scope,
                              ration_block_visitor *visit, void *context, ration_error *error);
ration_status redis_count_keys(ration_store *base, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error);
ration_status redis_clear_scope(ration_store *base, const struct scope *scope, uint64_t *cleared,
                                ration_error *error);

#endif
