#include "terms.h"

#include "errors.h"

static bool counts_unit(const ration_request *request, const char *unit)
{
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++) {
        if (strcasecmp(rule->unit, unit) == 0)
            return true;
    }
    return false;
}

/* A tier may lack a unit that its policy's callers name for every tier. */
static bool may_count_unit(const ration_request *request, const char *unit)
{
    return counts_unit(request, unit) ||
           (request->policy != NULL && ration_policy_tier_name(request->policy) != NULL);
}

bool check_shared_units(const struct terms *terms, const ration_request *requests, size_t count)
{
    if (terms->costs == NULL || count == 0)
        return true;
    const zend_string *unit;
    ZEND_HASH_FOREACH_STR_KEY(terms->costs, unit)
    {
        bool known = false;
        for (size_t i = 0; i < count && !known; i++)
            known = may_count_unit(&requests[i], ZSTR_VAL(unit));
        if (!known) {
            char shown[RATION_TEXT_SIZE];
            throw_invalid("$costs names the unit \"%s\", which no rule counts",
                          ration_escape(ZSTR_VAL(unit), ZSTR_LEN(unit), shown, sizeof shown));
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static bool apply_costs(const struct terms *terms, ration_request *request,
                        struct request_room *room)
{
    ration_cost named[RATION_MAX_LIMITS];
    size_t count = 0;
    zend_string *unit;
    const zval *cost;
    ZEND_HASH_FOREACH_STR_KEY_VAL(terms->costs, unit, cost)
    {
        ZVAL_DEREF(cost);
        if (unit == NULL || zend_str_has_nul_byte(unit) || Z_TYPE_P(cost) != IS_LONG) {
            throw_invalid("$costs must give an int for each unit, as in ['tokens' => 1200]");
            return false;
        }
        if (terms->costs_are_shared && !counts_unit(request, ZSTR_VAL(unit)))
            continue;
        if (count == RATION_MAX_LIMITS) {
            throw_invalid("too many units in $costs; the most is %d", RATION_MAX_LIMITS);
            return false;
        }
        named[count++] = (ration_cost){ZSTR_VAL(unit), Z_LVAL_P(cost)};
    }
    ZEND_HASH_FOREACH_END();
    ration_error error;
    return succeeded(ration_request_set_costs(request, named, count, room->costs, &error), &error);
}

bool apply_terms(const struct terms *terms, ration_request *request, struct request_room *room)
{
    request->cost = terms->cost;
    request->flags = terms->force ? RATION_FORCE : 0;
    request->each = room->each;
    if (terms->receipt || (terms->takes && ration_request_lease_us(request) > 0)) {
        room->receipt = (ration_receipt){0};
        request->receipt = &room->receipt;
    }
    if (!terms->wait_is_null && !check_seconds("wait", terms->wait_s, 0, &request->wait_us))
        return false;
    return terms->costs == NULL || zend_hash_num_elements(terms->costs) == 0 ||
           apply_costs(terms, request, room);
}

bool apply_receipt(const zend_string *text, ration_request *request, struct request_room *room)
{
    ration_error error;
    request->receipt = &room->receipt;
    return check_no_nul("receipt", text) &&
           succeeded(ration_receipt_parse(ZSTR_VAL(text), &room->receipt, &error), &error);
}
