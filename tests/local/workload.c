#include "local/workload.h"

#include <stdio.h>
#include <stdlib.h>

static unsigned pick(uint64_t *choice, unsigned bound)
{
    unsigned picked = (unsigned)(*choice % bound);
    *choice /= bound;
    return picked;
}

static ration_status take_and_return(ration_store *store, ration_request request,
                                     ration_error *error)
{
    ration_receipt receipts[2];
    ration_result result;
    ration_status status = RATION_OK;
    for (int i = 1; i >= 0 && status == RATION_OK; i--) {
        request.receipt = &receipts[1 - i];
        status = ration_request_book(store, &request, &result, error);
    }
    request.receipt = receipts;
    return status == RATION_OK ? ration_request_give_back(store, &request, NULL, error) : status;
}

static const ration_policy *extended_policy(unsigned index)
{
    static const char text[] =
        "[policy leases]\nlimits = 9 concurrent lease=1s\n"
        "[policy quota]\nlimits = 900 tokens/day calendar, 40 tokens/s sliding\n"
        "[policy strict]\nlimits = 1/s\npenalty = 1s, 2s\n";
    static ration_config *config;
    if (config == NULL && ration_config_parse(text, sizeof text - 1, "workload", &config, NULL))
        abort();
    const char *const names[] = {"leases", "quota", "strict"};
    const ration_policy *policy;
    if (ration_config_policy(config, names[index], &policy, NULL) != RATION_OK)
        abort();
    return policy;
}

static ration_status hold_lease(ration_store *store, ration_request request, unsigned ending,
                                ration_error *error)
{
    ration_receipt receipt;
    ration_result result;
    request.receipt = &receipt;
    ration_status status = ration_request_take(store, &request, &result, error);
    if (status != RATION_OK || ending == 0)
        return status;
    return ending == 1 ? ration_request_extend(store, &request, NULL, error)
                       : ration_request_release(store, &request, NULL, error);
}

static ration_status take_and_settle(ration_store *store, ration_request request, int64_t real_cost,
                                     ration_error *error)
{
    ration_receipt receipt;
    ration_result result;
    request.receipt = &receipt;
    request.costs = (const int64_t[]){2, 2};
    ration_status status = ration_request_take(store, &request, &result, error);
    request.costs = (const int64_t[]){real_cost, real_cost};
    return status == RATION_OK ? ration_request_settle(store, &request, NULL, error) : status;
}

ration_status workload_extended_step(ration_store *store, uint64_t choice, unsigned key_count,
                                     ration_error *error)
{
    if (pick(&choice, 4) != 0)
        return workload_step(store, choice, key_count, error);
    char key[16];
    size_t len = (size_t)snprintf(key, sizeof key, "key %u", pick(&choice, key_count));
    unsigned index = pick(&choice, 3);
    const ration_policy *policy = extended_policy(index);
    ration_request request = ration_policy_request(policy, key, len);
    ration_result result;
    switch (pick(&choice, 8)) {
    case 0:
        return ration_block(store, policy, key, len, RATION_SECOND, NULL, error);
    case 1:
        return pick(&choice, 64) == 0 ? ration_clear_policy(store, policy, NULL, error)
                                      : ration_unblock(store, policy, key, len, NULL, error);
    default:
        return index == 0   ? hold_lease(store, request, pick(&choice, 3), error)
               : index == 1 ? take_and_settle(store, request, pick(&choice, 5), error)
                            : ration_request_take(store, &request, &result, error);
    }
}

bool workload_is_batch(uint64_t choice)
{
    return pick(&choice, 16) == 4;
}

ration_status workload_step(ration_store *store, uint64_t choice, unsigned key_count,
                            ration_error *error)
{
    char keys[2][16];
    ration_limit limits[2];
    unsigned operation = pick(&choice, 16);
    for (int i = 0; i < 2; i++) {
        int len = snprintf(keys[i], sizeof keys[i], "key %u", pick(&choice, key_count));
        ration_rule rule = {.limit = 40, .period_us = RATION_SECOND, .algorithm = pick(&choice, 4)};
        limits[i] = (ration_limit){.key = keys[i], .key_len = (size_t)len, .rule = rule};
    }
    ration_request request = {.limits = limits, .limit_count = 1 + pick(&choice, 2), .cost = 1};
    request.wait_us = pick(&choice, 2) * RATION_SECOND;
    ration_request twice[2] = {request, request};
    ration_result results[2];
    switch (operation) {
    case 0:
        return ration_request_peek(store, &request, results, error);
    case 1:
        return ration_request_give_back(store, &request, NULL, error);
    case 2:
        return pick(&choice, 4) == 0 ? ration_request_clear(store, &request, error) : RATION_OK;
    case 3:
        return pick(&choice, 16) == 0 ? ration_purge(store, NULL, error) : RATION_OK;
    case 4:
        return ration_take_batch(store, twice, 2, results, NULL, error);
    case 5:
    case 6:
        return take_and_return(store, request, error);
    case 7:
    case 8:
        return ration_take(store, limits->key, limits->key_len, &limits->rule, 1, results, error);
    default:
        return ration_request_book(store, &request, results, error);
    }
}
