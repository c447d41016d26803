#ifndef RATION_CONFIG_DESCRIBE_H
#define RATION_CONFIG_DESCRIBE_H

#include "config/config.h"

/* RATION_NEEDS_ flags, of the policy and its tiers. */
uint32_t policy_needs(const ration_policy *policy);

/* Each fills in the `info` of what has been read whole: first the policies, but for their rules,
 * and then their file. */
ration_status policy_describe(ration_policy *policy, struct owned *owned, ration_error *error);
void config_describe(ration_config *config);

#endif
