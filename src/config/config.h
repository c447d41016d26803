/* A policy file in memory.
 *
 * It is read by load.c: lines.c finds its headings and settings, the rows of settings.c read their
 * values, and complete.c works out the rest. src/http then applies it to HTTP requests. */
#ifndef RATION_CONFIG_CONFIG_H
#define RATION_CONFIG_CONFIG_H

#include "config/lookup.h"
#include "config/pattern_index.h"
#include "config/policy.h"

#define MASK "***"
#define UNIX_PREFIX "unix:"

/* How the address header names a client. */
enum address_form {
    ADDRESS_PLAIN,     /* 192.0.2.7, or [2001:db8::1]:443 */
    ADDRESS_WITH_PORT, /* 2001:db8::1:443, where the last group is always a port */
    ADDRESS_RFC_7239   /* for=192.0.2.7;proto=https */
};

struct ration_config {
    struct owned owned;             /* the file's text, and all that the fields below point to */
    const char *name;               /* for messages */
    const char *path;               /* with links followed; NULL if the text came from no file */
    const struct file_stamp *files; /* the first of a list */

    /* [store] */
    const char *store_url;
    const char *masked_store_url;
    ration_on_failure on_failure;

    /* [policy NAME] */
    ration_policy **policies; /* in the order of the file */
    size_t policy_count;
    struct lookup policies_by_name;
    struct pattern_index patterns;
    bool reads_route; /* if not, each of its few policies with a `match` meets every request */
    bool reads_host;  /* for a pattern or a key */
    bool has_match_header;
    bool denies_values_by_host; /* a policy `denies_values`, and has a match for a host */

    /* [server] */
    ration_server_settings server;
    const char *token_file;
    bool token_is_withheld; /* this user may not read `token_file` */
    int ipv4_prefix;
    int ipv6_prefix;
    struct networks exempt;
    struct networks trusted;
    int64_t trusted_hops; /* in place of those: how many proxies there are, whoever they are */
    enum address_form address_form;

    ration_config_info info;
};

#endif
