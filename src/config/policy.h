/* A named set of rules. Policy files make them, and requests use them. */
#ifndef RATION_POLICY_H
#define RATION_POLICY_H

#include "store/store.h"

#define POLICY_MAX_NAME_LEN 64
#define POLICY_MAX_TIERS 100

/* A tier is a copy of its policy with other rules, so the two have the same counts and blocks. */
struct ration_policy {
    /* What a take needs. */
    struct scope scope; /* from scope_named() */
    ration_rule rules[RATION_MAX_LIMITS];
    size_t rule_count;
    uint64_t lanes[RATION_MAX_LIMITS]; /* from lanes_of_policy(), once the rules are read */
    struct penalty penalty;            /* without steps if there is none */
    bool denies; /* a tier that is `deny`; like `unlimited`, it has no rules */
    int64_t wait_us;
    bool shadow;
    ration_on_failure on_failure; /* its own, else that of [store], else unset */

    /* Which HTTP requests it applies to, and how each becomes a key. */
    struct pattern *match;
    size_t match_count;
    struct pattern *skip;
    size_t skip_count;
    const struct key_recipe *key;
    int ipv6_prefix;
    struct network *exempt;
    size_t exempt_count;

    const char *tier_name;           /* NULL unless this is a tier */
    struct ration_policy *tiers;     /* the first, in the order of the file */
    struct ration_policy *next_tier; /* of a tier */
    const char *tiers_path;
    const struct tiers_file *tiers_file;

    size_t index; /* among the file's policies */
    int line;     /* of its heading */
    bool has_rule_in_comment;
};

/* Keeps `name`. */
struct scope scope_named(const char *name);

/* In any letter case. NULL if the policy has no such tier. */
ration_policy *policy_find_tier(const ration_policy *policy, const char *name);

#endif
