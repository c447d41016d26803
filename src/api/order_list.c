#include "api/order_list.h"

#include <stdlib.h>

struct reading {
    struct order_list list;
    size_t room;
    int64_t now_us;
    bool lacks_memory;
};

/* An order of a kind that this release does not know is left out. */
static void add(void *context, const struct order *order)
{
    struct reading *reading = context;
    struct order_list *list = &reading->list;
    const char *name = order->name;
    const char *end = name + order->name_len;
    const char *policy = memchr(name, ' ', order->name_len);
    const char *key = policy != NULL ? memchr(policy + 1, ' ', (size_t)(end - policy - 1)) : NULL;
    bool is_block = key != NULL && policy - name == 5 && memcmp(name, "block", 5) == 0;
    if (!is_block && (key == NULL || policy - name != 4 || memcmp(name, "tier", 4) != 0))
        return;
    if (list->count == reading->room) {
        void *orders = realloc(list->orders, (2 * reading->room + 16) * sizeof *list->orders);
        reading->lacks_memory |= orders == NULL;
        if (orders == NULL)
            return;
        list->orders = orders;
        reading->room = 2 * reading->room + 16;
    }
    size_t len = (size_t)(end - ++policy);
    char *text = calloc(1, len + order->value_len + 2);
    reading->lacks_memory |= text == NULL;
    if (text == NULL)
        return;
    memcpy(text, policy, len);
    memcpy(text + len + 1, order->value, order->value_len);
    text[key - policy] = '\0';
    struct listed_order *own = &list->orders[list->count++];
    *own = (struct listed_order){.policy = text,
                                 .key = text + (key + 1 - policy),
                                 .key_len = (size_t)(end - key - 1),
                                 .tier = is_block ? NULL : text + len + 1,
                                 .ends_at_us = reading->now_us + order->ends_in_us};
    own->is_network = network_read(own->key, own->key_len, &own->network);
    list->network_count += own->is_network;
    list->last_end_us = most(list->last_end_us, own->ends_at_us);
}

static int compare(const void *first, const void *second)
{
    const struct listed_order *a = first;
    const struct listed_order *b = second;
    if (a->is_network != b->is_network)
        return b->is_network - a->is_network;
    if (a->is_network) {
        int order = memcmp(&a->network.first, &b->network.first, sizeof a->network.first);
        return order != 0 ? order : a->network.prefix - b->network.prefix;
    }
    if (a->key_len != b->key_len)
        return a->key_len < b->key_len ? -1 : 1;
    int order = memcmp(a->key, b->key, a->key_len);
    return order != 0 ? order : strcmp(a->policy, b->policy);
}

static const struct listed_order *narrowest(const struct listed_order *order,
                                            const ration_address *address)
{
    while (order != NULL && !networks_contain((struct networks){&order->network, 1}, address))
        order = order->around;
    return order;
}

ration_status order_list_read(ration_store *store, uint64_t *version, struct order_list *list,
                              ration_error *error)
{
    struct reading reading = {.now_us = clock_now_us(&store->clock)};
    uint64_t found = *version;
    ration_status status = store->methods->read_orders(store, &found, add, &reading, error);
    if (status == RATION_OK && reading.lacks_memory)
        status = fail_no_memory(error);
    if (status != RATION_OK || found == *version) {
        order_list_free(&reading.list);
        return store_blame(store, status, error);
    }
    *version = found;
    *list = reading.list;
    if (list->count > 1)
        qsort(list->orders, list->count, sizeof *list->orders, compare);
    for (size_t i = 1; i < list->network_count; i++)
        list->orders[i].around = narrowest(&list->orders[i - 1], &list->orders[i].network.first);
    return RATION_OK;
}

void order_list_free(struct order_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->orders[i].policy);
    free(list->orders);
    *list = (struct order_list){0};
}

const struct listed_order *order_list_network(const struct order_list *list,
                                              const ration_address *address)
{
    size_t below = 0; /* how many networks start at the address or before it */
    for (size_t above = list->network_count; below < above;) {
        size_t middle = (below + above) / 2;
        if (memcmp(&list->orders[middle].network.first, address, sizeof *address) <= 0)
            below = middle + 1;
        else
            above = middle;
    }
    return below > 0 ? narrowest(&list->orders[below - 1], address) : NULL;
}

const struct listed_order *order_list_key(const struct order_list *list, const char *policy,
                                          const void *key, size_t key_len)
{
    struct listed_order wanted = {.policy = (char *)policy, .key = key, .key_len = key_len};
    size_t count = list->count - list->network_count;
    return count > 0
               ? bsearch(&wanted, list->orders + list->network_count, count, sizeof wanted, compare)
               : NULL;
}
