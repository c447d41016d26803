/* The store methods that memory: and file: share. */
#ifndef RATION_METHODS_H
#define RATION_METHODS_H

#include "store/store.h"

void table_run(ration_store *store, const struct job *jobs, size_t count);
bool table_take_key(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                    int64_t cost, ration_result *result);
bool table_take_fast(ration_store *store, const struct fast_take *take, ration_result *result);
size_t table_take_fast_batch(ration_store *store, const struct fast_take *takes, size_t count,
                             ration_result *results);
ration_status table_write_order(ration_store *store, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error);
ration_status table_read_orders(ration_store *store, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error);
ration_status table_enter_namespace(ration_store *store, const char *name, ration_error *error);
ration_status table_list_blocks(ration_store *store, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error);
ration_status table_list_former_keys(ration_store *store, const struct scope *scope,
                                     ration_block_visitor *visit, void *context,
                                     ration_error *error);
ration_status table_purge(ration_store *store, uint64_t *released, ration_error *error);
ration_status table_measure(ration_store *store, ration_stats *stats, ration_error *error);
ration_status table_verify(ration_store *store, ration_error *error);
ration_status table_count_keys(ration_store *store, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error);
ration_status table_clear_scope(ration_store *store, const struct scope *scope, uint64_t *cleared,
                                ration_error *error);
ration_status table_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                           ration_error *error);

#define TABLE_METHODS                                                                              \
    .run = table_run, .take_key = table_take_key, .take_fast = table_take_fast,                    \
    .take_fast_batch = table_take_fast_batch, .write_order = table_write_order,                    \
    .read_orders = table_read_orders, .enter_namespace = table_enter_namespace,                    \
                                                                                                   \
    .list_blocks = table_list_blocks, .list_former_keys = table_list_former_keys,                  \
    .purge = table_purge, .measure = table_measure, .verify = table_verify,                        \
    .count_keys = table_count_keys, .clear_scope = table_clear_scope, .resize = table_resize

/* How long a caller waits for a lock whose holder is alive, unless the URL says otherwise. */
#define DEFAULT_TIMEOUT_US RATION_SECOND

#endif
