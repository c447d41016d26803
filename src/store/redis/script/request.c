#include "store/redis/script/request.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for what a script is given or answers, besides names, for each limit and for each call. */
#define ARGUMENT_ROOM 96
#define REPLY_ROOM 96
#define ERROR_ROOM 256

/* An eval is one allocation, and its arguments are written one after another at the end. */
struct writer {
    struct eval *eval;
    struct prefix prefix;
    char *start, *end; /* of the argument being written */
};

static void add_bytes(struct writer *writer, const char *bytes, size_t len)
{
    struct eval *eval = writer->eval;
    eval->argv[eval->argc] = bytes;
    eval->argv_len[eval->argc++] = len;
}

static void add_word(struct writer *writer, const char *word)
{
    add_bytes(writer, word, strlen(word));
}

static void end_argument(struct writer *writer)
{
    add_bytes(writer, writer->start, (size_t)(writer->end - writer->start));
    writer->start = writer->end;
}

static void add_decimal(struct writer *writer, int64_t number)
{
    writer->end += sprintf(writer->end, "%" PRId64, number);
    end_argument(writer);
}

static void add_counter_key(struct writer *writer, const struct limit *limit)
{
    writer->end += name_counter(writer->prefix, limit, writer->end);
    end_argument(writer);
}

static void add_side_key(struct writer *writer, const struct scope *scope,
                         const struct limit *limit)
{
    writer->end += name_side(writer->prefix, scope, limit, writer->end);
    end_argument(writer);
}

static bool writer_start(struct writer *writer, struct prefix prefix, const struct script *script,
                         const struct call *const *calls, size_t count, size_t key_count)
{
    size_t most_args = 3 + key_count + 4 * count;
    size_t text_size = (1 + count) * ARGUMENT_ROOM;
    size_t reply_size = ERROR_ROOM + count * REPLY_ROOM;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < calls[i]->count; j++)
            text_size +=
                ARGUMENT_ROOM + 2 * (prefix.len + calls[i]->limits[j].key_len + NAME_EXTRA);
        reply_size += calls[i]->count * REPLY_ROOM;
    }
    struct eval *eval = malloc(sizeof *eval + most_args * (sizeof(char *) + sizeof(size_t)) +
                               reply_size + text_size);
    if (eval == NULL)
        return false;
    *eval = (struct eval){.script = script, .divisible = count > 1};
    eval->argv = (const char **)(eval + 1);
    eval->argv_len = (size_t *)(eval->argv + most_args);
    eval->reply = (char *)(eval->argv_len + most_args);
    eval->reply_size = reply_size;

    char *text = eval->reply + reply_size;
    *writer = (struct writer){eval, prefix, text, text};
    add_word(writer, "EVALSHA");
    add_word(writer, script->sha1);
    add_decimal(writer, (int64_t)key_count);
    return true;
}

static bool is_counter(const struct call *call, const struct limit *limit)
{
    return limit->lane == 0 && call->scope->name == NULL && rule_kind(limit->rule) == KIND_WINDOW;
}

/* ---- For scripts/take_counters.lua ---- */

static bool is_simple(const struct call *call)
{
    return call->count == 1 && call->receipt == NULL && is_counter(call, call->limits);
}

static bool asks_the_same(const struct call *a, const struct call *b)
{
    return a->limits->cost == b->limits->cost && a->peek == b->peek &&
           a->limits->rule->limit == b->limits->rule->limit &&
           a->limits->rule->period_us == b->limits->rule->period_us &&
           a->limits->rule->algorithm == b->limits->rule->algorithm;
}

static struct eval *request_counters(struct prefix prefix, const struct call *const *calls,
                                     size_t count)
{
    struct writer writer;
    if (!writer_start(&writer, prefix, &take_counters_script, calls, count, count))
        return NULL;
    bool alike = true;
    for (size_t i = 0; i < count; i++) {
        add_counter_key(&writer, calls[i]->limits);
        alike &= asks_the_same(calls[i], calls[0]);
    }
    for (size_t i = 0; i < (alike ? 1 : count); i++) {
        const ration_rule *rule = calls[i]->limits->rule;
        add_decimal(&writer, calls[i]->limits->cost);
        add_decimal(&writer, rule->limit - calls[i]->limits->cost);
        add_decimal(&writer, ration_milliseconds(rule->period_us));
        add_word(&writer, calls[i]->peek                    ? "peek"
                          : rule->algorithm == RATION_RENEW ? "renew"
                                                            : "fixed");
    }
    return writer.eval;
}

