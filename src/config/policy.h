/* A named set of rules. Policy files make them, and requests use them. */
#ifndef RATION_POLICY_H
#define RATION_POLICY_H

#include "base/network.h"
#include "config/key_recipe.h"
#include "config/pattern.h"
#include "store/store.h"

#define POLICY_MAX_NAME_LEN SCOPE_MAX_NAME_LEN
#define POLICY_MAX_TIERS 100

/* Of an application's own key, or a variable. A longer one could be a credential. */
#define LONGEST_PLAIN_VALUE 15

#define FIRST_STATUS 100
#define LAST_STATUS 599

/* A tier is a copy of its policy with other rules, so the two have the same counts and blocks. */
struct ration_policy {
    /* What each request reads comes first, and so lies in few cache lines. */
    size_t index; /* among the file's policies */
    const ration_config *config;
    struct patterns skip;
    size_t match_header_count;
    const struct key_recipe *key;
    const struct tiers_file *tiers_file;
    struct networks exempt;
    int ipv4_prefix;
    int ipv6_prefix;
    const struct ration_policy *base; /* itself, or a tier's policy */
    struct ration_policy *denial;     /* a `deny` tier, for a request with too many keys */
    struct span quotas;               /* its rules, as RateLimit-Policy lists them */
    int64_t wait_us;
    ration_on_failure on_failure; /* its own, else that of [store], else unset */
    bool denies;                  /* a tier that is `deny`; like `unlimited`, it has no rules */
    bool shadow;
    bool has_secret_key;    /* its key has a header, cookie, query or variable part */
    bool counts_by_address; /* its key is `ip` */
    bool sets_key;          /* the file gives its `key`, so an application's own does not apply */
    bool refunds;           /* it has a `refund` */
    bool counts;            /* it has a `count`; never both */
    bool denies_values;     /* its tiers file puts a secret in a tier that is `deny` */
    struct scope scope;     /* from scope_named() */
    size_t rule_count;
    uint64_t lanes[RATION_MAX_LIMITS]; /* from lanes_of_policy(), once the rules are read */
    ration_rule rules[RATION_MAX_LIMITS];
    struct penalty penalty; /* without steps if there is none */
    ration_policy_info info;

    struct patterns match;
    struct named_glob *match_header;
    uint64_t statuses[LAST_STATUS / 64 + 1]; /* a bit for each of its `refund` or its `count` */
    const char *tier_name;                   /* NULL unless this is a tier */
    struct ration_policy **tiers;            /* in the order of the file */
    size_t tier_count;
    const char *tiers_path;
    int line; /* of its heading */
    bool has_rule_in_comment;
};

/* Sends for what a request reads of it, so that the waits for memory overlap. */
HOT void policy_prefetch(const ration_policy *policy)
{
    for (const char *line = (const char *)policy; line < (const char *)&policy->rules[1];
         line += 64)
        __builtin_prefetch(line);
    __builtin_prefetch(&policy->penalty.step_count);
    __builtin_prefetch(&policy->info.needs);
}

static inline bool policy_has_status(const ration_policy *policy, int status)
{
    return status >= FIRST_STATUS && status <= LAST_STATUS &&
           (policy->statuses[status / 64] >> status % 64 & 1) != 0;
}

static inline bool policy_refunds(const ration_policy *policy, int status)
{
    return policy->refunds && policy_has_status(policy, status);
}

static inline bool policy_counts(const ration_policy *policy, int status)
{
    return policy->counts && policy_has_status(policy, status);
}

/* As ration_config_check_needs(). */
ration_status policy_check_needs(const ration_policy *policy, uint32_t met, ration_error *error);

/* Keeps `name`. */
struct scope scope_named(const char *name);

/* In any letter case. NULL if the policy has no such tier. */
ration_policy *policy_find_tier(const ration_policy *policy, const char *name);

#endif
