/* The operator's orders. scripts/orders.lua keeps them, and says what it is sent and answers. */
#include "base/scan.h"
#include "os/random.h"
#include "store/redis/handle.h"

#define PARTS 1024
#define NO_VERSION 2 /* A version is 0 or odd. */

static ration_status ask(ration_store *base, struct eval *eval, ration_error *error)
{
    const struct redis_store *store = (struct redis_store *)base;
    name_add_orders(eval, &store->prefix);
    return redis_send(store, eval, redis_deadline_us(store), error);
}

ration_status redis_write_order(ration_store *base, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error)
{
    uint64_t drawn[2];
    TRY(random_draw(drawn, error));
    char text[3 * ORDER_MAX_NAME + 1];
    struct eval eval = {.script = &orders_script};
    eval_add_word(&eval, keep_longer ? "lengthen" : "write");
    eval_add_number(&eval, (int64_t)(drawn[0] >> 2 | 1));
    eval_add_number(&eval, (int64_t)(1 + digest_of(order->name, order->name_len).word[0] % PARTS));
    eval_escape(text, order->name, order->name_len);
    eval_add_word(&eval, text);
    eval_escape(text, order->value, order->value_len);
    eval_add_word(&eval, text);
    eval_add_number(&eval, order->ends_in_us);
    ration_status status = ask(base, &eval, error);
    if (status == RATION_OK && strcmp(eval.reply, "full") == 0)
        status = fail(error, RATION_INVALID,
                      "the store already holds %d network blocks and overrides; end some first",
                      MAX_ORDERS);
    else if (status == RATION_OK && !is_number_within(eval.reply, 0, CLOCK_END_US, ended_in_us))
        status = fail_nonsense(error, eval.reply);
    eval_end(&eval);
    return status;
}

struct reading {
    int64_t version; /* of the first piece: if the list changes meanwhile, it is read again later */
    int64_t part;    /* where the next piece starts, or 0 after the last */
    order_visitor *visit;
    void *context;
};

static bool visit_order(const struct reading *reading, char *text, int64_t now_us)
{
    int64_t ends_at_us;
    const char *end = strsep(&text, " ");
    char *name = strsep(&text, " ");
    if (text == NULL || !is_number_within(end, 0, now_us + CLOCK_END_US, &ends_at_us))
        return false;
    struct order order = {name, eval_unescape(name), text, eval_unescape(text),
                          ends_at_us - now_us};
    if (order.name_len > ORDER_MAX_NAME || order.value_len > ORDER_MAX_VALUE)
        return false;
    if (order.ends_in_us > 0)
        reading->visit(reading->context, &order);
    return true;
}

static bool read_piece(struct reading *reading, struct eval *eval)
{
    const char *head = eval_cut_record(eval);
    int64_t from = reading->part;
    int64_t version;
    int64_t now_us;
    reading->part = 0;
    if (!scan_number(&head, &version))
        return false;
    if (eval->unread == NULL)
        return version == reading->version;
    if (from == 1)
        reading->version = version;
    bool sound = scan_number(&head, &now_us) && now_us <= CLOCK_END_US &&
                 is_number_within(head, 0, PARTS, &reading->part) &&
                 (reading->part == 0 || reading->part > from);
    while (sound && eval->unread != NULL && *eval->unread != '\0')
        sound = visit_order(reading, eval_cut_record(eval), now_us);
    return sound;
}

ration_status redis_read_orders(ration_store *base, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error)
{
    struct reading reading = {(int64_t)*version, 1, visit, context};
    while (reading.part != 0) {
        struct eval eval = {.script = &orders_script, .is_query = true};
        eval_add_word(&eval, "read");
        eval_add_number(&eval, reading.part == 1 ? reading.version : NO_VERSION);
        eval_add_number(&eval, reading.part);
        ration_status status = ask(base, &eval, error);
        if (status == RATION_OK && !read_piece(&reading, &eval))
            status = fail_nonsense(error, eval.reply);
        eval_end(&eval);
        const char *refusal = status != RATION_OK ? strstr(error->message, "\"NOPERM ") : NULL;
        if (refusal != NULL && strstr(refusal, " to access ") != NULL)
            return fail(
                error, RATION_INVALID,
                "cannot list network blocks and tier overrides, since " ORDERS_ARE_FORBIDDEN);
        TRY(status);
    }
    *version = (uint64_t)reading.version;
    return RATION_OK;
}
