/* The usual take on the table: its shard is free, and no room has to be found first.
 *
 * It calls the same functions of the same kinds as take.c does, but by name, so that a take that
 * simply passes is straight code. Whatever else a take needs makes it leave the take as it
 * is, for take.c. */
#include "rule/rule.h"
#include "store/local/job.h"
#include "store/local/methods.h"
#include "store/results.h"

/* In a full table, nine searches in ten end within this many cache lines. */
#define SEARCH_LINES 4

/* A page's first fetch waits for its address to be translated. The processor does several
 * translations at once only if they are asked for together. */
#define TRANSLATED_TOGETHER 8

/* What the compiler is told of a take. */
struct shape {
    size_t count;   /* of its rules */
    enum kind kind; /* of a lone rule; or 0 for any that fit a slot */
    bool is_plain;
    bool costs_one;
};

HOT int64_t cost_of(const struct fast_take *take, struct shape shape, size_t index)
{
    return !shape.is_plain && UNLIKELY(take->costs != NULL) ? take->costs[index] : take->cost;
}

HOT bool cost_fits(const ration_rule *rule, int64_t cost)
{
    return (uint64_t)cost - 1 < (uint64_t)rule_capacity(rule);
}

/* Without a longest time, the first is the largest number that there is. */
HOT bool store_keeps(const ration_store *store, int64_t duration_us)
{
    return (uint64_t)store->longest_us - 1 >= (uint64_t)duration_us - 1;
}

HOT bool is_plain_counter(const ration_rule *rule)
{
    return rule->flags == RATION_COUNTER && (unsigned)rule->algorithm <= RATION_RENEW &&
           !rule_has_unit(rule) && calendar_bits(&rule->calendar) == 0;
}

/* The rest of the general path's checks, which are made while the slot is being fetched. */

HOT bool key_take_is_valid(const ration_store *store, const ration_rule *rule, int64_t cost)
{
    return (LIKELY(rule_is_basic(rule)) || is_plain_counter(rule)) &&
           LIKELY(basic_rule_check(rule, RATION_MAX_COUNT, NULL) == RATION_OK) &&
           LIKELY(cost_fits(rule, cost)) && LIKELY(store_keeps(store, rule->period_us));
}

HOT bool policy_take_is_valid(const ration_store *store, const struct fast_take *take,
                              struct shape shape)
{
    const ration_rule *rule = take->rules;
    /* Few stores have a longest time, and a policy has its penalty to check against it too. */
    if (UNLIKELY(store->longest_us != 0))
        return false;
    if (shape.costs_one)
        return !rule_has_unit(rule);
#pragma GCC unroll 2
    for (size_t i = 0; i < shape.count; i++, rule++)
        if (UNLIKELY(!cost_fits(rule, cost_of(take, shape, i)) ||
                     (rule_has_unit(rule) && take->costs == NULL) ||
                     (shape.kind == 0 && !kind_fits_a_slot(rule_kind(rule)))))
            return false;
    return true;
}

HOT struct state state_of(struct locked_shard *locked, struct key_hash hash,
                          const struct fast_take *take, struct shape shape, size_t index)
{
    const ration_rule *rule = &take->rules[index];
    uint64_t lane = !shape.is_plain              ? take->lanes[index]
                    : UNLIKELY(rule->flags != 0) ? COUNTER_LANE
                                                 : basic_lane(rule);
    if (shape.is_plain && lane >= EXTENDED_LANES)
        __builtin_unreachable();
    struct state_id id = id_of(hash, lane, shape.kind != 0 ? shape.kind : rule_kind(rule));
    return state_at(locked, id, rule);
}

/* Calls a method of a kind that fits a slot by name, so that the compiler can inline it. */
#define SLOT_KIND_CALL(kind, method, ...)                                                          \
    ((kind) == KIND_WINDOW ? window_kind.method(__VA_ARGS__) : bucket_kind.method(__VA_ARGS__))
#define SHAPE_CALL(shape, state, method, ...)                                                      \
    ((shape).kind != 0 ? kinds[(shape).kind]->method(state, __VA_ARGS__)                           \
                       : SLOT_KIND_CALL(rule_kind((state)->rule), method, state, __VA_ARGS__))

