/* What the short ways share: which requests they can take, and what they answer.
 *
 * A shape is a call of take_shape() in which some of the take is constant, such as the kind of its
 * rule. The compiler makes straight code of each. */
#ifndef RATION_SHORTCUT_SHAPE_H
#define RATION_SHORTCUT_SHAPE_H

#include "api/orders.h"
#include "api/result.h"
#include "http/http.h"
#include "store/local/quick.h"

/* For a function that should have the processor's registers to itself. */
#define APART __attribute__((noinline))

/* Not a status that a caller sees: the take has to go a longer way. */
#define NOT_THIS_WAY RATION_BUSY

/* ---- Which requests -------------------------------------------------------------------------- */

HOT bool cost_fits(const ration_rule *rule, int64_t cost)
{
    return (uint64_t)cost - 1 < (uint64_t)rule_capacity(rule);
}

HOT bool is_plain_take(const void *key, size_t key_len, const ration_rule *rule, int64_t cost)
{
    return key_check(key, key_len, NULL) == RATION_OK && rule_is_basic(rule) &&
           basic_rule_check(rule, RATION_MAX_COUNT, NULL) == RATION_OK && cost_fits(rule, cost);
}

HOT bool is_simple(const ration_request *request, bool with_receipt)
{
    return (request->flags & ~RATION_AT_ONCE) == 0 &&
           (request->receipt != NULL) == with_receipt &&
           (unsigned)request->on_failure <= RATION_ON_FAILURE_LOCAL &&
           (uint64_t)request->wait_us <= RATION_MAX_DURATION;
}

HOT int64_t first_cost(const ration_request *request)
{
    return request->costs != NULL ? request->costs[0] : request->cost;
}

HOT bool is_plain_request(const ration_request *request)
{
    const ration_limit *limit = request->limits;
    return request->policy == NULL && request->limit_count == 1 && limit != NULL &&
           request->key == NULL && request->wait_us == 0 && is_simple(request, false) &&
           is_plain_take(limit->key, limit->key_len, &limit->rule, first_cost(request));
}

/* The request has a policy, with `count` rules. */
HOT bool is_policy_request(const ration_request *request, size_t count, bool with_receipt)
{
    const ration_policy *policy = request->policy;
    if (((uintptr_t)request->limits | request->limit_count | policy->shadow) != 0 ||
        !is_simple(request, with_receipt) ||
        key_check(request->key, request->key_len, NULL) != RATION_OK ||
        key_may_be_secret(policy, request->key, request->key_len))
        return false;
    bool fit = count > 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const ration_rule *rule = &policy->rules[i];
        fit &= request->costs != NULL ? cost_fits(rule, request->costs[i])
                                      : cost_fits(rule, request->cost) && !rule_has_unit(rule);
    }
    return fit;
}

HOT bool all_fit_a_slot(const ration_policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (!kind_of(&policy->rules[i])->fits_a_slot)
            return false;
    return true;
}

HOT struct quick_take policy_take(const ration_request *request, size_t count, enum kind kind)
{
    const ration_policy *policy = request->policy;
    return (struct quick_take){.rules = policy->rules,
                               .lanes = policy->lanes,
                               .count = count,
                               .kind = kind,
                               .costs = request->costs,
                               .cost = request->cost,
                               .waits = request->wait_us != 0,
                               .penalizes = policy->penalty.step_count != 0};
}

HOT struct key_hash policy_key_hash(const struct table *table, const ration_request *request)
{
    return table_hash(table, &request->policy->scope, request->key, request->key_len);
}

/* ---- Taking ---------------------------------------------------------------------------------- */

HOT void describe(struct quick_take take, const struct answer *answer, bool accepted,
                  ration_result *result, ration_result *each)
{
    result_of_limit(answer->verdicts, take.rules, quick_cost(take, 0), accepted, result);
    result_add_block(answer, result);
    if (each != NULL)
        each[0] = *result;
#pragma GCC unroll 2
    for (size_t i = 1; i < take.count; i++) {
        ration_result own;
        result_of_limit(&answer->verdicts[i], &take.rules[i], quick_cost(take, i), accepted, &own);
        result_add_block(answer, &own);
        own.binding = (uint8_t)i;
        if (result_binds_tighter(&own, result))
            *result = own;
        if (each != NULL)
            each[i] = own;
    }
}

/* RATION_OK, NOT_THIS_WAY, or RATION_FULL for a key that was turned away. */
HOT ration_status take_shape(struct place place, struct key_hash hash, int64_t now_us,
                             struct quick_take take, ration_result *result, ration_result *each)
{
    struct answer answer;
    enum outcome outcome = quick_take(place, hash, now_us, take, &answer);
    if (LIKELY(outcome == QUICK_ACCEPTED))
        describe(take, &answer, true, result, each);
    else if (outcome == QUICK_REFUSED)
        describe(take, &answer, false, result, each);
    else
        return outcome == QUICK_TURNED_AWAY ? RATION_FULL : NOT_THIS_WAY;
    return RATION_OK;
}

/* The same for a basic rule by itself, whose kind is not known yet. */
HOT ration_status take_basic(struct place place, struct key_hash hash, int64_t now_us,
                             struct quick_take take, ration_result *result, ration_result *each)
{
    if (take.rules->algorithm == RATION_BUCKET) {
        take.kind = KIND_BUCKET;
        return take_shape(place, hash, now_us, take, result, each);
    }
    if (take.rules->algorithm == RATION_SLIDING) {
        take.kind = KIND_LOG;
        return take_shape(place, hash, now_us, take, result, each);
    }
    take.kind = KIND_WINDOW;
    return take_shape(place, hash, now_us, take, result, each);
}

/* The commonest take has a first try of its own: its key has its slots, and the cycle clock tells
 * the time. Leaving out the code for anything else saves a tenth. */
HOT bool take_routinely(struct table *table, struct key_hash hash, struct quick_take take,
                        ration_result *result, ration_result *each)
{
    struct place place = table_prefetch(table, hash);
    int64_t now_us;
    take.only_known = true;
    return cycle_clock_at(&table->cycle_clock, cycles_now(), &now_us) &&
           take_shape(place, hash, now_us, take, result, each) == RATION_OK;
}

HOT struct table *routine_table(ration_store *store)
{
    struct table *table = quick_table(store);
    return table != NULL && cycle_clock_runs(&table->cycle_clock) ? table : NULL;
}

#endif
