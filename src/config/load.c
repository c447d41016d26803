/* Making a ration_config, from a file, from text or from settings: which section each setting
 * belongs to, and that none is unknown, repeated or missing. */
#include "config/complete.h"
#include "config/files.h"
#include "config/lines.h"
#include "config/settings.h"

#include <limits.h>
#include <stdlib.h>

#define MAX_FILE_MIB 4
#define LONGEST_SHOWN_NAME 20

struct reader {
    ration_config *config;
    ration_policy *policy; /* of the section being read, or NULL */
    enum section section;  /* SECTION_COUNT before the first */
    int line;              /* 0 for the file as a whole */
    int heading_lines[SECTION_COUNT];
    int setting_lines[MAX_SETTINGS]; /* in this section */
};

/* A good name is put in lower case. */
static ration_status check_name(char *name, const char *what, const char *form, ration_error *error)
{
    if (*name == '\0')
        return fail(error, RATION_INVALID, "the %s has no name; write %s", what, form);
    if (!is_scope_name(name))
        return fail(error, RATION_INVALID,
                    "\"%s\" cannot name a %s; write %s, with up to %d ASCII letters and digits, "
                    "and - _ or . after the first",
                    SHOWN(name), what, form, POLICY_MAX_NAME_LEN);
    span_lower(span_of(name), name);
    return RATION_OK;
}

/* ---- Settings -------------------------------------------------------------------------------- */

static bool is_named(const struct setting *setting, const char *name)
{
    const char *own = setting->name;
    while (*own != '\0' && (ascii_lower(*name) == *own || (*name == '-' && *own == '_'))) {
        own++;
        name++;
    }
    return *own == '\0' && (*name == '\0' || strcmp(setting->name, TIER_SETTING) == 0);
}

/* The table's last row if there is none. */
static const struct setting *find_setting(enum section section, const char *name)
{
    const struct setting *setting = setting_table;
    while (setting->name != NULL && (setting->section != section || !is_named(setting, name)))
        setting++;
    return setting;
}

static ration_status fail_for_unknown(enum section section, const char *name, ration_error *error)
{
    /* Anything but a name may be part of a secret that has slipped out of its line. */
    if (!span_is_name(span_of(name)) || is_digit(*name) || *name == '.' ||
        strlen(name) > LONGEST_SHOWN_NAME)
        return fail(error, RATION_INVALID, NOT_A_SETTING);
    struct page known = PAGE_OF_SIZE(2 * SHOWN_SIZE);
    for (const struct setting *setting = setting_table; setting->name != NULL; setting++)
        if (setting->section == section)
            page_put_item(&known, known.len,
                          is_named(setting, "tier.NAME") ? "tier.NAME" : setting->name);
    return fail(error, RATION_INVALID, "[%s] has no setting \"%s\"; it takes %s",
                section_names[section], name, page_end(&known));
}

static ration_status fail_for_repeat(const char *name, int line, ration_error *error)
{
    return fail(error, RATION_INVALID,
                "%s is repeated from line %d; keep one (a list is one line, with commas)", name,
                line);
}

static ration_status add_tier(struct value *value, char *name, int line, ration_error *error)
{
    ration_policy *policy = value->policy;
    struct owned *owned = &value->config->owned;
    TRY(check_name(name, "tier", "tier.NAME", error));
    const ration_policy *earlier = policy_find_tier(policy, name);
    if (earlier != NULL)
        return fail_for_repeat("this tier", earlier->line, error);
    if (policy->tier_count == POLICY_MAX_TIERS)
        return fail(error, RATION_INVALID, "a policy has at most %d tiers", POLICY_MAX_TIERS);
    policy->tiers = owned_grow(owned, policy->tiers, policy->tier_count, sizeof(ration_policy *));
    value->tier = owned_zeroes(owned, 1, sizeof *value->tier);
    if (policy->tiers == NULL || value->tier == NULL)
        return fail_no_memory(error);
    *value->tier = (ration_policy){.tier_name = name, .line = line};
    policy->tiers[policy->tier_count++] = value->tier;
    return RATION_OK;
}

static ration_status read_setting(struct reader *reader, struct line line, ration_error *error)
{
    if (reader->section == SECTION_COUNT)
        return fail(error, RATION_INVALID,
                    "this stands before any section; put [store], [policy NAME] or [server] "
                    "above it, or # before it");
    const struct setting *setting = find_setting(reader->section, line.name);
    if (setting->name == NULL)
        return fail_for_unknown(reader->section, line.name, error);

    struct value value = value_of(setting, reader->config, reader->policy);
    value.text = line.value;
    value.comment = line.comment;
    value.quoted = line.quoted;
    char *tier_name = line.name + strlen(setting->name);
    int *earlier_line = &reader->setting_lines[setting - setting_table];
    if (strcmp(setting->name, TIER_SETTING) == 0)
        TRY(add_tier(&value, tier_name, reader->line, error));
    else if (*earlier_line != 0)
        return fail_for_repeat(setting->name, *earlier_line, error);
    *earlier_line = reader->line;
    if (*value.text == '\0')
        return fail(error, RATION_INVALID, "%s%s: it has no value; %s", setting->name, tier_name,
                    *value.comment != '\0' ? "put one that starts with ; or # in quotes"
                                           : "give one on the same line, or remove the line");
    ration_status status = setting->read(&value, error);
    return fail_within(error, status, "%s%s: ", setting->name, tier_name);
}

