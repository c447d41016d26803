/* A policy file in memory. lines.c finds its sections and settings, sections.c decides where each
 * belongs, and settings.c reads its value. */
#ifndef RATION_CONFIG_CONFIG_H
#define RATION_CONFIG_CONFIG_H

#include "config/network.h"
#include "config/policy.h"

#define CONFIG_MAX_SIZE (4 << 20)
#define DEFAULT_IPV6_PREFIX 64
#define MASK "***"

/* Names, the token and the like point into `text`. */
struct ration_config {
    char *text;

    char *store_url;
    char *masked_store_url;
    ration_on_failure on_failure;

    struct policy_entry **policies; /* in the order of the file */
    size_t policy_count;
    void *policies_by_name; /* a tsearch() tree */

    ration_server_settings server;
    int ipv6_prefix;
    struct network *trusted;
    size_t trusted_count;
};

struct policy_entry {
    ration_policy policy;
    int line;
};

/* Adds a policy with nothing set, and keeps `name`. The name of an earlier one is an error. */
ration_status config_add_policy(ration_config *config, const char *name, int line,
                                ration_policy **policy, ration_error *error);

#endif
