/* Rules as the IETF draft's RateLimit-Policy field lists them. A policy's list is written once. */
#ifndef RATION_CONFIG_QUOTAS_H
#define RATION_CONFIG_QUOTAS_H

#include "base/page.h"
#include "config/policy.h"

/* Of one item of a list, with its separator. */
#define MAX_QUOTA_LEN (POLICY_MAX_NAME_LEN + 96)

/* `"api";q=100;w=60`, for one of the `count` rules under that name. */
void quota_write(struct page *page, const char *name, const ration_rule *rule, size_t index,
                 size_t count);
/* Its pieces: "api", or "api-1" and "api-2" if there are several; and `;q=100`. */
void quota_write_name(struct page *page, const char *name, size_t index, size_t count);
void quota_write_parameter(struct page *page, char name, int64_t number);

/* A window is whole seconds, so the quota is what the rule allows in that long: 10/100ms is 100. */
int64_t quota_of(const ration_rule *rule, int64_t window_s);

#endif
