/* The methods that look after a whole table, which memory: and file: share. */
#ifndef RATION_UPKEEP_H
#define RATION_UPKEEP_H

#include "store/store.h"

ration_status table_count_keys(ration_store *store, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error);
ration_status table_clear_scope(ration_store *store, const struct scope *scope, uint64_t *cleared,
                                ration_error *error);
ration_status table_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                           ration_error *error);

#define UPKEEP_METHODS                                                                             \
    .count_keys = table_count_keys, .clear_scope = table_clear_scope, .resize = table_resize

#endif
