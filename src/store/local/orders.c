/* Writing orders on the table. Each is a slot under its name, whose ring has the name's length in a
 * byte, the name and the value. They may have any room that is left, and make a file grow past its
 * ceiling. */
#include "store/local/methods.h"
#include "store/local/space/ring.h"

const struct scope orders_scope = {.salt = {0x6f72646572730001, 0x2f72646572730002}};

/* The version rises first. Whoever sees that then waits for this shard, so not even a kill can
 * leave a change that no reader learns of. */
static ration_status write_locked(struct state *state, const struct order *order, bool may_add)
{
    const struct locked_shard *locked = state->locked;
    struct file_header *header = locked->table->header;
    bool is_new = !state_is_live(state);
    if (is_new && order->ends_in_us == 0)
        return RATION_OK;
    if (is_new && !may_add)
        return fail(error_of(locked), RATION_INVALID,
                    "the store has %d blocked networks and overridden tiers, which is the most",
                    MAX_ORDERS);
    int64_t ends_at_us = locked->now_us + order->ends_in_us;
    word_store(&locked->shard->orders_until_us,
               (uint64_t)most(locked->shard->orders_until_us, ends_at_us));
    header->orders_version++;
    if (order->ends_in_us == 0)
        return slot_remove(locked, state->slot);

    uint8_t text[1 + ORDER_MAX_NAME + ORDER_MAX_VALUE] = {(uint8_t)order->name_len};
    size_t len = 1 + order->name_len + order->value_len;
    memcpy(text + 1, order->name, order->name_len);
    if (order->value_len > 0)
        memcpy(text + 1 + order->name_len, order->value, order->value_len);
    TRY(state_make_room(state, ROOM_FOR_OPERATOR));
    header->orders_added += is_new;
    return ring_write(state, (struct ring_header){.position = len}, text, len, ends_at_us);
}

ration_status table_write_order(ration_store *store, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error)
{
    struct table *table = (struct table *)store;
    TRY(table_attach(table, error));
    uint64_t live = table->header->orders_added;
    if (live >= MAX_ORDERS && order->ends_in_us != 0) {
        TRY(table_count_orders(table, &live, error));
        table->header->orders_added = live;
    }
    struct key_hash hash = table_hash(table, &orders_scope, order->name, order->name_len);
    struct operation operation = {error, .past_ceiling = true};
    ration_status status;
    do {
        struct locked_shard locked;
        TRY(shard_enter(&locked, table, position_of(hash.word[0]), table_now_us(table),
                        &operation));
        struct state state = state_at(&locked, id_of(hash, 0, SLOT_ORDER), NULL);
        *ended_in_us = state_is_live(&state) ? state.slot->expires_at_us - locked.now_us : 0;
        bool stays = keep_longer && *ended_in_us > order->ends_in_us;
        status = stays ? RATION_OK : write_locked(&state, order, live < MAX_ORDERS);
        shard_leave(&locked);
    } while (status == RATION_FULL && more_room(table, &operation) == RATION_OK);
    return status;
}