/* It can only fail for a lone log or lease. */
HOT bool charge(const struct fast_take *take, struct shape shape, struct state *states,
                size_t count, struct verdict *verdicts)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        struct charge own = {.cost = cost_of(take, shape, i), .at_us = states[i].locked->now_us};
        if (shape.kind == KIND_LEASE) {
            own.nonce = take->receipt->nonce;
            take->receipt->issued_at_us = own.at_us;
        }
        bool reserves = shape.kind == KIND_LOG || shape.kind == KIND_LEASE;
        if (UNLIKELY((reserves && kinds[shape.kind]->reserve(&states[i], own) != RATION_OK) ||
                     SHAPE_CALL(shape, &states[i], charge, own, &verdicts[i]) != RATION_OK))
            return false;
    }
    return true;
}

HOT void describe(const struct fast_take *take, struct shape shape, const struct answer *answer,
                  bool accepted, ration_result *each, ration_result *result)
{
    result_of_limit(answer->verdicts, take->rules, cost_of(take, shape, 0), accepted, result);
    if (!accepted)
        result_add_block(answer, result);
    if (each != NULL)
        each[0] = *result;
#pragma GCC unroll 2
    for (size_t i = 1; i < shape.count; i++) {
        ration_result own;
        result_of_limit(&answer->verdicts[i], &take->rules[i], cost_of(take, shape, i), accepted,
                        &own);
        if (!accepted)
            result_add_block(answer, &own);
        own.binding = (uint8_t)i;
        if (result_binds_tighter(&own, result))
            *result = own;
        if (each != NULL)
            each[i] = own;
    }
}

HOT bool needs_more(const struct locked_shard *locked, struct key_hash hash)
{
    return may_have_formers(locked) && key_has_formers(locked_copy(locked), hash.word[0]);
}

/* ---- A new key, a lease or a refusal -------------------------------------------------------- */

enum outcome { LEFT, REFUSED, ACCEPTED };

HOT enum outcome decide(struct locked_shard *locked, struct key_hash hash,
                        const struct fast_take *take, struct shape shape, struct answer *answer)
{
    if (needs_more(locked, hash))
        return LEFT;
    answer->penalized = false;
    answer->blocked_us = block_left_us(locked, hash);
    bool is_refused = answer->blocked_us != 0;
    struct state states[RATION_MAX_LIMITS];
    uint64_t missing = 0;
    for (size_t i = 0; i < shape.count; i++) {
        states[i] = state_of(locked, hash, take, shape, i);
        missing += states[i].slot == NULL;
        if (SHAPE_CALL(shape, &states[i], judge, cost_of(take, shape, i), true,
                       &answer->verdicts[i]) != RATION_OK)
            return LEFT;
        is_refused |= answer->verdicts[i].wait_us != 0;
    }
    if (is_refused) {
        bool stands =
            shape.is_plain || (!take->waits && (!take->penalizes || answer->blocked_us != 0));
        return stands && (shape.kind != KIND_LOG || !log_is_folded(states)) ? REFUSED : LEFT;
    }
    if ((missing != 0 && !slots_have_room(locked, missing)) ||
        !charge(take, shape, states, shape.count, answer->verdicts))
        return LEFT;
    if (missing != 0 && slots_may_have_expired(locked))
        (void)slots_tidy(locked);
    return ACCEPTED;
}

HOT bool decide_and_leave(struct locked_shard *locked, struct key_hash hash,
                          const struct fast_take *take, struct shape shape, ration_result *result)
{
    struct answer answer;
    struct shape of_log = {1, KIND_LOG, shape.is_plain, false};
    enum outcome outcome = shape.kind == 0 && rule_kind(take->rules) == KIND_LOG
                               ? decide(locked, hash, take, of_log, &answer)
                               : decide(locked, hash, take, shape, &answer);
    shard_leave(locked);
    if (outcome != LEFT)
        describe(take, shape, &answer, outcome == ACCEPTED, take->each, result);
    return outcome != LEFT;
}

/* Goes on with a take whose shard has been entered, and leaves that. It works out the rest again,
 * so that its callers need keep little. */
