/* A policy file in memory.
 *
 * It is read by load.c: lines.c finds its headings and settings, sections.c decides where each
 * belongs, and the rows of settings.c read their values. src/http then applies it to HTTP requests.
 */
#ifndef RATION_CONFIG_CONFIG_H
#define RATION_CONFIG_CONFIG_H

#include "base/network.h"
#include "config/files.h"
#include "config/lookup.h"
#include "config/pattern_index.h"
#include "config/policy.h"

#define MASK "***"

/* How the address header names a client. */
enum address_form {
    ADDRESS_PLAIN,     /* 192.0.2.7, or [2001:db8::1]:443 */
    ADDRESS_WITH_PORT, /* 2001:db8::1:443, where the last group is always a port */
    ADDRESS_RFC_7239   /* for=192.0.2.7;proto=https */
};

struct ration_config {
    struct owned owned;    /* the file's text, and all that the fields below point to */
    const char *name;      /* for messages */
    const char *path;      /* with links followed; NULL if the text came from no file */
    const char *directory; /* where relative paths start; NULL if the text came from no file */
    struct file_stamps files;

    /* [store] */
    char *store_url;
    char *masked_store_url;
    ration_on_failure on_failure;

    /* [policy NAME] */
    ration_policy **policies; /* in the order of the file */
    size_t policy_count;
    struct lookup policies_by_name;
    struct pattern_index patterns;
    struct tiers_file *tiers_files; /* the first of a list */
    bool reads_host;                /* for a pattern or a key */
    bool reads_path;                /* the same; not so if every `match` is for all paths */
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

/* Adds a policy with nothing set, and keeps `name`. The name of an earlier one is an error. */
ration_status config_add_policy(ration_config *config, const char *name, int line,
                                ration_policy **policy, ration_error *error);

#endif
