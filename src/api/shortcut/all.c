/* Several policies at once, as a whole site has for each request. */
#include "api/shortcut/shape.h"
#include "api/shortcut/shortcut.h"

/* False for a request that needs a plan, or that may be a repeat of an earlier one. */
static bool hash_keys(const struct table *table, const ration_request *requests, size_t count,
                      struct held_key *keys, struct quick_take *takes)
{
    for (size_t i = 0; i < count; i++) {
        const ration_policy *policy = requests[i].policy;
        if (policy == NULL || !all_fit_a_slot(policy) ||
            !is_policy_request(&requests[i], policy->rule_count, false))
            return false;
        takes[i] = policy_take(&requests[i], policy->rule_count, 0);
        keys[i].hash = policy_key_hash(table, &requests[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (keys[earlier].hash.word[0] == keys[i].hash.word[0])
                return false;
    }
    return true;
}

bool shortcut_all(ration_store *store, const ration_request *requests, size_t count,
                  ration_result *result, ration_result *results)
{
    if (count == 1) {
        bool done = shortcut_request(store, requests, result);
        if (done && results != NULL)
            *results = *result;
        return done;
    }
    struct table *table = quick_table(store);
    struct held_key keys[RATION_MAX_REQUESTS];
    struct quick_take takes[RATION_MAX_REQUESTS];
    struct answer answers[RATION_MAX_REQUESTS];
    if (table == NULL || requests == NULL || result == NULL || count == 0 ||
        count > RATION_MAX_REQUESTS || !hash_keys(table, requests, count, keys, takes) ||
        !quick_take_all(table, keys, takes, count, answers))
        return false;
    for (size_t i = 0; i < count; i++) {
        ration_result own;
        describe(takes[i], &answers[i], true, &own, requests[i].each);
        if (i == 0 || result_binds_tighter(&own, result)) {
            *result = own;
            result->binding_request = (uint8_t)i;
        }
        if (results != NULL)
            results[i] = own;
    }
    return true;
}
