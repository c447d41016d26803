/* The store methods that memory: and file: share, and what several of those use. */
#ifndef RATION_METHODS_H
#define RATION_METHODS_H

#include "store/local/table/table.h"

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

/* The two halves of table_run(). The first does a take whose keys have their slots and pass, and is
 * false, with nothing changed, for any other job. After one job's timeout the second does not wait
 * again. */
bool table_run_fast(struct table *table, const struct job *job);
void table_run_generally(struct table *table, const struct job *job, bool *timed_out);

/* Reclaims or grows, by one step, what the operation has lacked. No lock may be held. RATION_OK if
 * it should be run again, RATION_FULL if its failure stands, and RATION_BUSY if it cannot wait. */
ration_status more_room(struct table *table, struct operation *operation);

/* Its last resort: frees the chunks of expired slots, drops the text of penalties and moves chunks
 * together, until the one that was lacking can be had. Tells whether it can. */
bool log_space_reclaim(struct table *table, const struct lack *lack);

extern const struct scope orders_scope;

/* Those of every namespace. */
ration_status table_count_orders(struct table *table, uint64_t *live, ration_error *error);

#endif
