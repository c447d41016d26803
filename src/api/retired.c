/* Functions that only front ends which are not yet on groups call. */
#include "api/group.h"

size_t ration_request_rule_count(const ration_request *request)
{
    if (request->policy != NULL)
        return request->policy->rule_count;
    return request->limits != NULL ? request->limit_count : 0;
}

const ration_rule *ration_request_rule(const ration_request *request, size_t index)
{
    if (index >= ration_request_rule_count(request))
        return NULL;
    return request->policy != NULL ? &request->policy->rules[index] : &request->limits[index].rule;
}

int64_t ration_request_lease_us(const ration_request *request)
{
    int64_t lease_us = 0;
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++)
        if (rule->algorithm == RATION_CONCURRENT && (lease_us == 0 || rule->period_us < lease_us))
            lease_us = rule->period_us;
    return lease_us;
}

ration_status ration_request_forget(ration_store *store, const ration_request *request, bool *found,
                                    ration_error *error)
{
    ERROR_OR_SCRATCH(error);
    ration_group *group;
    TRY(ration_group_new(store, request, 1, &group, error));
    ration_status status = ration_group_run(group, &(ration_action){.operation = RATION_CLEAR});
    *error = group->error;
    if (found != NULL)
        *found = group->done;
    ration_group_free(group);
    return status;
}

ration_status ration_take_failed(ration_store *store, const ration_request *requests, size_t count,
                                 ration_result *result, ration_result *results, ration_error *error)
{
    (void)store, (void)requests, (void)count, (void)results;
    *result = (ration_result){0};
    return error->status;
}
