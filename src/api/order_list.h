/* A store's orders at one moment, sorted for looking up. It never changes once it is read.
 *
 * In the store an order's name is "block POLICY NETWORK" or "tier POLICY KEY", where POLICY is "*"
 * for a block under every policy. The value is the tier's name. */
#ifndef RATION_ORDER_LIST_H
#define RATION_ORDER_LIST_H

#include "base/network.h"
#include "store/store.h"

struct listed_order {
    char *policy; /* the start of its text */
    const char *key;
    size_t key_len;
    const char *tier;   /* NULL for a block */
    int64_t ends_at_us; /* by the handle's clock */
    bool is_network;
    struct network network;
    const struct listed_order *around; /* the narrowest network that has this one in it */
};

struct order_list {
    struct listed_order *orders; /* networks by address and then by width; keys after them */
    size_t count;
    size_t network_count;
    int64_t last_end_us;
};

static inline bool order_holds_under(const struct listed_order *order, const char *policy)
{
    return *order->policy == '*' || strcmp(order->policy, policy) == 0;
}

/* Leaves `*list` alone if `*version` is current. */
ration_status order_list_read(ration_store *store, uint64_t *version, struct order_list *list,
                              ration_error *error);
void order_list_free(struct order_list *list);

/* The narrowest network that has the address, or NULL. The others are `around` it. */
const struct listed_order *order_list_network(const struct order_list *list,
                                              const ration_address *address);
const struct listed_order *order_list_key(const struct order_list *list, const char *policy,
                                          const void *key, size_t key_len);

#endif
