/* Orders on the table. Each is a slot under its name, whose ring has the name's length in a byte,
 * the name and the value. They may have any room that is left, and make a file grow past its
 * ceiling. */
#include "store/local/methods.h"
#include "store/local/more_room.h"
#include "store/local/space/ring.h"
#include "store/local/space/room.h"
#include "store/local/table/shard.h"

#include <stdlib.h>

static const struct scope orders_scope = {.salt = {0x6f72646572730001, 0x2f72646572730002}};

/* A copy of a shard's orders, so that the caller's function can run with no lock held. */
struct copied {
    struct copied *next;
    struct order order;
    char text[];
};

struct reading {
    uint64_t live; /* in any namespace */
    bool copies;
    struct copied *first;
};

static ration_status read_shard(struct locked_shard *locked, void *context, ration_error *error)
{
    struct reading *reading = context;
    for (const struct slot *slot = locked->slots; slot < locked->slots + locked->slot_count;
         slot++) {
        if (slot_type(slot) != SLOT_ORDER || !slot_is_live(locked, slot))
            continue;
        reading->live++;
        if (!reading->copies || slot_tag(slot) != scope_tag(locked->table, &orders_scope))
            continue;
        struct ring ring;
        TRY(ring_open(locked, slot, 1, &ring, error));
        size_t name_len = ring.entries[0];
        if (ring.count <= name_len || ring.count - 1 - name_len > ORDER_MAX_VALUE)
            return fail_damaged(error, "an order is not valid");
        struct copied *copy = malloc(sizeof *copy + ring.count);
        if (copy == NULL)
            return fail_no_memory(error);
        memcpy(copy->text, ring.entries + 1, ring.count - 1);
        copy->order =
            (struct order){copy->text, name_len, copy->text + name_len, ring.count - 1 - name_len,
                           slot->expires_at_us - locked->now_us};
        copy->next = reading->first;
        reading->first = copy;
    }
    return RATION_OK;
}

/* Only the shards that have orders are locked, so a stopped process elsewhere is not in the way. */
static ration_status read_all(struct table *table, order_visitor *visit, void *context,
                              uint64_t *live, ration_error *error)
{
    TRY(table_attach(table, error));
    struct reading reading = {.copies = visit != NULL};
    int64_t now_us = table_now_us(table);
    ration_status status = RATION_OK;
    for (uint64_t position = 0; status == RATION_OK && position < POSITION_END;) {
        struct locked_shard locked;
        TRY(directory_find(table, position, &locked, error));
        uint64_t end = __atomic_load_n(&locked.shard->end, __ATOMIC_ACQUIRE);
        if ((int64_t)word_load(&locked.shard->orders_until_us) > now_us)
            status = shard_visit(table, &position, read_shard, &reading, error);
        else
            position = end > position ? end : position;
        for (struct copied *copy; (copy = reading.first) != NULL; free(copy)) {
            reading.first = copy->next;
            if (visit != NULL)
                visit(context, &copy->order);
        }
    }
    *live = reading.live;
    return status;
}

ration_status table_read_orders(ration_store *store, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error)
{
    struct table *table = (struct table *)store;
    uint64_t latest = table->header->orders_version;
    if (latest != *version)
        TRY(read_all(table, visit, context, &(uint64_t){0}, error));
    *version = latest;
    return RATION_OK;
}

struct writing {
    const struct order *order;
    struct key_hash hash;
    bool keep_longer, may_add;
    int64_t *ended_in_us;
};

/* The version rises first. Whoever sees that then waits for this shard, so not even a kill can
 * leave a change that no reader learns of. */
static ration_status write_locked(struct locked_shard *locked, const struct writing *writing,
                                  ration_error *error)
{
    const struct order *order = writing->order;
    struct file_header *header = locked->table->header;
    struct state_id id = id_of(writing->hash, 0, SLOT_ORDER);
    struct slot *slot = slot_find_live(locked, id);
    int64_t left_us = *writing->ended_in_us =
        slot != NULL ? slot->expires_at_us - locked->now_us : 0;
    if ((order->ends_in_us == 0 && slot == NULL) ||
        (writing->keep_longer && left_us > order->ends_in_us))
        return RATION_OK;
    if (slot == NULL && !writing->may_add)
        return fail(error, RATION_INVALID,
                    "the store has %d blocked networks and overridden tiers, which is the most",
                    MAX_ORDERS);
    int64_t ends_at_us = locked->now_us + order->ends_in_us;
    word_store(&locked->shard->orders_until_us,
               (uint64_t)most(locked->shard->orders_until_us, ends_at_us));
    header->orders_version++;
    if (order->ends_in_us == 0)
        return slot_remove(locked, slot, error);

    uint8_t text[1 + ORDER_MAX_NAME + ORDER_MAX_VALUE] = {(uint8_t)order->name_len};
    size_t len = 1 + order->name_len + order->value_len;
    memcpy(text + 1, order->name, order->name_len);
    if (order->value_len > 0)
        memcpy(text + 1 + order->name_len, order->value, order->value_len);
    TRY(slots_make_room(locked, writing->hash, slot_find(locked, id) == NULL, error));
    header->orders_added += left_us == 0;
    return ring_write(locked, id, (struct ring_header){.position = len}, text, len, ends_at_us,
                      error);
}

ration_status table_write_order(ration_store *store, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error)
{
    struct table *table = (struct table *)store;
    TRY(table_attach(table, error));
    uint64_t live = table->header->orders_added;
    if (live >= MAX_ORDERS && order->ends_in_us != 0) {
        TRY(read_all(table, NULL, NULL, &live, error));
        table->header->orders_added = live;
    }
    struct writing writing = {order, table_hash(table, &orders_scope, order->name, order->name_len),
                              keep_longer, live < MAX_ORDERS, ended_in_us};
    struct room_request request = {.room = ROOM_FOR_OPERATOR, .past_ceiling = true};
    ration_status status;
    do {
        struct locked_shard locked;
        TRY(shard_enter(&locked, table, position_of(writing.hash.word[0]), table_now_us(table),
                        &request, error));
        status = write_locked(&locked, &writing, error);
        shard_leave(&locked);
    } while (status == RATION_FULL && more_room(table, &request) == ROOM_TRY_AGAIN);
    return status;
}
