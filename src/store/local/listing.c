/* Listing blocks and orders. Each shard's are copied, so that the caller's function runs with no
 * lock held. */
#include "store/local/job.h"
#include "store/local/methods.h"

#include <stdlib.h>

struct copy {
    struct copy *next;
    int64_t ends_in_us;
    size_t len; /* 0 for a block without its text */
    char text[];
};

struct listing {
    unsigned type;             /* KIND_BLOCK or SLOT_ORDER */
    const struct scope *scope; /* NULL for all */
    bool only_formers;
    ration_block_visitor *visit_block;
    order_visitor *visit_order;
    void *context;
    struct copy *first;
    uint64_t count; /* of orders, which is all that is wanted without a visitor */
};

/* `text` may be NULL. */
static ration_status add_copy(struct listing *listing, const struct locked_shard *locked,
                              const struct ring *text, int64_t ends_in_us)
{
    size_t len = text != NULL ? text->count : 0;
    struct copy *copy = malloc(sizeof *copy + len);
    if (copy == NULL)
        return fail_no_memory(error_of(locked));
    *copy = (struct copy){listing->first, ends_in_us, len};
    if (text != NULL)
        memcpy(copy->text, text->header + 1, len);
    listing->first = copy;
    return RATION_OK;
}

static ration_status copy_block(struct listing *listing, struct locked_shard *locked,
                                const struct slot *slot)
{
    struct state own = state_beside(&(struct state){locked, .id = slot_id(slot)});
    struct ring text;
    bool has_text = state_is_live(&own) && ring_open(locked, own.slot, 1, &text) == RATION_OK &&
                    text.head == 0 && memchr(text.header + 1, '\0', text.count) != NULL;
    int64_t left_us = block_slot_left_us(locked, slot);
    /* Without its text, a block does not tell its namespace. */
    uint64_t namespace_tag = has_text ? text.header->base : 0;
    if (left_us == 0 || (listing->scope == NULL && namespace_tag != locked->table->namespace_tag))
        return RATION_OK;
    return add_copy(listing, locked, has_text ? &text : NULL, left_us);
}

static ration_status copy_order(struct listing *listing, struct locked_shard *locked,
                                const struct slot *slot)
{
    listing->count++;
    if (listing->visit_order == NULL)
        return RATION_OK;
    struct ring text;
    TRY(ring_open(locked, slot, 1, &text));
    size_t name_len = *(const uint8_t *)(text.header + 1);
    if (text.count <= name_len || text.count - 1 - name_len > ORDER_MAX_VALUE)
        return report_damage(locked, "an order is not valid");
    return add_copy(listing, locked, &text, slot->expires_at_us - locked->now_us);
}

static ration_status copy_shard(struct locked_shard *locked, void *context)
{
    struct listing *listing = context;
    if (listing->only_formers && !may_have_formers(locked))
        return RATION_OK;
    for (const struct slot *slot = locked->slots; slot < slots_end(locked); slot++)
        if (slot_type(slot) == listing->type && slot_is_live(locked, slot) &&
            (listing->scope == NULL || slot_tag(slot) == scope_tag(locked->table, listing->scope)))
            TRY((listing->type == SLOT_ORDER ? copy_order : copy_block)(listing, locked, slot));
    return RATION_OK;
}

/* Returns whether more are wanted. */
static bool hand_over(const struct listing *listing, const struct copy *copy)
{
    if (listing->type == SLOT_ORDER) {
        size_t name_len = (uint8_t)copy->text[0];
        struct order order = {copy->text + 1, name_len, copy->text + 1 + name_len,
                              copy->len - 1 - name_len, copy->ends_in_us};
        listing->visit_order(listing->context, &order);
        return true;
    }
    ration_block_entry entry = {.policy = listing->scope != NULL ? listing->scope->name : NULL,
                                .ends_in_us = copy->ends_in_us};
    if (copy->len != 0) {
        size_t name_size = strlen(copy->text) + 1;
        entry.policy = name_size > 1 ? copy->text : NULL;
        entry.key = copy->text + name_size;
        entry.key_len = copy->len - name_size;
    }
    return listing->visit_block(listing->context, &entry);
}

/* Only the shards that have any are locked, so a stopped process elsewhere is not in the way. */
static ration_status list(struct table *table, struct listing *listing, ration_error *error)
{
    TRY(table_attach(table, error));
    int64_t now_us = table_now_us(table);
    ration_status status = RATION_OK;
    bool wanted = true;
    for (uint64_t position = 0; status == RATION_OK && wanted && position < POSITION_END;) {
        struct locked_shard locked;
        TRY(directory_find(table, position, &locked, error));
        const struct shard *shard = locked.shard;
        uint64_t end = __atomic_load_n(&shard->end, __ATOMIC_ACQUIRE);
        const int64_t *until_us =
            listing->type == SLOT_ORDER ? &shard->orders_until_us : &shard->blocked_until_us;
        if ((int64_t)word_load(until_us) > now_us)
            status = shard_visit(table, &position, copy_shard, listing, error);
        else
            position = larger(end, position);
        for (struct copy *copy; (copy = listing->first) != NULL; free(copy)) {
            listing->first = copy->next;
            wanted = wanted && hand_over(listing, copy);
        }
    }
    return status;
}

ration_status table_list_blocks(ration_store *store, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error)
{
    struct listing listing = {KIND_BLOCK, scope, .visit_block = visit, .context = context};
    return list((struct table *)store, &listing, error);
}

ration_status table_list_former_keys(ration_store *store, const struct scope *scope,
                                     ration_block_visitor *visit, void *context,
                                     ration_error *error)
{
    struct table *table = (struct table *)store;
    int64_t until_us = table->header->former_until_us;
    struct listing listing = {KIND_BLOCK, scope, .only_formers = true, visit, .context = context};
    return until_us != 0 && until_us > table_now_us(table) ? list(table, &listing, error)
                                                           : RATION_OK;
}

ration_status table_read_orders(ration_store *store, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error)
{
    struct table *table = (struct table *)store;
    struct listing listing = {SLOT_ORDER, &orders_scope, .visit_order = visit, context};
    uint64_t latest = table->header->orders_version;
    if (latest != *version)
        TRY(list(table, &listing, error));
    *version = latest;
    return RATION_OK;
}

ration_status table_count_orders(struct table *table, uint64_t *live, ration_error *error)
{
    struct listing listing = {.type = SLOT_ORDER};
    TRY(list(table, &listing, error));
    *live = listing.count;
    return RATION_OK;
}
