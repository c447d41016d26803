/* Writes a task as the keys and the one argument that scripts/jobs.lua reads. */
#include "algorithm/calendar.h"
#include "store/redis/script/task.h"

#include <endian.h>
#include <stdlib.h>

/* Enough for each part of the argument. */
#define JOB_ROOM 3
#define CALL_ROOM (64 + sizeof(struct penalty))
#define LIMIT_ROOM 128

_Static_assert((CALL_ROOM + (size_t)RATION_MAX_LIMITS * LIMIT_ROOM) * RATION_MAX_REQUESTS <
                   UINT16_MAX,
               "a job refers to places in itself by 16 bits");

/* As scripts/jobs.lua, modules/job.lua and modules/former.lua have them. */
enum path { PATH_GENERAL, PATH_FAST, PATH_FAST_COUNTER };
enum manner { MANNER_PEEKS = 1, MANNER_PENALIZES = 2, MANNER_HAS_MOVED = 4, MANNER_ASKS = 8 };
enum lua_kind { LUA_WINDOW = 1, LUA_RENEW, LUA_CALENDAR, LUA_BUCKET, LUA_LOG, LUA_LEASE };
enum { COUNTER_KINDS = LUA_LEASE }; /* added to the kind of a window that is a counter */
enum { BARE_GIVEN = 65534, BARE_ASK };

static const char verb_letters[] = {
    [VERB_TAKE] = 't',    [VERB_GIVE_BACK] = 'g', [VERB_RELEASE] = 'r', [VERB_EXTEND] = 'e',
    [VERB_SETTLE] = 's',  [VERB_FINISH] = 'f',    [VERB_CLEAR] = 'c',   [VERB_BLOCK] = 'b',
    [VERB_UNBLOCK] = 'u', [VERB_INSPECT] = 'i'};

static const struct form {
    enum lua_kind kind;
    uint8_t tag; /* a state's id is its lane above this byte */
} forms[] = {
    [RATION_FIXED] = {LUA_WINDOW, 'f'},      [RATION_RENEW] = {LUA_RENEW, 'f'},
    [RATION_CALENDAR] = {LUA_CALENDAR, 'f'}, [RATION_BUCKET] = {LUA_BUCKET, 'b'},
    [RATION_SLIDING] = {LUA_LOG, 'l'},       [RATION_CONCURRENT] = {LUA_LEASE, 'h'},
};

/* The script knows a limit without a rule by its limit of 0. */
static const ration_rule no_rule = {.algorithm = RATION_FIXED};

struct writer {
    const struct prefix *prefix;
    const struct task *task;
    char *start, *end; /* of the argument */
};

/* Appends a little-endian integer of `size` bytes, and returns where it is. */
static char *put(struct writer *writer, size_t size, uint64_t number)
{
    number = htole64(number);
    writer->end += size;
    return memcpy(writer->end - size, &number, size);
}

static void put_double(struct writer *writer, int64_t number)
{
    union {
        double number;
        uint64_t word;
    } lua = {.number = (double)number};
    put(writer, 8, lua.word);
}

/* Writes into two earlier bytes where the argument has got to, as Lua counts. */
static void link_here(const struct writer *writer, char *link)
{
    put(&(struct writer){.end = link}, 2, (size_t)(writer->end - writer->start) + 1);
}

/* Formats 1 and 2 had no namespaces, and gave every rule of a policy its period. */
static bool may_have_former_lane(const struct prefix *prefix, const struct call *call, size_t index)
{
    const ration_rule *rule = call->limits[index].rule;
    return call->scope->name == NULL && *prefix->space == '\0' && !is_counter(call, index) &&
           (rule == NULL || rule_kind(rule) != KIND_LEASE);
}

