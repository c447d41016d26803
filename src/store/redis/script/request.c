#include "store/redis/script/request.h"

#include "algorithm/calendar.h"
#include "store/redis/script/writer.h"

/* Enough for what a script is given besides names, and for what it answers. */
#define CALL_ROOM (64 + sizeof(struct penalty))
#define LIMIT_ROOM 128
#define REPLY_ROOM 80 /* for a call or a limit */
#define QUERY_ROOM ((size_t)32 * 1024)

_Static_assert((CALL_ROOM + (size_t)RATION_MAX_LIMITS * LIMIT_ROOM) * RATION_MAX_REQUESTS <
                   UINT16_MAX,
               "a job refers to places in itself by 16 bits");

/* As scripts/jobs.lua, modules/job.lua and modules/former.lua have them. */
enum path { PATH_GENERAL, PATH_FAST, PATH_FAST_COUNTER };
enum manner { MANNER_PEEKS = 1, MANNER_PENALIZES = 2, MANNER_HAS_MOVED = 4, MANNER_ASKS = 8 };
enum lua_kind {
    LUA_WINDOW = 1,
    LUA_RENEW,
    LUA_CALENDAR,
    LUA_BUCKET,
    LUA_LOG,
    LUA_LEASE,
    LUA_COUNTER,
    LUA_RENEWED_COUNTER
};
enum { BARE_GIVEN = 65534, BARE_ASK };

static const char verb_letters[] = {
    [VERB_TAKE] = 't',    [VERB_GIVE_BACK] = 'g', [VERB_RELEASE] = 'r', [VERB_EXTEND] = 'e',
    [VERB_SETTLE] = 's',  [VERB_FINISH] = 'f',    [VERB_CLEAR] = 'c',   [VERB_BLOCK] = 'b',
    [VERB_UNBLOCK] = 'u', [VERB_INSPECT] = 'i'};

static const struct {
    enum lua_kind kind;
    uint8_t tag; /* a state's id is its lane above this byte */
} forms[] = {
    [RATION_FIXED] = {LUA_WINDOW, 'f'},      [RATION_RENEW] = {LUA_RENEW, 'f'},
    [RATION_CALENDAR] = {LUA_CALENDAR, 'f'}, [RATION_BUCKET] = {LUA_BUCKET, 'b'},
    [RATION_SLIDING] = {LUA_LOG, 'l'},       [RATION_CONCURRENT] = {LUA_LEASE, 'h'},
};

/* The script knows a limit without a rule by its limit of 0. */
static const ration_rule no_rule = {.algorithm = RATION_FIXED};