static ration_status read_default(const struct reader *reader, const struct setting *setting,
                                  const char *text, ration_error *error)
{
    struct value value = value_of(setting, reader->config, reader->policy);
    value.text = owned_copy(&reader->config->owned, span_of(text));
    return value.text != NULL ? setting->read(&value, error) : fail_no_memory(error);
}

/* Of the policy being read, or else of the other sections. */
static ration_status read_defaults(const struct reader *reader, ration_error *error)
{
    for (const struct setting *setting = setting_table; setting->name != NULL; setting++)
        if (setting->by_default != NULL &&
            (setting->section == SECTION_POLICY) == (reader->policy != NULL))
            TRY(read_default(reader, setting, setting->by_default, error));
    return RATION_OK;
}

/* ---- Sections -------------------------------------------------------------------------------- */

static ration_status add_policy(struct reader *reader, char *name, ration_error *error)
{
    ration_config *config = reader->config;
    size_t index = config->policy_count;
    TRY(check_name(name, "policy", "[policy NAME]", error));
    struct lookup_entry first = {.value = (uint32_t)index, .line = reader->line};
    TRY(lookup_add(&config->policies_by_name, &config->owned, 0, span_of(name), &first, error));
    if (first.value != index)
        return fail(error, RATION_INVALID,
                    "[policy %s] is repeated from line %d; merge the two, or rename one", name,
                    first.line);
    config->policies = owned_grow(&config->owned, config->policies, index, sizeof(ration_policy *));
    ration_policy *policy = owned_zeroes(&config->owned, 1, sizeof *policy);
    if (config->policies == NULL || policy == NULL)
        return fail_no_memory(error);
    *policy = (ration_policy){.scope = scope_named(name), .index = index, .line = reader->line};
    reader->policy = config->policies[config->policy_count++] = policy;
    ration_status status = read_defaults(reader, error);
    policy->sets_key = false; /* Only the file's own counts. */
    return status;
}

static ration_status check_policy(const ration_policy *policy, ration_error *error)
{
    if (policy->rule_count == 0)
        return fail(error, RATION_INVALID,
                    "[policy %s] has no limits; add a line such as limits = 100/min",
                    policy->scope.name);
    if (policy->info.count != NULL && policy->info.needs & (RATION_NEEDS_END | RATION_NEEDS_COSTS))
        return fail(error, RATION_INVALID,
                    "[policy %s] has a count, which takes nothing before the response, so it can "
                    "have no lease and no unit; put those in a policy of their own",
                    policy->scope.name);
    return RATION_OK;
}

static ration_status end_section(struct reader *reader, ration_error *error)
{
    ration_policy *policy = reader->policy;
    if (policy == NULL)
        return RATION_OK;
    ration_status status = check_policy(policy, error);
    if (status != RATION_OK)
        reader->line = policy->line;
    else if (policy->match_header_count > 0 && policy->match.count == 0)
        return read_default(reader, find_setting(SECTION_POLICY, "match"), "/*", error);
    return status;
}

