/* A named set of rules. Policy files make them (config/), and requests use them. */
#ifndef RATION_POLICY_H
#define RATION_POLICY_H

#include "store/store.h"

#define POLICY_MAX_NAME_LEN 64

struct ration_policy {
    struct scope scope; /* from scope_named() */
    ration_rule rules[RATION_MAX_LIMITS];
    size_t rule_count;
    uint64_t lanes[RATION_MAX_LIMITS]; /* from lanes_of_policy(), once the rules are read */
    struct penalty penalty;            /* without steps if there is none */
    bool denies; /* a tier that is `deny`; like `unlimited`, it has no rules */
    int64_t wait_us;
    bool shadow;
    ration_on_failure on_failure; /* its own, else that of [store], else unset */

    /* How a client becomes a key. */
    char *key_header;
    int ipv6_prefix;
    struct network *exempt;
    size_t exempt_count;
};

/* Keeps `name`. */
struct scope scope_named(const char *name);

/* "error", "accept", "refuse" and "local", from RATION_ON_FAILURE_ERROR on, and then NULL. */
extern const char *const on_failure_words[];

#endif