static struct bounds bounds_of(struct prefix prefix, const struct step *const *steps, size_t count)
{
    struct bounds bounds = {.arguments = count};
    for (size_t i = 0; i < count; i++) {
        for (const struct call *call = steps[i]->calls; call < steps[i]->calls + steps[i]->count;
             call++) {
            bounds.keys += 2 + 2 * call->count;
            bounds.key_bytes += 2 * key_of_call(call).len;
            for (size_t j = 0; j < call->count; j++)
                bounds.key_bytes += 2 * call->limits[j].key_len;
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

/* Formats 1 and 2 had no namespaces, and gave every rule of a policy its period. */
static bool may_have_former_lane(struct prefix prefix, const struct call *call,
                                 const struct limit *limit)
{
    return call->scope->name == NULL && *prefix.space == '\0' && !is_counter(call, limit) &&
           (limit->rule == NULL || rule_kind(limit->rule) != KIND_LEASE);
}

bool may_have_former_count(struct prefix prefix, const struct call *call, const struct limit *limit)
{
    if (!may_have_former_lane(prefix, call, limit))
        return false;
    /* Under a prefix, what has no rule reaches the bare name as a counter. */
    if (limit->rule == NULL)
        return prefix.len == 0;
    for (const struct limit *other = call->limits; other < call->limits + call->count; other++)
        if (is_counter(call, other) && key_equal(key_of(other), key_of(limit)))
            return false;
    return rule_kind(limit->rule) == KIND_WINDOW && !rule_is_extended(limit->rule);
}

/* The most time that a state without a period may have left, for this rule to take it over. A bare
 * count's period was rounded up to milliseconds, and a bucket's burst may outlast its period. */
static int64_t most_left_us(const ration_rule *rule)
{
    if (rule == &no_rule || rule_is_counter(rule))
        return CLOCK_END_US;
    int64_t refill_us =
        (int64_t)(product(rule_capacity(rule), rule->period_us) / (uint64_t)rule->limit);
    return ration_milliseconds(most(rule->period_us, refill_us + (rule->burst != 0))) *
           RATION_MILLISECOND;
}

/* ---- For scripts/jobs.lua ---- */

static bool suits_fast_path(const struct call *call)
{
    bool suits = call->count > 0 && call->receipt == NULL && !call->force && call->horizon_us == 0;
    for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++)
        suits &= limit->cost > 0 && rule_kind(limit->rule) != KIND_LEASE &&
                 key_equal(key_of(limit), key_of_call(call));
    return suits;
}

static enum path path_of(const struct step *step)
{
    if (step->verb != VERB_TAKE || step->is_full)
        return PATH_GENERAL;
    for (const struct call *call = step->calls; call < step->calls + step->count; call++) {
        if (!suits_fast_path(call))
            return PATH_GENERAL;
        for (size_t i = 0; i < call->count; i++)
            if (is_counter(call, &call->limits[i]))
                return step->count == 1 && call->count == 1 && call->penalty == NULL
                           ? PATH_FAST_COUNTER
                           : PATH_GENERAL;
        /* Each call writes its hash by itself. */
        for (const struct call *earlier = step->calls; earlier < call; earlier++)
            if (memcmp(earlier->scope->salt, call->scope->salt, sizeof call->scope->salt) == 0 &&
                key_equal(key_of_call(earlier), key_of_call(call)))
                return PATH_GENERAL;
    }
    return PATH_FAST;
}

static const struct second_name *second_name_of(const struct step *step, const struct call *call,
                                                const struct limit *limit)
{
    return &step->second_names[(call - step->calls) * RATION_MAX_LIMITS + (limit - call->limits)];
}

/* A counter's hash holds its key's block and its receipts. If it is known not to exist, leaving it
 * out lets the counter be reached while its slot moves. */
static uint16_t add_hash(struct writer *writer, struct prefix prefix, const struct step *step,
                         const struct call *call, const struct limit *limit)
{
    if (step->second_names != NULL && is_counter(call, limit) && call->receipt == NULL &&
        call->key == NULL && second_name_of(step, call, limit)->count == 0)
        return 0;
    return add_name(writer, prefix, (struct home){call->scope, key_of(limit)});
}

static uint16_t add_bare_name(struct writer *writer, struct prefix prefix, const struct step *step,
                              const struct call *call, const struct limit *limit)
{
    if (!is_counter(call, limit)) {
        if (!may_have_former_count(prefix, call, limit))
            return 0;
        if (step->second_names != NULL)
            return BARE_GIVEN;
        if (step->asks_for_counts)
            return BARE_ASK;
    }
    return add_name(writer, prefix, (struct home){NULL, key_of(limit)});
}

/* See modules/calendar.lua. */
static void put_starts(struct writer *writer, const ration_rule *rule, int64_t unix_us)
{
    int64_t time_us = unix_us - least(rule->period_us / 2, RATION_HOUR);
    writer_put_number(writer, time_us);
    for (int i = 0; i < 3; i++) {
        time_us = calendar_next_start_us(rule, time_us);
        writer_put_number(writer, time_us);
    }
}

static void put_limit(struct writer *writer, struct prefix prefix, const struct step *step,
                      const struct call *call, const struct limit *limit)
{
    const ration_rule *rule = limit->rule != NULL ? limit->rule : &no_rule;
    enum lua_kind kind = forms[rule->algorithm].kind;
    uint8_t tag = forms[rule->algorithm].tag;
    bool counter = is_counter(call, limit);
    writer_put_word(writer, counter ? 'c' : (rule != &no_rule ? limit->lane << 8 : 0) | tag);
    writer_put_byte(writer, !counter            ? kind
                            : kind == LUA_RENEW ? LUA_RENEWED_COUNTER
                                                : LUA_COUNTER);
    writer_put_number(writer, limit->cost);
    writer_put_number(writer, rule->limit);
    writer_put_number(writer, rule_capacity(rule));
    writer_put_number(writer, counter ? ration_milliseconds(rule->period_us) * RATION_MILLISECOND
                                      : rule->period_us);
    uint16_t bare = add_bare_name(writer, prefix, step, call, limit);
    writer_put_short(writer, bare);
    char *end = writer_put_link(writer);
    writer_put_short(writer, add_hash(writer, prefix, step, call, limit));
    writer_put_byte(writer, rule_has_unit(rule));
    bool has_former = may_have_former_lane(prefix, call, limit);
    writer_put_byte(writer, has_former ? sizeof(uint64_t) + sizeof(double) : 0);
    if (has_former) {
        writer_put_word(writer, former_lane(rule) << 8 | tag);
        writer_put_number(writer, most_left_us(rule));
    }
    if (kind == LUA_CALENDAR)
        put_starts(writer, rule, step->unix_us);
    if (bare == BARE_GIVEN) {
        writer_put_number(writer, second_name_of(step, call, limit)->count);
        writer_put_number(writer, second_name_of(step, call, limit)->closes_at_us);
    }
    writer_link(writer, end);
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

static void put_call(struct writer *writer, struct prefix prefix, const struct step *step,
                     const struct call *call)
{
    const struct penalty *penalty = step->as_peek ? NULL : call->penalty;
    struct receipt receipt = call->receipt != NULL ? *call->receipt : (struct receipt){0};
    bool asks = (step->asking_calls >> (call - step->calls) & 1) != 0;
    writer_put_byte(writer, call->count);
    writer_put_byte(writer, (call->peek || step->as_peek ? MANNER_PEEKS : 0U) |
                                (penalty != NULL ? MANNER_PENALIZES : 0U) |
                                (asks                       ? MANNER_ASKS
                                 : call->former_key != NULL ? MANNER_HAS_MOVED
                                                            : 0U));
    writer_put_short(writer,
                     call->key != NULL
                         ? add_name(writer, prefix, (struct home){call->scope, key_of_call(call)})
                         : add_hash(writer, prefix, step, call, call->limits));
    char *limits = writer_put_link(writer);
    writer_put_byte(writer, call->force);
    writer_put_byte(writer, call->sharing > 0);
    writer_put_number(writer, call->horizon_us);
    writer_put_number(writer, step->verb == VERB_BLOCK ? step->duration_us : call->patience_us);
    writer_put_number(writer, receipt.issued_at_us);
    writer_put_word(writer, receipt.nonce);
    put_penalty(writer, penalty);
    writer_link(writer, limits);
    for (size_t i = 0; i < call->count; i++)
        put_limit(writer, prefix, step, call, &call->limits[i]);
}

static void add_step(struct writer *writer, struct prefix prefix, const struct step *step)
{
    const struct call *first = step->calls;
    writer->shared_from = writer->key_count;
    if (step->by_bare_name || (first->key == NULL && is_counter(first, first->limits)))
        add_name(writer, prefix, (struct home){NULL, key_of_call(first)});
    writer_put_byte(writer, path_of(step));
    writer_put_byte(writer, (size_t)verb_letters[step->verb]);
    writer_put_byte(writer, step->is_full);
    for (size_t i = 0; i < step->count; i++)
        put_call(writer, prefix, step, &step->calls[i]);
    writer_end_argument(writer);
}

struct eval *request_steps(struct prefix prefix, const struct step *const *steps, size_t count)
{
    struct writer writer;
    if (!writer_start(&writer, &jobs_script, bounds_of(prefix, steps, count)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        add_step(&writer, prefix, steps[i]);
    return writer_finish(&writer);
}

/* ---- For the other scripts ---- */

struct eval *request_identity(struct prefix prefix, struct home home, struct home beside)
{
    struct bounds bounds = {
        .keys = 2, .key_bytes = home.key.len + beside.key.len + 2 * (prefix.len + NAME_EXTRA)};
    struct writer writer;
    if (!writer_start(&writer, &identify_script, bounds))
        return NULL;
    add_name(&writer, prefix, home);
    add_name(&writer, prefix, beside);
    return writer_finish(&writer);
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

/* Starts an eval for one key, which is yet to be added, with these arguments. */
static bool start_with_words(struct writer *writer, const struct script *script, size_t name_len,
                             const char *const *words, bool is_query)
{
    struct bounds bounds = {
        .keys = 1, .key_bytes = name_len + NAME_EXTRA, .reply_bytes = is_query ? QUERY_ROOM : 0};
    for (; words[bounds.arguments] != NULL; bounds.arguments++)
        bounds.argument_bytes += strlen(words[bounds.arguments]);
    if (!writer_start(writer, script, bounds))
        return false;
    writer->eval->is_query = is_query;
    for (size_t i = 0; i < bounds.arguments; i++)
        writer_add_word(writer, words[i]);
    return true;
}

struct eval *request_move(struct prefix prefix, struct home home, const char *command,
                          const char *text)
{
    struct writer writer;
    if (!start_with_words(&writer, &move_script, prefix.len + home.key.len,
                          (const char *[]){command, text, NULL}, strcmp(command, "export") == 0))
        return NULL;
    add_name(&writer, prefix, home);
    return writer_finish(&writer);
}

struct eval *request_orders(struct prefix prefix, const char *const *words)
{
    struct writer writer;
    if (!start_with_words(&writer, &orders_script, prefix.len, words,
                          strcmp(words[0], "read") == 0))
        return NULL;
    writer_end_key(&writer, name_orders(prefix, writer.key));
    return writer_finish(&writer);
}

struct eval *request_scan(struct prefix prefix, const struct scope *scope, const char *cursor,
                          bool in_script)
{
    struct bounds bounds = {.keys = 1,
                            .key_bytes = prefix.len + NAME_EXTRA,
                            .arguments = 6,
                            .argument_bytes = 2 * prefix.len + NAME_EXTRA + LIMIT_ROOM,
                            .reply_bytes = QUERY_ROOM};
    struct writer writer;
    if (!writer_start(&writer, in_script ? &scan_script : NULL, bounds))
        return NULL;
    writer.eval->is_query = true;
    if (in_script)
        writer_end_key(&writer, name_probe(prefix, 0, writer.key));
    else
        writer_add_word(&writer, "SCAN");
    writer_add_word(&writer, cursor);
    writer_add_word(&writer, "MATCH");
    writer.end += name_pattern(prefix, scope, writer.end);
    writer_end_argument(&writer);
    writer_add_word(&writer, "COUNT");
    writer_add_word(&writer, "256");
    return writer_finish(&writer);
}
