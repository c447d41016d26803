#include "api/costs.h"

#include <ctype.h>

static bool corrects_a_take(const struct group *group)
{
    return group->operation == RATION_SETTLE || group->operation == RATION_CHARGE;
}

static bool counts(const struct group *group, const ration_rule *rule, const char *unit)
{
    return rule == NULL ? *unit == '\0'
                        : strcmp(rule->unit, unit) == 0 &&
                              !(corrects_a_take(group) && rule_kind(rule) == KIND_LEASE);
}

/* A policy's callers name the same costs whatever the tier, so every tier's rules count. */
static bool is_counted(const struct group *group, const char *unit, size_t only)
{
    for_each_member (member, group) {
        if (only != 0 && member != &group->members[only - 1])
            continue;
        for (size_t i = 0; i < member->call.count; i++)
            if (counts(group, member->limits[i].rule, unit))
                return true;
        const ration_policy *base = member->view.policy != NULL ? member->view.policy->base : NULL;
        for (size_t t = 0; base != NULL && t <= base->tier_count; t++) {
            const ration_policy *tier = t < base->tier_count ? base->tiers[t] : base;
            for (size_t i = 0; i < tier->rule_count; i++)
                if (counts(group, &tier->rules[i], unit))
                    return true;
        }
    }
    return false;
}

static const struct named_cost *find(const struct group *group, const char *unit, size_t member)
{
    for (size_t i = 0; i < group->cost_count; i++)
        if (group->costs[i].member == member && strcmp(group->costs[i].unit, unit) == 0)
            return &group->costs[i];
    return NULL;
}

static ration_status keep_one(struct group *group, const ration_cost *given, size_t member,
                              ration_error *error)
{
    const char *unit = given->unit != NULL ? given->unit : "";
    struct named_cost own = {.cost = given->cost, .member = member};
    size_t len = strlen(unit);
    for (size_t i = 0; i < len && i + 1 < sizeof own.unit; i++)
        own.unit[i] = (char)tolower((unsigned char)unit[i]);
    if (own.member > group->count)
        return fail(error, RATION_INVALID, "a cost is for a request that the group does not have");
    if (find(group, own.unit, own.member) != NULL)
        return fail(error, RATION_INVALID, "the cost%s%s is given twice; keep one",
                    len > 0 ? " in " : "", SHOWN(unit));
    if (len > 0 && given->cost < 0)
        return fail(error, RATION_INVALID, "the cost in %s cannot be negative", SHOWN(unit));
    if (len == 0)
        TRY(count_check("cost", given->cost, !corrects_a_take(group), RATION_MAX_QUOTA, error));
    /* Which policies an HTTP request meets is not for the one who names its costs to know. */
    bool is_wanted = group->is_http || group->count == 0 ||
                     is_counted(group, own.unit, own.member) ||
                     (len == 0 && given->cost == 1 && !corrects_a_take(group));
    if (len == 0 && !is_wanted)
        return fail(error, RATION_INVALID,
                    "no rule counts requests%s; give the cost with its unit, as in tokens=1200, or "
                    "leave it out",
                    group->view.lease_us != 0 ? ", and a lease is not settled" : "");
    if (len >= sizeof own.unit || !is_wanted)
        return fail(error, RATION_INVALID,
                    "no rule counts the unit \"%s\"; a rule names its unit before the slash, as in "
                    "90000 tokens/min",
                    SHOWN(unit));
    group->costs[group->cost_count++] = own;
    return RATION_OK;
}

ration_status costs_keep(struct group *group, const ration_cost *costs, const size_t *members,
                         size_t count, ration_error *error)
{
    group->cost_count = 0;
    if (count > MAX_NAMED_COSTS || (costs == NULL && count > 0))
        return fail(error, RATION_INVALID, "the costs are NULL, or more than %d", MAX_NAMED_COSTS);
    if (count == 0 && corrects_a_take(group))
        return fail(error, RATION_INVALID, "the real cost is missing; give it, or one for a unit");
    for (size_t i = 0; i < count; i++)
        TRY(keep_one(group, &costs[i], members != NULL ? members[i] : 0, error));
    return RATION_OK;
}

ration_status cost_is_missing(const char *unit, ration_error *error)
{
    return fail(
        error, RATION_INVALID,
        "the cost in %s is missing; give one for each unit, or drop the word to count requests",
        unit);
}

/* At a cost of 0, a peek would accept a key that has nothing left. */
ration_status costs_spread(struct group *group, ration_error *error)
{
    for_each_member (member, group) {
        for (struct limit *limit = member->limits; limit < member->limits + member->call.count;
             limit++) {
            const char *unit = limit->rule != NULL ? limit->rule->unit : "";
            const struct named_cost *named =
                find(group, unit, (size_t)(member - group->members) + 1);
            named = named != NULL ? named : find(group, unit, 0);
            if (named != NULL)
                limit->cost = named->cost;
            else if (corrects_a_take(group))
                limit->cost = RATION_UNCHANGED;
            else if (*unit == '\0' || group->operation == RATION_PEEK)
                limit->cost = 1;
            else
                return cost_is_missing(unit, error);
        }
    }
    return RATION_OK;
}

ration_status costs_check(const struct group *group, ration_error *error)
{
    bool must_fit = group->operation <= RATION_PEEK;
    for_each_member (member, group) {
        for (size_t i = 0; i < member->call.count; i++) {
            const ration_rule *rule = member->limits[i].rule;
            int64_t cost = member->limits[i].cost;
            if (cost == 1 && rule != NULL)
                continue;
            bool has_unit = rule != NULL && rule_has_unit(rule);
            TRY(count_check("cost", cost, corrects_a_take(group) ? RATION_UNCHANGED : !has_unit,
                            rule != NULL ? rule_max_count(rule) : RATION_MAX_COUNT, error));
            if (must_fit && rule == NULL)
                return fail(error, RATION_INVALID, "the request has neither limits nor a policy");
            if (must_fit && !member->call.force)
                TRY(fit_check(rule, cost, error));
        }
    }
    return RATION_OK;
}
