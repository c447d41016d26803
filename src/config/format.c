/* A policy file as it was understood. But for its secrets, the text reads back the same. */
#include "config/settings.h"

static void put_setting(struct page *page, const struct setting *setting, struct value value,
                        const char *tier_name)
{
    struct page trial = {0};
    setting->write(&trial, &value);
    if (trial.len > 0) {
        page_printf(page, "%s%s = ", setting->name, tier_name);
        setting->write(page, &value);
        page_put(page, "\n");
    } else if (setting->if_unset != NULL) {
        page_printf(page, "# %s: %s\n", setting->name, setting->if_unset);
    }
}

static void put_section(struct page *page, enum section section, const ration_config *config,
                        ration_policy *policy)
{
    page_printf(page, "%s[%s%s%s]\n", page->len > 0 ? "\n" : "", section_names[section],
                policy != NULL ? " " : "", policy != NULL ? policy->scope.name : "");
    for (const struct setting *setting = setting_table; setting->name != NULL; setting++) {
        if (setting->section != section)
            continue;
        struct value value = value_of(setting, (ration_config *)config, policy);
        if (policy == NULL || strcmp(setting->name, TIER_SETTING) != 0) {
            put_setting(page, setting, value, "");
            continue;
        }
        for (size_t i = 0; i < policy->tier_count; i++) {
            value.tier = policy->tiers[i];
            put_setting(page, setting, value, value.tier->tier_name);
        }
    }
}

size_t ration_config_format(const ration_config *config, char *text, size_t size)
{
    struct page page = {.text = text, .size = size};
    put_section(&page, SECTION_STORE, config, NULL);
    for (size_t i = 0; i < config->policy_count; i++)
        put_section(&page, SECTION_POLICY, config, config->policies[i]);
    put_section(&page, SECTION_SERVER, config, NULL);
    page_end(&page);
    return page.len;
}