static __attribute__((noinline)) bool take_entered(struct table *table, struct shard *shard,
                                                   uint64_t first_word, uint64_t second_word,
                                                   const struct fast_take *take,
                                                   ration_result *result)
{
    struct key_hash hash = {{first_word, second_word},
                            take->scope != NULL ? scope_tag(table, take->scope)
                                                : table->namespace_tag};
    struct locked_shard locked = shard_near(table, position_of(first_word));
    if (locked.shard != shard) {
        lock_release(&shard->lock);
        return false;
    }
    locked.now_us = shard->now_us;
    struct shape shape = {take->scope != NULL ? take->count : 1, 0, take->scope == NULL, false};
    return decide_and_leave(&locked, hash, take, shape, result);
}

/* ---- A key that passes, and moves no slot ---------------------------------------------------- */

HOT bool is_easy_to_add(const struct locked_shard *locked)
{
    return slots_have_room(locked, 1) && !slots_may_have_expired(locked);
}

HOT bool take_usual_key(struct locked_shard *locked, struct key_hash hash,
                        const struct fast_take *take, struct shape shape, struct verdict *verdicts)
{
    if (may_have_formers(locked) || UNLIKELY(block_left_us(locked, hash) != 0))
        return false;
    struct state states[RATION_MAX_LIMITS];
#pragma GCC unroll 2
    for (size_t i = 0; i < shape.count; i++) {
        int64_t cost = cost_of(take, shape, i);
        states[i] = state_of(locked, hash, take, shape, i);
        if (shape.kind == KIND_LOG)
            return log_append(states, cost, verdicts);
        if (UNLIKELY((states[i].slot == NULL && !(shape.kind != 0 && is_easy_to_add(locked))) ||
                     SHAPE_CALL(shape, &states[i], judge, cost, false, &verdicts[i]) != RATION_OK ||
                     verdicts[i].wait_us != 0))
            return false;
    }
    return charge(take, shape, states, shape.count, verdicts);
}

/* `locked` is from table_prefetch(). What it cannot get within microseconds, it leaves. */
HOT bool take_at(struct locked_shard locked, struct key_hash hash, int64_t now_us,
                 const struct fast_take *take, struct shape shape, ration_result *result)
{
    if (UNLIKELY(!shard_try_enter(&locked, hash, now_us)))
        return false;
    if (shape.kind == KIND_LEASE)
        return decide_and_leave(&locked, hash, take, shape, result);
    struct answer answer;
    struct fast_take of_one = {.rules = take->rules, .lanes = take->lanes, .cost = 1};
    const struct fast_take *own = shape.costs_one ? &of_one : take;
    if (UNLIKELY(take->each != NULL || !take_usual_key(&locked, hash, own, shape, answer.verdicts)))
        return take_entered(locked.table, locked.shard, hash.word[0], hash.word[1], take, result);
    shard_leave(&locked);
    describe(own, shape, &answer, true, NULL, result);
    return true;
}

/* The same for a valid plain rule. A copy of a basic one need not be read again after each write to
 * the store, and lets the compiler leave out what it lacks. */
HOT bool take_key_at(struct locked_shard locked, struct key_hash hash, int64_t now_us,
                     const ration_rule *rule, enum kind kind, int64_t cost, ration_result *result)
{
    if (UNLIKELY(!shard_try_enter(&locked, hash, now_us)))
        return false;
    ration_rule basic = {.limit = rule->limit,
                         .period_us = rule->period_us,
                         .algorithm = kind == KIND_WINDOW ? rule->algorithm == RATION_RENEW
                                                          : rule->algorithm,
                         .burst = kind == KIND_BUCKET ? rule->burst : 0};
    struct fast_take take = {.rules = &basic, .cost = cost};
    struct shape shape = {1, kind, true, false};
    struct answer answer;
    if (UNLIKELY(rule->flags != 0 || !take_usual_key(&locked, hash, &take, shape, answer.verdicts)))
        return take_entered(locked.table, locked.shard, hash.word[0], hash.word[1],
                            &(struct fast_take){.rules = rule, .cost = cost}, result);
    shard_leave(&locked);
    describe(&take, shape, &answer, true, NULL, result);
    return true;
}

