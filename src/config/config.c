/* Loading a policy file, and finding things in it. */
#include "config/config.h"

#include "base/error.h"
#include "base/scan.h"
#include "config/sections.h"

#include <errno.h>
#include <libgen.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

static const ration_server_settings server_defaults = {
    .listen = "127.0.0.1:8429", .max_connections = 10000, .idle_timeout_us = 75 * RATION_SECOND};

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct policy_entry *)a)->policy.scope.name,
                  ((const struct policy_entry *)b)->policy.scope.name);
}

static const struct policy_entry *find_policy(const ration_config *config, const char *name)
{
    struct policy_entry wanted;
    wanted.policy.scope.name = name;
    struct policy_entry **found = tfind(&wanted, &config->policies_by_name, compare_names);
    return found != NULL ? *found : NULL;
}

ration_status config_add_policy(ration_config *config, const char *name, int line,
                                ration_policy **policy, ration_error *error)
{
    const struct policy_entry *earlier = find_policy(config, name);
    if (earlier != NULL)
        return fail(error, RATION_INVALID,
                    "[policy %s] is repeated from line %d; merge the two, or rename one", name,
                    earlier->line);
    size_t count = config->policy_count;
    if ((count & (count - 1)) == 0) {
        void *more = reallocarray(config->policies, 2 * count + 1, sizeof(struct policy_entry *));
        if (more == NULL)
            return fail_no_memory(error);
        config->policies = more;
    }
    struct policy_entry *entry = malloc(sizeof *entry);
    if (entry == NULL)
        return fail_no_memory(error);
    *entry = (struct policy_entry){.policy.scope = scope_named(name), .line = line};
    config->policies[config->policy_count++] = entry;
    *policy = &entry->policy;
    return tsearch(entry, &config->policies_by_name, compare_names) != NULL ? RATION_OK
                                                                            : fail_no_memory(error);
}

static ration_status fill(ration_config *config, const char *text, size_t len,
                          const char *directory, int *line, ration_error *error)
{
    if (len > CONFIG_MAX_SIZE)
        return fail(error, RATION_INVALID, "it is over %d MiB, the most for a policy file",
                    CONFIG_MAX_SIZE >> 20);
    if (memchr(text, '\0', len) != NULL)
        return fail(error, RATION_INVALID,
                    "it holds NUL bytes, so it is UTF-16 or not text; save it as UTF-8");
    config->server = server_defaults;
    config->ipv6_prefix = DEFAULT_IPV6_PREFIX;
    config->text = strndup(text, len);
    config->trusted = malloc(sizeof loopback_networks);
    if (config->text == NULL || config->trusted == NULL)
        return fail_no_memory(error);
    memcpy(config->trusted, loopback_networks, sizeof loopback_networks);
    config->trusted_count = LOOPBACK_COUNT;
    return sections_read(config, directory, line, error);
}

static ration_status parse(const char *text, size_t len, const char *name, const char *directory,
                           ration_config **config, ration_error *error)
{
    ration_config *made = calloc(1, sizeof *made);
    if (made == NULL)
        return fail_no_memory(error);
    int line = 0;
    ration_status status = fill(made, text, len, directory, &line, error);
    if (status == RATION_OK) {
        *config = made;
        return RATION_OK;
    }
    if (line > 0)
        error_prepend(error, "%s:%d: ", SHOWN(name), line);
    else
        error_prepend(error, "%s: ", SHOWN(name));
    ration_config_free(made);
    return status;
}

ration_status ration_config_parse(const char *text, size_t len, const char *name,
                                  ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (text == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the text or the place for the policy file is NULL");
    return parse(text, len, name != NULL ? name : "policy file", NULL, config, error);
}

/* Reads one byte more than a policy file may have, so that one that is too long shows. */
static ration_status read_file(const char *path, char *text, size_t *len, ration_error *error)
{
    FILE *file = fopen(path, "re");
    *len = file != NULL ? fread(text, 1, CONFIG_MAX_SIZE + 1, file) : 0;
    ration_status status = RATION_OK;
    if (file == NULL || ferror(file))
        status = fail(error, RATION_INVALID, "%s: cannot read the policy file: %s", SHOWN(path),
                      SHOWN_ERRNO(errno));
    if (file != NULL)
        fclose(file);
    return status;
}

ration_status ration_config_load(const char *path, ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (path == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the path or the place for the policy file is NULL");
    char *text = malloc(CONFIG_MAX_SIZE + 1);
    if (text == NULL)
        return fail_no_memory(error);
    size_t len;
    ration_status status = read_file(path, text, &len, error);
    if (status == RATION_OK) {
        /* With links followed, so that every way to the file leads to one store. A pipe has none.
         */
        char *real = realpath(path, NULL);
        status = parse(text, len, path, real != NULL ? dirname(real) : NULL, config, error);
        free(real);
    }
    free(text);
    return status;
}

void ration_config_free(ration_config *config)
{
    if (config == NULL)
        return;
    for (size_t i = 0; i < config->policy_count; i++) {
        tdelete(config->policies[i], &config->policies_by_name, compare_names);
        free(config->policies[i]->policy.exempt);
        free(config->policies[i]);
    }
    free(config->policies);
    free(config->trusted);
    free(config->masked_store_url);
    free(config->store_url);
    free(config->text);
    free(config);
}

static ration_status no_such_policy(const ration_config *config, const char *name,
                                    ration_error *error)
{
    /* It names no other policy: a server passes this message on to its clients. */
    return fail(error, RATION_INVALID, "there is no policy \"%s\"%s", SHOWN(name),
                config->policy_count == 0 ? "; the file has no [policy NAME] section"
                                          : "; ration check lists those of the file");
}

ration_status ration_config_policy(const ration_config *config, const char *name,
                                   const ration_policy **policy, ration_error *error)
{
    if (policy != NULL)
        *policy = NULL;
    if (config == NULL || name == NULL || policy == NULL)
        return fail(error, RATION_INVALID, "the policy file, the name or its place is NULL");
    char lower[POLICY_MAX_NAME_LEN + 2];
    size_t len = strnlen(name, sizeof lower - 1);
    for (size_t i = 0; i < len; i++)
        lower[i] = ascii_lower(name[i]);
    lower[len] = '\0';
    const struct policy_entry *entry = find_policy(config, lower);
    if (entry == NULL)
        return no_such_policy(config, name, error);
    *policy = &entry->policy;
    return RATION_OK;
}

const ration_policy *ration_config_policy_at(const ration_config *config, size_t index)
{
    return index < config->policy_count ? &config->policies[index]->policy : NULL;
}

const char *ration_config_store_url(const ration_config *config)
{
    return config->store_url;
}

const ration_server_settings *ration_config_server(const ration_config *config)
{
    return &config->server;
}
