#include "store/redis/script/request.h"

#include "store/redis/script/kinds.h"
#include "store/redis/script/writer.h"

/* Enough for what a script is given besides names, and for what it answers. */
#define CALL_ROOM (64 + sizeof(struct penalty))
#define LIMIT_ROOM 128
#define REPLY_ROOM 80 /* for a call or a limit */

/* As scripts/take_short.lua has them. */
enum manner { MANNER_TAKE, MANNER_PEEK, MANNER_PENALIZES };

static struct bounds bounds_of(struct prefix prefix, const struct step *steps, size_t count)
{
    struct bounds bounds = {.arguments = 4 * count};
    for (const struct step *step = steps; step < steps + count; step++) {
        for (const struct call *call = step->calls; call < step->calls + step->count; call++) {
            bounds.keys += 1 + 2 * call->count;
            bounds.key_bytes += call->key_len;
            for (size_t i = 0; i < call->count; i++)
                bounds.key_bytes += 2 * call->limits[i].key_len;
            bounds.argument_bytes += CALL_ROOM + call->count * LIMIT_ROOM;
            bounds.reply_bytes += (1 + call->count) * REPLY_ROOM;
        }
    }
    bounds.key_bytes += bounds.keys * (prefix.len + NAME_EXTRA);
    return bounds;
}

static uint16_t add_name(struct writer *writer, struct prefix prefix, struct home home)
{
    return writer_end_key(writer, home.scope != NULL
                                      ? name_hash(prefix, home.scope, home.key, writer->key)
                                      : name_counter(prefix, home.key, writer->key));
}

static uint64_t id_of(const struct redis_kind *kind, const struct limit *limit)
{
    return limit->lane << 8 | kind->id_bits;
}

static bool is_plain(const struct step *step)
{
    const struct call *call = step->calls;
    return step->count == 1 && call->count > 0 && call->receipt == NULL && !call->force &&
           call->horizon_us == 0;
}

/* ---- For scripts/take_counters.lua ---- */

static bool suits_counters(const struct step *step)
{
    return is_plain(step) && step->calls->count == 1 &&
           is_counter(step->calls, step->calls->limits);
}

static bool asks_the_same(const struct call *a, const struct call *b)
{
    return a->limits->cost == b->limits->cost && a->peek == b->peek &&
           a->limits->rule->limit == b->limits->rule->limit &&
           a->limits->rule->period_us == b->limits->rule->period_us &&
           a->limits->rule->algorithm == b->limits->rule->algorithm;
}

static void add_counters(struct writer *writer, struct prefix prefix, const struct step *steps,
                         size_t count)
{
    bool alike = true;
    for (size_t i = 0; i < count; i++) {
        writer->shared_from = writer->key_count;
        add_name(writer, prefix, (struct home){NULL, key_of(steps[i].calls->limits)});
        alike &= asks_the_same(steps[i].calls, steps[0].calls);
    }
    for (size_t i = 0; i < (alike ? 1 : count); i++) {
        const struct limit *limit = steps[i].calls->limits;
        writer_add_decimal(writer, limit->cost);
        writer_add_decimal(writer, limit->rule->limit - limit->cost);
        writer_add_decimal(writer, ration_milliseconds(limit->rule->period_us));
        writer_add_word(writer, steps[i].calls->peek                     ? "peek"
                                : limit->rule->algorithm == RATION_RENEW ? "renew"
                                                                         : "fixed");
    }
}

/* ---- For scripts/take_short.lua ---- */

static bool suits_short(const struct step *step)
{
    const struct call *call = step->calls;
    bool suits = is_plain(step);
    for (size_t i = 0; suits && i < call->count; i++)
        suits = redis_kind_of(call, &call->limits[i])->short_module != NULL &&
                call->limits[i].cost > 0 &&
                key_equal(key_of(&call->limits[i]), key_of(call->limits));
    return suits;
}