/* Each of these has the processor's registers to itself. In this order, reading the clock overlaps
 * the hash. */
#define TAKE_OF_KEY(name, kind, its_cost)                                                          \
    static __attribute__((noinline)) bool name(struct table *table, const void *key,               \
                                               size_t key_len, const ration_rule *rule,            \
                                               int64_t cost, ration_result *result)                \
    {                                                                                              \
        (void)cost;                                                                                \
        struct key_hash hash = table_hash_plain(table, key, key_len);                              \
        struct locked_shard locked = table_prefetch(table, hash);                                  \
        int64_t now_us = table_now_us(table);                                                      \
        return LIKELY(key_take_is_valid(&table->store, rule, its_cost)) &&                         \
               take_key_at(locked, hash, now_us, rule, kind, its_cost, result);                    \
    }
TAKE_OF_KEY(take_one_of_window, KIND_WINDOW, 1)
TAKE_OF_KEY(take_one_of_bucket, KIND_BUCKET, 1)
TAKE_OF_KEY(take_of_window, KIND_WINDOW, cost)
TAKE_OF_KEY(take_of_bucket, KIND_BUCKET, cost)
TAKE_OF_KEY(take_of_log, KIND_LOG, cost)

bool table_take_key(ration_store *store, const void *key, size_t key_len, const ration_rule *rule,
                    int64_t cost, ration_result *result)
{
    struct table *table = (struct table *)store;
    if (UNLIKELY(owner_number(&table->owner) == 0))
        return false;
    if (LIKELY(cost == 1 && rule->algorithm <= RATION_RENEW))
        return take_one_of_window(table, key, key_len, rule, cost, result);
    if (LIKELY(cost == 1 && rule->algorithm == RATION_BUCKET))
        return take_one_of_bucket(table, key, key_len, rule, cost, result);
    return (rule->algorithm == RATION_BUCKET ? take_of_bucket
            : rule->algorithm == RATION_SLIDING
                ? take_of_log
                : take_of_window)(table, key, key_len, rule, cost, result);
}

#define TAKE_OF_POLICY(name, count, kind, costs_one)                                               \
    static __attribute__((noinline)) bool name(struct table *table, const struct fast_take *take,  \
                                               ration_result *result)                              \
    {                                                                                              \
        struct shape shape = {count, kind, false, costs_one};                                      \
        struct key_hash hash = table_hash(table, take->scope, take->key, take->key_len);           \
        struct locked_shard locked = table_prefetch(table, hash);                                  \
        int64_t now_us = table_now_us(table);                                                      \
        return LIKELY(policy_take_is_valid(&table->store, take, shape)) &&                         \
               take_at(locked, hash, now_us, take, shape, result);                                 \
    }
TAKE_OF_POLICY(take_one, 1, KIND_WINDOW, true)
TAKE_OF_POLICY(take_window, 1, KIND_WINDOW, false)
TAKE_OF_POLICY(take_bucket, 1, KIND_BUCKET, false)
TAKE_OF_POLICY(take_log, 1, KIND_LOG, false)
TAKE_OF_POLICY(take_lease, 1, KIND_LEASE, false)
TAKE_OF_POLICY(take_pair, 2, 0, false)
TAKE_OF_POLICY(take_several, take->count, 0, false)

static __attribute__((noinline)) bool take_plain(ration_store *store, const struct fast_take *take,
                                                 ration_result *result)
{
    bool done = table_take_key(store, take->key, take->key_len, take->rules, take->cost, result);
    if (done && take->each != NULL)
        *take->each = *result;
    return done;
}

bool table_take_fast(ration_store *store, const struct fast_take *take, ration_result *result)
{
    struct table *table = (struct table *)store;
    if (UNLIKELY(take->scope == NULL))
        return take_plain(store, take, result);
    if (UNLIKELY(owner_number(&table->owner) == 0))
        return false;
    if (take->count != 1)
        return (take->count == 2 ? take_pair : take_several)(table, take, result);
    ration_algorithm algorithm = take->rules->algorithm;
    if (LIKELY(algorithm <= RATION_RENEW && take->cost == 1 && take->costs == NULL))
        return take_one(table, take, result);
    enum kind kind = rule_kind(take->rules);
    if (kind == KIND_LEASE)
        return take->receipt != NULL && take_lease(table, take, result);
    return (kind == KIND_BUCKET ? take_bucket
            : kind == KIND_LOG  ? take_log
                                : take_window)(table, take, result);
}

