/* Which section a setting belongs to, and that no name is unknown or repeated. */
#include "config/sections.h"

#include "base/error.h"
#include "base/scan.h"
#include "config/settings.h"
#include "rule/lanes.h"

#include <stdio.h>

#define LONGEST_SHOWN_NAME 20

static const char *const section_names[SECTION_COUNT] = {"store", "policy", "server"};

struct reading {
    struct target target;
    int *line;
    bool in_section;
    enum section section;
    int heading_lines[SECTION_COUNT]; /* of the latest of each kind */
    int setting_lines[SETTING_COUNT]; /* in this section */
};

static ration_status end_section(const struct reading *reading, ration_error *error)
{
    const ration_policy *policy = reading->target.policy;
    if (policy == NULL || policy->rule_count > 0)
        return RATION_OK;
    *reading->line = reading->heading_lines[SECTION_POLICY];
    return fail(error, RATION_INVALID,
                "[policy %s] has no limits; add a line such as limits = 100/min",
                policy->scope.name);
}

/* A name goes into URLs, HTTP fields, metric labels and Redis keys, and is safe in all as it is. */
static ration_status begin_policy(struct reading *reading, char *name, ration_error *error)
{
    if (*name == '\0')
        return fail(error, RATION_INVALID, "the policy has no name; write [policy NAME]");
    for (size_t i = 0; name[i] != '\0'; i++) {
        bool mark = i > 0 && strchr("-_.", name[i]) != NULL;
        if (i == POLICY_MAX_NAME_LEN || !(is_letter(name[i]) || is_digit(name[i]) || mark))
            return fail(error, RATION_INVALID,
                        "\"%s\" cannot name a policy; write [policy NAME], with up to %d ASCII "
                        "letters and digits, and - _ or . after the first",
                        SHOWN(name), POLICY_MAX_NAME_LEN);
        name[i] = ascii_lower(name[i]);
    }
    return config_add_policy(reading->target.config, name, *reading->line, &reading->target.policy,
                             error);
}

static ration_status on_heading(void *context, char *title, ration_error *error)
{
    struct reading *reading = context;
    TRY(end_section(reading, error));
    const char *rest = title;
    enum section section = 0;
    while (section < SECTION_COUNT && !scan_word(&rest, section_names[section]))
        section++;
    bool named = section == SECTION_POLICY && !is_digit(*rest);
    if (section == SECTION_COUNT || (*rest != '\0' && !named))
        return fail(error, RATION_INVALID,
                    "there is no section [%s]; write [store], [policy NAME] or [server]",
                    SHOWN(title));
    if (!named && reading->heading_lines[section] != 0)
        return fail(error, RATION_INVALID, "[%s] is repeated from line %d; merge the two",
                    section_names[section], reading->heading_lines[section]);
    reading->in_section = true;
    reading->section = section;
    reading->heading_lines[section] = *reading->line;
    memset(reading->setting_lines, 0, sizeof reading->setting_lines);
    reading->target.policy = NULL;
    return named ? begin_policy(reading, unquote(trim(title + (rest - title))), error) : RATION_OK;
}

static bool is_named(const struct setting *setting, const char *name)
{
    const char *own = setting->name;
    while (*own != '\0' && (ascii_lower(*name) == *own || (*name == '-' && *own == '_'))) {
        own++;
        name++;
    }
    return *own == '\0' && scan_peek(&name) == '\0';
}

/* Anything else may be part of a secret that has slipped out of its line. */
static bool looks_like_a_name(const char *name)
{
    size_t len = 0;
    while (is_letter(name[len]) || name[len] == '_' || name[len] == '-' ||
           (len > 0 && is_digit(name[len])))
        len++;
    return len > 0 && len <= LONGEST_SHOWN_NAME && name[len] == '\0';
}

static ration_status unknown_setting(enum section section, const char *name, ration_error *error)
{
    if (!looks_like_a_name(name))
        return fail(error, RATION_INVALID, NOT_A_SETTING);
    char known[SHOWN_SIZE] = "";
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        size_t len = strlen(known);
        if (setting->section == section)
            snprintf(known + len, sizeof known - len, "%s%s", len > 0 ? ", " : "", setting->name);
    }
    return fail(error, RATION_INVALID, "[%s] has no setting \"%s\"; it takes %s",
                section_names[section], name, known);
}

static ration_status on_setting(void *context, const char *name, struct value value,
                                ration_error *error)
{
    struct reading *reading = context;
    if (!reading->in_section)
        return fail(error, RATION_INVALID,
                    "this stands before any section; put [store], [policy NAME] or [server] "
                    "above it, or # before it");
    size_t i = 0;
    while (i < SETTING_COUNT &&
           (settings[i].section != reading->section || !is_named(&settings[i], name)))
        i++;
    if (i == SETTING_COUNT)
        return unknown_setting(reading->section, name, error);
    if (reading->setting_lines[i] != 0)
        return fail(error, RATION_INVALID,
                    "%s is repeated from line %d; keep one (a list is one line, with commas)",
                    settings[i].name, reading->setting_lines[i]);
    reading->setting_lines[i] = *reading->line;
    ration_status status = setting_read(&settings[i], &reading->target, value, error);
    if (status != RATION_OK)
        error_prepend(error, "%s: ", settings[i].name);
    return status;
}

/* Last, since [store] and [server] may come after the policies. */
static void hand_down_defaults(ration_config *config)
{
    for (size_t i = 0; i < config->policy_count; i++) {
        ration_policy *policy = &config->policies[i]->policy;
        lanes_of_policy(policy->rules, policy->rule_count, policy->lanes);
        if (policy->on_failure == RATION_ON_FAILURE_UNSET)
            policy->on_failure = config->on_failure;
        if (policy->ipv6_prefix == 0)
            policy->ipv6_prefix = config->ipv6_prefix;
    }
}

ration_status sections_read(ration_config *config, const char *directory, int *line,
                            ration_error *error)
{
    struct reading reading = {.target = {.config = config, .directory = directory}, .line = line};
    struct line_handlers handlers = {on_heading, on_setting, &reading};
    TRY(lines_read(config->text, &handlers, line, error));
    TRY(end_section(&reading, error));
    *line = 0;
    if (!reading.in_section)
        return fail(error, RATION_INVALID,
                    "it is empty; begin with [policy NAME], then limits = 100/min");
    hand_down_defaults(config);
    return RATION_OK;
}
