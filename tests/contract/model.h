/* A reference model of the limiter, as plain as it can be: lists searched from end to end, and no
 * code shared with the library. It speaks the public API's types. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "ration.h"

/* `policy` is NULL or a name. Keys are C strings. */
struct model_request {
    const char *policy;
    const ration_limit *limits;
    size_t count;
    int64_t cost;
    int64_t wait_us;
    int receipt; /* a number that the caller picks; 0 for none */
};

void model_reset(void);
void model_set_time(int64_t time_us);

ration_result model_take(const struct model_request *request, bool peek, ration_result *each);
bool model_give_back(const struct model_request *request);
ration_status model_give_back_without_rule(const char *key, int64_t cost, bool *refunded);
void model_clear(const struct model_request *request);

#endif
