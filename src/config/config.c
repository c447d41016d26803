/* Finding things in a policy file. */
#include "config/config.h"

#include "base/error.h"

ration_status config_add_policy(ration_config *config, const char *name, int line,
                                ration_policy **policy, ration_error *error)
{
    size_t index = config->policy_count;
    const struct lookup_entry *first;
    TRY(lookup_add(&config->policies_by_name, 0, span_of(name), (uint32_t)index, line, &first,
                   error));
    if (first->value != index)
        return fail(error, RATION_INVALID,
                    "[policy %s] is repeated from line %d; merge the two, or rename one", name,
                    first->line);
    ration_policy **policies = array_grow(config->policies, index, sizeof(ration_policy *));
    if (policies == NULL)
        return fail_no_memory(error);
    config->policies = policies;
    *policy = owned_zeroes(&config->owned, 1, sizeof **policy);
    if (*policy == NULL)
        return fail_no_memory(error);
    **policy = (ration_policy){.scope = scope_named(name), .index = index, .line = line};
    policies[config->policy_count++] = *policy;
    return RATION_OK;
}

ration_status ration_config_policy(const ration_config *config, const char *name,
                                   const ration_policy **policy, ration_error *error)
{
    if (policy != NULL)
        *policy = NULL;
    if (config == NULL || name == NULL || policy == NULL)
        return fail(error, RATION_INVALID, "the policy file, the name or its place is NULL");
    char lower[POLICY_MAX_NAME_LEN + 1];
    size_t len = strnlen(name, sizeof lower);
    for (size_t i = 0; i < len; i++)
        lower[i] = ascii_lower(name[i]);
    const struct lookup_entry *entry =
        lookup_find(&config->policies_by_name, 0, span_at(lower, len));
    /* It names no other policy: a server passes this message on to its clients. */
    if (entry == NULL)
        return fail(error, RATION_INVALID, "there is no policy \"%s\"; %s", SHOWN(name),
                    config->policy_count == 0 ? "the file has no [policy NAME] section"
                                              : "ration check lists those of the file");
    *policy = config->policies[entry->value];
    return RATION_OK;
}

bool ration_config_is_stale(const ration_config *config)
{
    return files_have_changed(&config->files);
}