static void add_short(struct writer *writer, struct prefix prefix, const struct call *call)
{
    writer->shared_from = writer->key_count;
    add_name(writer, prefix, (struct home){call->scope, key_of(call->limits)});
    writer_put_byte(writer, call->peek              ? MANNER_PEEK
                            : call->penalty != NULL ? MANNER_PENALIZES
                                                    : MANNER_TAKE);
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++) {
        const struct redis_kind *kind = redis_kind_of(call, limit);
        writer_put_text(writer, kind->short_module);
        writer_put_word(writer, id_of(kind, limit));
        writer_put_byte(writer, limit->rule->algorithm == RATION_RENEW);
        writer_put_number(writer, limit->cost);
        writer_put_number(writer, limit->rule->limit);
        writer_put_number(writer, rule_capacity(limit->rule));
        writer_put_number(writer, limit->rule->period_us);
    }
    writer_end_argument(writer);
}

/* ---- For modules/steps.lua ---- */

static void put_limit(struct writer *writer, struct prefix prefix, const struct call *call,
                      const struct limit *limit, bool thorough)
{
    const struct redis_kind *kind = redis_kind_of(call, limit);
    const ration_rule *rule = limit->rule;
    bool counter = is_counter(call, limit);
    /* A counter's hash holds its receipts. It is named second, so that it goes where the counter
     * is. */
    bool has_hash = !counter || call->receipt != NULL || thorough;
    writer_put_text(writer, kind->module);
    writer_put_word(writer, id_of(kind, limit));
    writer_put_short(writer,
                     counter ? add_name(writer, prefix, (struct home){NULL, key_of(limit)}) : 0);
    writer_put_short(
        writer, has_hash ? add_name(writer, prefix, (struct home){call->scope, key_of(limit)}) : 0);
    writer_put_byte(writer, rule->algorithm == RATION_RENEW);
    writer_put_byte(writer, rule->algorithm == RATION_CALENDAR);
    writer_put_number(writer, limit->cost);
    writer_put_number(writer, rule->limit);
    writer_put_number(writer, rule_capacity(rule));
    writer_put_number(writer, counter ? ration_milliseconds(rule->period_us) * RATION_MILLISECOND
                                      : rule->period_us);
    writer_put_number(writer, rule_has_unit(rule) ? SETTLE_TIME_US : 0);
    writer_put_number(writer, rule->calendar.utc_offset_min * RATION_MINUTE);
    writer_put_number(writer, rule->calendar.from_day);
}

static void put_penalty(struct writer *writer, const struct penalty *penalty)
{
    writer_put_byte(writer, penalty != NULL ? (1 + penalty->step_count) * sizeof(double) : 0);
    if (penalty == NULL)
        return;
    writer_put_number(writer, penalty->memory_us);
    for (size_t i = 0; i < penalty->step_count; i++)
        writer_put_number(writer, penalty->steps_us[i]);
}

static void put_call(struct writer *writer, struct prefix prefix, const struct call *call,
                     bool thorough)
{
    struct receipt receipt = call->receipt != NULL ? *call->receipt : (struct receipt){0};
    struct home home = {call->scope, {call->key, call->key_len}};
    writer_put_byte(writer, call->count);
    writer_put_byte(writer, call->peek);
    writer_put_byte(writer, call->force);
    writer_put_short(writer, call->key != NULL ? add_name(writer, prefix, home) : 0);
    writer_put_number(writer, call->horizon_us);
    writer_put_number(writer, call->patience_us);
    writer_put_number(writer, receipt.issued_at_us);
    writer_put_word(writer, receipt.nonce);
    put_penalty(writer, call->penalty);
    for (size_t i = 0; i < call->count; i++)
        put_limit(writer, prefix, call, &call->limits[i], thorough);
}

static void add_step(struct writer *writer, struct prefix prefix, const struct step *step,
                     size_t operation, bool may_pass_maxmemory, bool thorough)
{
    writer->shared_from = writer->key_count;
    writer_put_byte(writer, operation);
    writer_put_byte(writer, may_pass_maxmemory);
    for (size_t i = 0; i < step->count; i++)
        put_call(writer, prefix, &step->calls[i], thorough);
    writer_end_argument(writer);
}

