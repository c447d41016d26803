/* The routes of /v1 for operators. Each runs on a thread. */
#ifndef SERVER_HTTP_ADMIN_H
#define SERVER_HTTP_ADMIN_H

#include "exchange.h"

struct reply admin_blocks(struct exchange *exchange);
struct reply admin_tier(struct exchange *exchange);
struct reply admin_tiers(struct exchange *exchange);
struct reply admin_status(struct exchange *exchange);
struct reply admin_explain(struct exchange *exchange);
struct reply admin_stats(struct exchange *exchange);
struct reply admin_resize(struct exchange *exchange);

/* /v1/clear with "all": true, and /v1/block and /v1/unblock without a policy. */
struct reply admin_clear_policy(struct exchange *exchange);
struct reply admin_block_network(struct exchange *exchange);

void admin_log_block(const char *policy, const void *key, size_t key_len, int64_t ends_in_us);

#endif