/* ---- Batches --------------------------------------------------------------------------------- */

/* Into the second cache, as the first would not hold a batch's. */
HOT void fetch(const struct slot *home, size_t lines)
{
#pragma GCC unroll 4
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch((const char *)home + line * CACHE_LINE, 0, 2);
}

/* All the slots are sent for first, so the waits for memory overlap. */
static __attribute__((noinline)) void hash_and_fetch(struct table *table,
                                                     const struct fast_take *takes, size_t count,
                                                     struct key_hash *hashes, enum kind *lone_kinds)
{
    const struct slot *homes[STORE_BATCH];
    for (size_t done = 0; done < count;) {
        const struct fast_take *take = &takes[done];
        bool is_lone = take->scope == NULL && take->each == NULL &&
                       key_take_is_valid(&table->store, take->rules, take->cost);
        lone_kinds[done] = is_lone ? rule_kind(take->rules) : 0;
        hashes[done] = take->scope == NULL
                           ? table_hash_plain(table, take->key, take->key_len)
                           : table_hash(table, take->scope, take->key, take->key_len);
        struct locked_shard locked = shard_near(table, position_of(hashes[done].word[0]));
        homes[done] = home_slot(&locked, hashes[done].word[0]);
        if (done >= TRANSLATED_TOGETHER)
            fetch(homes[done - TRANSLATED_TOGETHER], SEARCH_LINES);
        if (++done % TRANSLATED_TOGETHER != 0)
            continue;
#pragma GCC unroll 8
        for (size_t back = TRANSLATED_TOGETHER; back > 0; back--)
            fetch(homes[done - back], 1);
    }
    for (size_t i = count > TRANSLATED_TOGETHER ? count - TRANSLATED_TOGETHER : 0; i < count; i++)
        fetch(homes[i], SEARCH_LINES);
}

size_t table_take_fast_batch(ration_store *store, const struct fast_take *takes, size_t count,
                             ration_result *results)
{
    struct table *table = (struct table *)store;
    if (count == 0 || owner_number(&table->owner) == 0)
        return 0;
    struct key_hash hashes[STORE_BATCH];
    enum kind lone_kinds[STORE_BATCH]; /* of the valid plain rules; else 0 */
    hash_and_fetch(table, takes, count, hashes, lone_kinds);
    int64_t now_us = table_now_us(table);
    for (size_t i = 0; i < count; i++) {
        const struct fast_take *take = &takes[i];
        struct locked_shard locked = table_prefetch(table, hashes[i]);
        /* Any other is hashed a second time, but still finds its slots fetched. */
        bool done =
            lone_kinds[i] == KIND_WINDOW   ? take_key_at(locked, hashes[i], now_us, take->rules,
                                                         KIND_WINDOW, take->cost, &results[i])
            : lone_kinds[i] == KIND_BUCKET ? take_key_at(locked, hashes[i], now_us, take->rules,
                                                         KIND_BUCKET, take->cost, &results[i])
                                           : table_take_fast(store, take, &results[i]);
        if (UNLIKELY(!done))
            return i;
    }
    return count;
}

/* ---- Groups ---------------------------------------------------------------------------------- */

/* Up to this many calls, and limits in all. */
#define MOST_CALLS 8
#define MOST_STATES 16

struct fast_call {
    struct key_hash hash;
    struct locked_shard locked;
    bool has_the_lock; /* and not an earlier call, whose key lies in the same shard */
};

HOT bool is_simple(const struct call *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (UNLIKELY(!kind_fits_a_slot(rule_kind(call->limits[i].rule))))
            return false;
    return call->key != NULL && !call->force && (call->receipt == NULL || call->peek);
}

