/* The rules of a request, whether it has limits or a policy. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "ration.h"

static inline size_t request_rule_count(const ration_request *request)
{
    size_t count = request->limit_count;
    if (request->policy != NULL)
        ration_policy_rules(request->policy, &count);
    return count;
}

static inline char *request_rule_text(const ration_request *request, size_t index,
                                      char text[RATION_TEXT_SIZE])
{
    size_t count;
    return ration_rule_format(request->policy != NULL
                                  ? &ration_policy_rules(request->policy, &count)[index]
                                  : &request->limits[index].rule,
                              text);
}

#endif
