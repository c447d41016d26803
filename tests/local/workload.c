#include "local/workload.h"

#include <stdio.h>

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
