/* What a key is limited by: rules, or a policy. */
#ifndef RATION_NODE_TERMS_H
#define RATION_NODE_TERMS_H

#include "values.h"

/* It lives in an ArrayBuffer, so it needs no finalizer. */
struct terms {
    ration_request request; /* without a key or `limits` */
    size_t rule_count;
    ration_rule rules[RATION_MAX_LIMITS];
};

/* Returns {memory, isPlain, counts}. Plain terms have no unit, lease, wait or choice of tiers, so
 * that a take needs no group. The last is set for a policy that counts responses. */
napi_value new_policy_terms(napi_env env, const ration_policy *policy);
const struct terms *read_terms(napi_env env, napi_value value);
/* NULL for undefined. */
const ration_policy *read_policy(napi_env env, napi_value terms);

/* The request points into `limits` and `key`. */
ration_request terms_request(const struct terms *terms, const char *key, size_t key_len,
                             ration_limit limits[RATION_MAX_LIMITS]);

void terms_export(napi_env env, napi_value exports);

#endif
