/* A policy file as it was understood. But for its secrets, the text reads back the same. */
#include "config/settings.h"

static void put_setting(struct page *page, const struct setting *setting,
                        const struct subject *subject)
{
    struct page trial = {0};
    setting->write(&trial, subject);
    if (trial.len > 0) {
        page_put(page, setting->name);
        page_put(page, subject->policy != NULL ? subject->policy->tier_name : NULL);
        page_put(page, " = ");
        setting->write(page, subject);
        page_put(page, "\n");
    } else if (setting->if_unset != NULL) {
        page_put(page, "# ");
        page_put(page, setting->name);
        page_put(page, ": ");
        page_put(page, setting->if_unset);
        page_put(page, "\n");
    }
}

static void put_section(struct page *page, enum section section, ration_config *config,
                        ration_policy *policy)
{
    page_put(page, page->len > 0 ? "\n[" : "[");
    page_put(page, section_names[section]);
    if (policy != NULL) {
        page_put(page, " ");
        page_put(page, policy->scope.name);
    }
    page_put(page, "]\n");
    for (const struct setting *setting = settings; setting->name != NULL; setting++) {
        if (setting->section != section)
            continue;
        if (policy == NULL || !setting_is_per_tier(setting))
            put_setting(page, setting, &(struct subject){config, policy});
        else
            for (ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier)
                put_setting(page, setting, &(struct subject){config, tier});
    }
}

size_t ration_config_format(const ration_config *config, char *text, size_t size)
{
    struct page page = {.text = text, .size = size};
    ration_config *unchanged = (ration_config *)config; /* Writers share the readers' subject. */
    put_section(&page, SECTION_STORE, unchanged, NULL);
    for (size_t i = 0; i < config->policy_count; i++)
        put_section(&page, SECTION_POLICY, unchanged, config->policies[i]);
    put_section(&page, SECTION_SERVER, unchanged, NULL);
    page_end(&page);
    return page.len;
}