/* ---- For scripts/calls.lua ---- */

static void put_word(struct writer *writer, uint64_t word)
{
    word = htole64(word);
    writer->end = mempcpy(writer->end, &word, sizeof word);
}

static void put_number(struct writer *writer, int64_t number)
{
    union {
        double number;
        uint64_t word;
    } lua = {.number = (double)number};
    put_word(writer, lua.word);
}

static bool has_side(const struct call *call, const struct limit *limit, bool with_side)
{
    return with_side || call->receipt != NULL || !is_counter(call, limit);
}

static void put_limit(struct writer *writer, const struct call *call, const struct limit *limit,
                      bool with_side)
{
    static const uint8_t letters[] = {[KIND_WINDOW] = 'w', [KIND_LOG] = 'l', [KIND_BUCKET] = 'b'};
    const ration_rule *rule = limit->rule;
    bool counter = is_counter(call, limit);
    put_word(writer, limit->lane << 8 | (counter ? 'c' : letters[rule_kind(rule)]));
    put_number(writer, has_side(call, limit, with_side));
    put_number(writer, rule->algorithm == RATION_RENEW);
    put_number(writer, rule->limit);
    put_number(writer, rule_capacity(rule));
    put_number(writer, counter ? ration_milliseconds(rule->period_us) * RATION_MILLISECOND
                               : rule->period_us);
}

static void add_call(struct writer *writer, const struct call *call, bool with_side)
{
    struct receipt receipt = call->receipt != NULL ? *call->receipt : (struct receipt){0};
    put_number(writer, call->peek);
    put_number(writer, call->limits->cost);
    put_number(writer, call->horizon_us);
    put_number(writer, receipt.issued_at_us);
    put_word(writer, receipt.nonce);
    for (size_t i = 0; i < call->count; i++)
        put_limit(writer, call, &call->limits[i], with_side);
    end_argument(writer);
}

static void add_keys(struct writer *writer, const struct call *call, bool with_side)
{
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++) {
        if (is_counter(call, limit))
            add_counter_key(writer, limit);
        if (has_side(call, limit, with_side))
            add_side_key(writer, call->scope, limit);
    }
}

static struct eval *request_calls(struct prefix prefix, const struct script *script,
                                  const struct call *const *calls, size_t count, bool with_side)
{
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < calls[i]->count; j++)
            key_count += (size_t)is_counter(calls[i], &calls[i]->limits[j]) +
                         (size_t)has_side(calls[i], &calls[i]->limits[j], with_side);
    struct writer writer;
    if (!writer_start(&writer, prefix, script, calls, count, key_count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        add_keys(&writer, calls[i], with_side);
    for (size_t i = 0; i < count; i++)
        add_call(&writer, calls[i], with_side);
    return writer.eval;
}

struct eval *request_takes(struct prefix prefix, const struct call *const *calls, size_t count,
                           bool with_side)
{
    bool simple = !with_side;
    for (size_t i = 0; i < count; i++)
        simple &= is_simple(calls[i]);
    return simple ? request_counters(prefix, calls, count)
                  : request_calls(prefix, &take_script, calls, count, with_side);
}

struct eval *request_give_back(struct prefix prefix, const struct call *call)
{
    /* Without a rule, every kind is tried. The script knows that by the limit of 0. */
    static const ration_rule kinds[] = {
        {.algorithm = RATION_FIXED}, {.algorithm = RATION_SLIDING}, {.algorithm = RATION_BUCKET}};
    struct limit limits[sizeof kinds / sizeof *kinds];
    struct call ruled = *call;
    if (call->limits->rule == NULL) {
        ruled.limits = limits;
        ruled.count = sizeof kinds / sizeof *kinds;
        for (size_t i = 0; i < ruled.count; i++)
            limits[i] = (struct limit){call->limits->key, call->limits->key_len, &kinds[i], 0,
                                       call->limits->cost};
    }
    return request_calls(prefix, &give_back_script, &(const struct call *){&ruled}, 1, false);
}

struct eval *request_clear(struct prefix prefix, const struct scope *scope,
                           const struct limit *limit)
{
    const struct call *call = &(struct call){.scope = scope, .limits = limit, .count = 1};
    bool plain = scope->name == NULL;
    struct writer writer;
    if (!writer_start(&writer, prefix, &clear_script, &call, 1, plain ? 2 : 1))
        return NULL;
    add_side_key(&writer, scope, limit);
    if (plain)
        add_counter_key(&writer, limit);
    return writer.eval;
}