bool may_have_former_count(const struct prefix *prefix, const struct call *call, size_t index)
{
    const ration_rule *rule = call->limits[index].rule;
    if (!may_have_former_lane(prefix, call, index))
        return false;
    /* Under a prefix, what has no rule reaches the bare name as a counter. */
    if (rule == NULL)
        return prefix->len == 0;
    for (size_t other = 0; other < call->count; other++)
        if (is_counter(call, other) && key_equal(key_at(call, other), key_at(call, index)))
            return false;
    return rule_kind(rule) == KIND_WINDOW && !rule_is_extended(rule);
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

static enum path path_of(const struct task *task)
{
    const struct job *job = &task->job;
    bool is_fast = job->verb == VERB_TAKE && !task->is_full;
    bool has_counter = false;
    for (const struct call *call = job->calls; is_fast && call < job->calls + job->count; call++) {
        struct home home = {call->scope, key_at(call, 0)};
        is_fast = call->count > 0 && call->receipt == NULL && !call->force && call->horizon_us == 0;
        for (size_t i = 0; i < call->count; i++) {
            is_fast &= call->limits[i].cost > 0 && rule_kind(call->limits[i].rule) != KIND_LEASE &&
                       key_equal(key_at(call, i), home.key);
            has_counter |= is_counter(call, i);
        }
        /* Each call writes its hash by itself. */
        for (const struct call *earlier = job->calls; earlier < call; earlier++)
            is_fast &= !home_equal((struct home){earlier->scope, key_at(earlier, 0)}, home);
    }
    if (!is_fast || !has_counter)
        return is_fast ? PATH_FAST : PATH_GENERAL;
    bool is_lone = job->count == 1 && job->calls->count == 1 && job->calls->penalty == NULL;
    return is_lone ? PATH_FAST_COUNTER : PATH_GENERAL;
}

/* NULL unless it has been read. */
static const struct second_name *second_name_of(const struct task *task, const struct call *call,
                                                size_t index)
{
    return task->second_names != NULL ? &task->second_names[call - task->job.calls][index] : NULL;
}

/* A counter's hash holds its key's block and its receipts. If it is known not to exist, leaving it
 * out lets the counter be reached while its slot moves. */
static uint16_t add_hash(const struct writer *writer, const struct call *call, size_t index)
{
    const struct second_name *known = second_name_of(writer->task, call, index);
    if (known != NULL && call->key == NULL && is_counter(call, index) && call->receipt == NULL &&
        known->count == 0)
        return 0;
    return name_add(writer->task->eval, writer->prefix,
                    (struct home){call->scope, key_at(call, index)});
}

static uint16_t add_bare_name(const struct writer *writer, const struct call *call, size_t index)
{
    const struct task *task = writer->task;
    if (!is_counter(call, index)) {
        if (!may_have_former_count(writer->prefix, call, index))
            return 0;
        if (task->second_names != NULL || task->asks_for_counts)
            return task->second_names != NULL ? BARE_GIVEN : BARE_ASK;
    }
    return name_add(task->eval, writer->prefix, (struct home){NULL, key_at(call, index)});
}

/* See modules/next_start.lua. */
static void put_starts(struct writer *writer, const ration_rule *rule)
{
    int64_t time_us = writer->task->unix_us - least(rule->period_us / 2, RATION_HOUR);
    put_double(writer, time_us);
    for (int i = 0; i < 3; i++) {
        time_us = calendar_next_start_us(rule, time_us);
        put_double(writer, time_us);
    }
}

static void put_limit(struct writer *writer, const struct call *call, size_t index, uint16_t hash,
                      uint16_t bare)
{
    const struct limit *limit = &call->limits[index];
    const ration_rule *rule = limit->rule != NULL ? limit->rule : &no_rule;
    struct form form = forms[rule->algorithm];
    bool counter = is_counter(call, index);
    put(writer, 8, counter ? 'c' : (rule != &no_rule ? limit->lane << 8 : 0) | form.tag);
    put(writer, 1, form.kind + (counter ? COUNTER_KINDS : 0U));
    put_double(writer, limit->cost);
    put_double(writer, rule->limit);
    put_double(writer, rule_capacity(rule));
    put_double(writer, counter ? ration_milliseconds(rule->period_us) * RATION_MILLISECOND
                               : rule->period_us);

    put(writer, 2, bare);
    char *end = put(writer, 2, 0);
    put(writer, 2, hash);
    put(writer, 1, rule_has_unit(rule));
    bool has_former = may_have_former_lane(writer->prefix, call, index);
    put(writer, 1, has_former ? 16 : 0);
    if (has_former) {
        put(writer, 8, former_lane(rule) << 8 | form.tag);
        put_double(writer, most_left_us(rule));
    }
    if (form.kind == LUA_CALENDAR)
        put_starts(writer, rule);
    if (bare == BARE_GIVEN) {
        put_double(writer, second_name_of(writer->task, call, index)->count);
        put_double(writer, second_name_of(writer->task, call, index)->closes_at_us);
    }
    link_here(writer, end);
}

static void put_call(struct writer *writer, const struct call *call)
{
    const struct task *task = writer->task;
    const struct penalty *penalty = task->as_peek ? NULL : call->penalty;
    struct receipt receipt = call->receipt != NULL ? *call->receipt : (struct receipt){0};
    bool asks = (task->asking_calls >> (call - task->job.calls) & 1) != 0;
    /* A proxy goes by the first name, which for a counter is the bare one. */
    uint16_t counter =
        call->key == NULL && is_counter(call, 0) ? add_bare_name(writer, call, 0) : 0;
    uint16_t hash = add_hash(writer, call, 0);
    put(writer, 1, call->count);
    put(writer, 1,
        (call->peek || task->as_peek ? MANNER_PEEKS : 0U) |
            (penalty != NULL ? MANNER_PENALIZES : 0U) | (asks ? MANNER_ASKS : 0U) |
            (call->former_key != NULL && !asks ? MANNER_HAS_MOVED : 0U));
    put(writer, 2, hash);
    char *limits = put(writer, 2, 0);
    put(writer, 1, call->force);
    put(writer, 1, call->sharing > 0);
    put_double(writer, call->horizon_us);
    put_double(writer, task->job.verb == VERB_BLOCK ? task->job.duration_us : call->patience_us);
    put_double(writer, receipt.issued_at_us);
    put(writer, 8, receipt.nonce);
    put(writer, 1, penalty != NULL ? 8 * (1 + penalty->step_count) : 0);
    for (size_t i = 0; penalty != NULL && i <= penalty->step_count; i++)
        put_double(writer, i == 0 ? penalty->memory_us : penalty->steps_us[i - 1]);
    link_here(writer, limits);
    for (size_t i = 0; i < call->count; i++) {
        bool has_calls_hash = i == 0 || (hash != 0 && key_equal(key_at(call, i), key_at(call, 0)));
        uint16_t bare = i == 0 && counter != 0 ? counter : add_bare_name(writer, call, i);
        put_limit(writer, call, i, has_calls_hash ? hash : add_hash(writer, call, i), bare);
    }
}

void request_write(const struct prefix *prefix, const struct task *task)
{
    const struct job *job = &task->job;
    size_t room = JOB_ROOM;
    for (size_t i = 0; i < job->count; i++)
        room += CALL_ROOM + job->calls[i].count * LIMIT_ROOM;
    char *start = malloc(room);
    task->eval->arguments.failed |= start == NULL;
    if (start == NULL)
        return;
    struct writer writer = {prefix, task, start, start};
    if (task->by_bare_name)
        name_add(task->eval, prefix, (struct home){NULL, key_at(job->calls, 0)});
    put(&writer, 1, path_of(task));
    put(&writer, 1, (uint8_t)verb_letters[job->verb]);
    put(&writer, 1, task->is_full);
    for (size_t i = 0; i < job->count; i++)
        put_call(&writer, &job->calls[i]);
    words_add(&task->eval->arguments, start, (size_t)(writer.end - start));
    free(start);
}