static ration_status read_heading(struct reader *reader, char *heading, ration_error *error)
{
    TRY(end_section(reader, error));
    const char *rest = heading;
    enum section section = 0;
    while (section < SECTION_COUNT && !scan_word(&rest, section_names[section]))
        section++;
    bool named = section == SECTION_POLICY && !is_digit(*rest);
    if (section == SECTION_COUNT || (*rest != '\0' && !named))
        return fail(error, RATION_INVALID,
                    "there is no section [%s]; write [store], [policy NAME] or [server]",
                    SHOWN(heading));
    if (!named && reader->heading_lines[section] != 0)
        return fail(error, RATION_INVALID, "[%s] is repeated from line %d; merge the two",
                    section_names[section], reader->heading_lines[section]);
    reader->section = section;
    reader->heading_lines[section] = reader->line;
    memset(reader->setting_lines, 0, sizeof reader->setting_lines);
    reader->policy = NULL;
    return named ? add_policy(reader, unquote(trim(heading + (rest - heading))), error) : RATION_OK;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static ration_status read_lines(struct reader *reader, char *rest, ration_error *error)
{
    for (char *text; (text = next_line(&rest)) != NULL;) {
        reader->line++;
        struct line line;
        TRY(line_split(trim(text), &line, error));
        if (line.heading != NULL)
            TRY(read_heading(reader, line.heading, error));
        else if (line.name != NULL)
            TRY(read_setting(reader, line, error));
    }
    if (reader->section != SECTION_COUNT)
        return end_section(reader, error);
    reader->line = 0;
    return fail(error, RATION_INVALID,
                "it is empty; begin with [policy NAME], then limits = 100/min");
}

static ration_status read_text(struct reader *reader, struct span text, ration_error *error)
{
    TRY(text_check(text.from, span_len(text), MAX_FILE_MIB, error));
    char *copy = owned_copy(&reader->config->owned, text);
    return copy != NULL ? read_lines(reader, copy, error) : fail_no_memory(error);
}

static ration_status read_file(struct reader *reader, ration_error *error)
{
    ration_config *config = reader->config;
    /* With links followed, so that every way to the file leads to one store. A pipe has none. */
    char real[PATH_MAX];
    if (realpath(config->name, real) != NULL &&
        (config->path = owned_copy(&config->owned, span_of(real))) == NULL)
        return fail_no_memory(error);
    char *text;
    TRY(file_read(config, "policy file", config->name, MAX_FILE_MIB, &text, error));
    return read_lines(reader, text, error);
}

static ration_status read_given(struct reader *reader, const ration_setting *given, size_t count,
                                ration_error *error)
{
    struct owned *owned = &reader->config->owned;
    for (size_t i = 0; i < count; i++) {
        if (given[i].section == NULL || given[i].name == NULL || given[i].value == NULL)
            return fail(error, RATION_INVALID, "a setting's section, name or value is NULL");
        char *heading = owned_copy(owned, span_of(given[i].section));
        char *name = owned_copy(owned, span_of(given[i].name));
        char *value = owned_copy(owned, span_of(given[i].value));
        if (heading == NULL || name == NULL || value == NULL)
            return fail_no_memory(error);
        reader->line++;
        if (i == 0 || strcmp(given[i].section, given[i - 1].section) != 0)
            TRY(read_heading(reader, trim(heading), error));
        struct line line = {.name = trim(name), .value = trim(value), "", .quoted = true};
        ration_status status = read_setting(reader, line, error);
        TRY(fail_within(error, status, "[%s] ", SHOWN(given[i].section)));
    }
    return end_section(reader, error);
}

/* Completes the config and puts it in `*config`, or frees it. */
static ration_status finish(ration_status status, const struct reader *reader,
                            ration_config **config, ration_error *error)
{
    if (status == RATION_OK)
        status = config_complete(reader->config, error);
    if (status == RATION_OK)
        *config = reader->config;
    else
        ration_config_free(reader->config);
    return status;
}

/* After a failure there is nothing to finish. */
static ration_status start(struct reader *reader, const char *name, ration_error *error)
{
    ration_config *config = calloc(1, sizeof *config);
    *reader = (struct reader){.config = config, .section = SECTION_COUNT};
    if (config != NULL && (config->name = owned_copy(&config->owned, span_of(name))) != NULL &&
        read_defaults(reader, error) == RATION_OK)
        return RATION_OK;
    ration_config_free(config);
    return fail_no_memory(error);
}

static ration_status blame(ration_status status, const struct reader *reader, ration_error *error)
{
    if (reader->line == 0)
        return fail_within(error, status, "%s: ", SHOWN(reader->config->name));
    return fail_within(error, status, "%s:%d: ", SHOWN(reader->config->name), reader->line);
}

ration_status ration_config_parse(const char *text, size_t len, const char *name,
                                  ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (text == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the text or the place for the policy file is NULL");
    struct reader reader;
    TRY(start(&reader, name != NULL ? name : "policy file", error));
    ration_status status = read_text(&reader, span_at(text, len), error);
    return finish(blame(status, &reader, error), &reader, config, error);
}

ration_status ration_config_load(const char *path, ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (path == NULL || config == NULL)
        return fail(error, RATION_INVALID, "the path or the place for the policy file is NULL");
    struct reader reader;
    TRY(start(&reader, path, error));
    return finish(blame(read_file(&reader, error), &reader, error), &reader, config, error);
}

ration_status ration_config_make(const ration_setting *settings, size_t count,
                                 ration_config **config, ration_error *error)
{
    if (config != NULL)
        *config = NULL;
    if (settings == NULL || count == 0 || config == NULL)
        return fail(error, RATION_INVALID, "there are no settings, or no place for the result");
    struct reader reader;
    TRY(start(&reader, "settings", error));
    return finish(read_given(&reader, settings, count, error), &reader, config, error);
}

void ration_config_free(ration_config *config)
{
    if (config != NULL)
        owned_free(&config->owned);
    free(config);
}
