#include "store/redis/orders.h"

#include "base/scan.h"
#include "base/siphash.h"
#include "os/random.h"
#include "store/redis/placement.h"

#include <inttypes.h>
#include <stdio.h>

#define PARTS 1024
#define NUMBER_SIZE sizeof "-9223372036854775808"
#define DECIMAL(number) write_decimal((int64_t)(number), (char[NUMBER_SIZE]){0})

static const char *write_decimal(int64_t number, char text[NUMBER_SIZE])
{
    snprintf(text, NUMBER_SIZE, "%" PRId64, number);
    return text;
}

/* `*eval` is for eval_free() even after a failure. */
static ration_status ask(struct redis_store *store, const char *const *words, struct eval **eval,
                         ration_error *error)
{
    *eval = request_orders(store->prefix, words);
    if (*eval != NULL)
        (*eval)->slot = placement_slot(store, ORDERS_KEY);
    return redis_send(store, eval, 1, redis_deadline_us(store), error);
}

static ration_status read_written(const char *reply, int64_t *ended_in_us, ration_error *error)
{
    if (strcmp(reply, "full") == 0)
        return fail(error, RATION_INVALID,
                    "the store already holds %d network blocks and overrides; end some first",
                    MAX_ORDERS);
    return is_number_within(reply, 0, CLOCK_END_US, ended_in_us)
               ? RATION_OK
               : fail_nonsense(error, reply, strlen(reply));
}

ration_status redis_write_order(ration_store *base, const struct order *order, bool keep_longer,
                                int64_t *ended_in_us, ration_error *error)
{
    uint64_t drawn[2];
    TRY(random_draw(drawn, error));
    char name[3 * ORDER_MAX_NAME + 1];
    char value[3 * ORDER_MAX_VALUE + 1];
    eval_escape(name, order->name, order->name_len);
    eval_escape(value, order->value, order->value_len);
    const char *words[] = {keep_longer ? "lengthen" : "write",
                           DECIMAL(drawn[0] >> 2 | 1),
                           DECIMAL(1 + digest_of(order->name, order->name_len).word[0] % PARTS),
                           name,
                           value,
                           DECIMAL(order->ends_in_us),
                           NULL};
    struct eval *eval;
    ration_status status = ask((struct redis_store *)base, words, &eval, error);
    if (status == RATION_OK)
        status = read_written(eval->reply, ended_in_us, error);
    eval_free(eval);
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
    if (text == NULL || !is_number_within(end, 0, INT64_MAX, &ends_at_us))
        return false;
    struct order order = {name, eval_unescape(name), text, eval_unescape(text),
                          ends_at_us - now_us};
    if (order.name_len > ORDER_MAX_NAME || order.value_len > ORDER_MAX_VALUE ||
        order.ends_in_us > CLOCK_END_US)
        return false;
    if (order.ends_in_us > 0)
        reading->visit(reading->context, &order);
    return true;
}

static bool read_piece(struct reading *reading, char *reply)
{
    const char *head = strsep(&reply, ";");
    int64_t from = reading->part;
    int64_t version;
    int64_t now_us;
    reading->part = 0;
    if (!scan_number(&head, &version))
        return false;
    if (reply == NULL)
        return version == reading->version;
    if (from == 1)
        reading->version = version;
    bool sound = scan_number(&head, &now_us) && scan_number(&head, &reading->part) &&
                 (reading->part == 0 || (reading->part > from && reading->part <= PARTS));
    while (sound && reply != NULL && *reply != '\0')
        sound = visit_order(reading, strsep(&reply, ";"), now_us);
    return sound;
}

static bool is_key_forbidden(const ration_error *error)
{
    const char *refusal = error != NULL ? strstr(error->message, "\"NOPERM ") : NULL;
    return refusal != NULL && strstr(refusal, " to access ") != NULL;
}

ration_status redis_read_orders(ration_store *base, uint64_t *version, order_visitor *visit,
                                void *context, ration_error *error)
{
    struct reading reading = {(int64_t)*version, 1, visit, context};
    while (reading.part != 0) {
        const char *known = reading.part == 1 ? DECIMAL(reading.version) : "";
        struct eval *eval;
        ration_status status =
            ask((struct redis_store *)base,
                (const char *[]){"read", known, DECIMAL(reading.part), NULL}, &eval, error);
        if (status == RATION_OK && !read_piece(&reading, eval->reply))
            status = fail_nonsense(error, eval->reply, strlen(eval->reply));
        eval_free(eval);
        if (status != RATION_OK && is_key_forbidden(error))
            return fail(
                error, RATION_INVALID,
                "cannot list network blocks and tier overrides, since " ORDERS_ARE_FORBIDDEN);
        TRY(status);
    }
    *version = (uint64_t)reading.version;
    return RATION_OK;
}