struct eval *request_takes(struct prefix prefix, const struct step *steps, size_t count,
                           bool thorough)
{
    bool counters = !thorough;
    bool all_short = !thorough;
    for (size_t i = 0; i < count; i++) {
        counters = counters && suits_counters(&steps[i]);
        all_short = all_short && suits_short(&steps[i]);
    }
    struct writer writer;
    if (!writer_start(&writer,
                      counters    ? &take_counters_script
                      : all_short ? &take_short_script
                                  : &take_script,
                      bounds_of(prefix, steps, count)))
        return NULL;
    writer.eval->divisible = count > 1;
    if (counters)
        add_counters(&writer, prefix, steps, count);
    for (size_t i = 0; i < count && all_short; i++)
        add_short(&writer, prefix, steps[i].calls);
    /* Once one step had passed maxmemory, the new keys of those after it would pass too. */
    for (size_t i = 0; i < count && !counters && !all_short; i++)
        add_step(&writer, prefix, &steps[i], 0, thorough && count == 1, thorough);
    return writer_finish(&writer);
}

static struct eval *request_change(struct prefix prefix, const struct script *script,
                                   const struct call *call, size_t operation)
{
    struct step step = {call, 1};
    struct writer writer;
    if (!writer_start(&writer, script, bounds_of(prefix, &step, 1)))
        return NULL;
    add_step(&writer, prefix, &step, operation, true, false);
    return writer_finish(&writer);
}

struct eval *request_amend(struct prefix prefix, const struct call *call, enum amendment amendment)
{
    return request_change(prefix, &amend_script, call, amendment);
}

struct eval *request_block(struct prefix prefix, const struct call *call, int64_t duration_us)
{
    struct call timed = *call;
    timed.patience_us = duration_us;
    return request_change(prefix, &block_script, &timed, 0);
}

/* ---- For the scripts that are given little but keys ---- */

static struct eval *request_on(struct prefix prefix, const struct script *script, struct home first,
                               struct home second)
{
    struct bounds bounds = {
        .keys = 2, .key_bytes = first.key.len + second.key.len + 2 * (prefix.len + NAME_EXTRA)};
    struct writer writer;
    if (!writer_start(&writer, script, bounds))
        return NULL;
    add_name(&writer, prefix, first);
    add_name(&writer, prefix, second);
    return writer_finish(&writer);
}

struct eval *request_clear(struct prefix prefix, const struct scope *scope, struct key key,
                           bool with_counter)
{
    return request_on(prefix, &clear_script, (struct home){with_counter ? NULL : scope, key},
                      (struct home){scope, key});
}

struct eval *request_identity(struct prefix prefix, struct home home, struct home beside)
{
    return request_on(prefix, &identify_script, home, beside);
}

struct eval *request_probe(struct prefix prefix, uint64_t number)
{
    struct writer writer;
    if (!writer_start(&writer, &identify_script,
                      (struct bounds){.keys = 1, .key_bytes = prefix.len + NAME_EXTRA}))
        return NULL;
    writer_end_key(&writer, name_probe(prefix, number, writer.key));
    return writer_finish(&writer);
}

struct eval *request_page(struct prefix prefix, const struct page *page, bool with_key)
{
    struct bounds bounds = {.keys = 1,
                            .key_bytes = prefix.len + NAME_EXTRA,
                            .arguments = 4,
                            .argument_bytes = 2 * prefix.len + NAME_EXTRA + LIMIT_ROOM,
                            .reply_bytes = page->room};
    struct writer writer;
    if (!writer_start(&writer, &scan_script, bounds))
        return NULL;
    if (with_key)
        writer_end_key(&writer, name_probe(prefix, 0, writer.key));
    writer_add_word(&writer, page->cursor);
    writer.end += name_pattern(prefix, page->scope, writer.end);
    writer_end_argument(&writer);
    writer_add_word(&writer, page->wanted);
    writer_add_decimal(&writer, (int64_t)page->room);
    return writer_finish(&writer);
}