/* No lock is waited for beyond a spin, so they can be taken in any order. */
HOT bool enter(const struct fast_call *first, struct fast_call *own, int64_t now_us)
{
    for (const struct fast_call *earlier = first; earlier < own; earlier++) {
        if (UNLIKELY(earlier->locked.shard == own->locked.shard)) {
            own->locked = earlier->locked;
            return position_of(own->hash.word[0]) < own->locked.shard->end;
        }
    }
    own->has_the_lock = shard_try_enter(&own->locked, own->hash, now_us);
    return own->has_the_lock;
}

/* For the usual call, whose loops and choices the compiler can then leave out. */
static const struct shape one_window = {1, KIND_WINDOW, false, false};

HOT struct shape shape_of(const struct call *call)
{
    return (struct shape){call->count, 0, false, false};
}

/* Writes the call's states too. */
HOT bool passes(struct fast_call *own, const struct call *call, struct shape shape,
                struct answer *answer, struct state *states)
{
    struct locked_shard *locked = &own->locked;
    if (UNLIKELY(
            needs_more(locked, own->hash) || block_left_us(locked, own->hash) != 0 ||
            (call->former_key != NULL && locked->table->header->former_until_us > locked->now_us)))
        return false;
    for (size_t i = 0; i < shape.count; i++) {
        states[i] = state_find(locked, own->hash, &call->limits[i]);
        if (UNLIKELY((states[i].slot == NULL && !call->peek) ||
                     SHAPE_CALL(shape, &states[i], judge, call->limits[i].cost, call->peek,
                                &answer->verdicts[i]) != RATION_OK ||
                     answer->verdicts[i].wait_us != 0))
            return false;
    }
    return true;
}

HOT bool take_all(const struct job *job, bool are_windows, struct fast_call *all, int64_t now_us)
{
    const struct call *calls = job->calls;
    struct answer *answers = job->answers;
    size_t count = job->count;
    struct state states[MOST_STATES];
    struct state *state = states;
    for (size_t i = 0; i < count; i++) {
        struct shape shape = are_windows ? one_window : shape_of(&calls[i]);
        if (UNLIKELY(!enter(all, &all[i], now_us) ||
                     !passes(&all[i], &calls[i], shape, &answers[i], state)))
            return false;
        state += shape.count;
    }
    state = states;
    for (size_t i = 0; i < count; i++) {
        struct shape shape = are_windows ? one_window : shape_of(&calls[i]);
        for (size_t j = 0; !calls[i].peek && j < shape.count; j++) {
            struct charge own = {.cost = calls[i].limits[j].cost, .at_us = all[i].locked.now_us};
            (void)SHAPE_CALL(shape, &state[j], charge, own, &answers[i].verdicts[j]);
        }
        state += shape.count;
    }
    return true;
}

bool table_run_fast(struct table *table, const struct job *job)
{
    size_t count = job->count;
    if (UNLIKELY(job->verb != VERB_TAKE || count > MOST_CALLS || owner_number(&table->owner) == 0))
        return false;
    struct fast_call all[MOST_CALLS];
    struct key_hash plain[MOST_CALLS]; /* Policies that count by address share one key. */
    size_t state_count = 0;
    bool are_windows = true;
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &job->calls[i];
        state_count += call->count;
        are_windows =
            are_windows && call->count == 1 && call->limits->rule->algorithm <= RATION_RENEW;
        if (UNLIKELY(!is_simple(call) || state_count > MOST_STATES))
            return false;
        size_t same = 0;
        while (job->calls[same].key != call->key || job->calls[same].key_len != call->key_len)
            same++;
        plain[i] = same < i ? plain[same] : table_hash_plain(table, call->key, call->key_len);
        all[i].hash = hash_in_scope(table, plain[i], call->scope);
        all[i].locked = table_prefetch(table, all[i].hash);
        all[i].has_the_lock = false;
        __builtin_prefetch(&all[i].locked.shard->lock, 1);
        __builtin_prefetch(&all[i].locked.shard->end);
    }
    int64_t now_us = table_now_us(table);
    bool done = are_windows ? take_all(job, true, all, now_us) : take_all(job, false, all, now_us);
    for (size_t i = 0; i < count; i++)
        if (LIKELY(all[i].has_the_lock))
            shard_leave(&all[i].locked);
    return done;
}
