#include "config/sections.h"

#include "config/describe.h"
#include "config/settings.h"

#define LONGEST_SHOWN_NAME 20

struct reader {
    struct subject subject; /* the section being read */
    int line;
    bool in_section;
    enum section section;
    int heading_lines[SECTION_COUNT]; /* of the latest of each kind */
    int setting_lines[MAX_SETTINGS];  /* in this section */
};

/* Names go into URLs, HTTP fields, metric labels and Redis keys, and are safe in all as they are.
 * A good one is put in lower case. */
static ration_status check_name(char *name, const char *what, const char *form, ration_error *error)
{
    if (*name == '\0')
        return fail(error, RATION_INVALID, "the %s has no name; write %s", what, form);
    for (size_t i = 0; name[i] != '\0'; i++) {
        bool mark = i > 0 && strchr("-_.", name[i]) != NULL;
        if (i == POLICY_MAX_NAME_LEN || !(is_letter(name[i]) || is_digit(name[i]) || mark))
            return fail(error, RATION_INVALID,
                        "\"%s\" cannot name a %s; write %s, with up to %d ASCII letters and "
                        "digits, and - _ or . after the first",
                        SHOWN(name), what, form, POLICY_MAX_NAME_LEN);
        name[i] = ascii_lower(name[i]);
    }
    return RATION_OK;
}

/* The name of a setting that is per tier only has to start the same. */
static bool is_named(const struct setting *setting, const char *name)
{
    const char *own = setting->name;
    while (*own != '\0' && (ascii_lower(*name) == *own || (*name == '-' && *own == '_'))) {
        own++;
        name++;
    }
    return *own == '\0' && (*name == '\0' || setting_is_per_tier(setting));
}

/* The table's last row if there is none. */
static const struct setting *find_setting(enum section section, const char *name)
{
    const struct setting *setting = settings;
    while (setting->name != NULL && (setting->section != section || !is_named(setting, name)))
        setting++;
    return setting;
}

/* ---- Sections -------------------------------------------------------------------------------- */

static ration_status read_default(const struct subject *subject, const struct setting *setting,
                                  const char *value, ration_error *error)
{
    char *text = owned_copy(&subject->config->owned, value);
    if (text == NULL)
        return fail_no_memory(error);
    return setting->read(subject, (struct value){.text = text, .comment = "", .is_default = true},
                         error);
}

static ration_status read_defaults(const struct subject *subject, enum section section,
                                   ration_error *error)
{
    for (const struct setting *setting = settings; setting->name != NULL; setting++)
        if (setting->section == section && setting->by_default != NULL)
            TRY(read_default(subject, setting, setting->by_default, error));
    return RATION_OK;
}

static ration_status check_policy(const ration_policy *policy, ration_error *error)
{
    if (policy->rule_count == 0)
        return fail(error, RATION_INVALID,
                    "[policy %s] has no limits; add a line such as limits = 100/min",
                    policy->scope.name);
    if (policy->counts && policy_needs(policy) & (RATION_NEEDS_END | RATION_NEEDS_COSTS))
        return fail(error, RATION_INVALID,
                    "[policy %s] has a count, which takes nothing before the response, so it can "
                    "have no lease and no unit; put those in a policy of their own",
                    policy->scope.name);
    return RATION_OK;
}

static ration_status end_section(struct reader *reader, ration_error *error)
{
    ration_policy *policy = reader->subject.policy;
    if (policy == NULL)
        return RATION_OK;
    ration_status status = check_policy(policy, error);
    if (status != RATION_OK)
        reader->line = policy->line;
    else if (policy->match_header_count > 0 && policy->match_count == 0)
        return read_default(&reader->subject, find_setting(SECTION_POLICY, "match"), "/*", error);
    return status;
}

static ration_status begin_policy(struct reader *reader, char *name, ration_error *error)
{
    struct subject *subject = &reader->subject;
    TRY(check_name(name, "policy", "[policy NAME]", error));
    TRY(config_add_policy(subject->config, name, reader->line, &subject->policy, error));
    return read_defaults(subject, SECTION_POLICY, error);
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
    reader->in_section = true;
    reader->section = section;
    reader->heading_lines[section] = reader->line;
    memset(reader->setting_lines, 0, sizeof reader->setting_lines);
    reader->subject.policy = NULL;
    if (!named)
        return RATION_OK;
    return begin_policy(reader, unquote(trim(heading + (rest - heading))), error);
}

/* ---- Settings -------------------------------------------------------------------------------- */

/* Anything else may be part of a secret that has slipped out of its line. */
static bool looks_like_a_name(const char *name)
{
    size_t len = 0;
    while (is_letter(name[len]) || name[len] == '_' || name[len] == '-' ||
           (len > 0 && (is_digit(name[len]) || name[len] == '.')))
        len++;
    return len > 0 && len <= LONGEST_SHOWN_NAME && name[len] == '\0';
}

static ration_status unknown_setting(enum section section, const char *name, ration_error *error)
{
    if (!looks_like_a_name(name))
        return fail(error, RATION_INVALID, NOT_A_SETTING);
    struct page known = {.text = (char[2 * SHOWN_SIZE]){0}, .size = 2 * SHOWN_SIZE};
    for (const struct setting *setting = settings; setting->name != NULL; setting++) {
        if (setting->section != section)
            continue;
        page_put(&known, known.len > 0 ? ", " : "");
        page_put(&known, setting->name);
        page_put(&known, setting_is_per_tier(setting) ? "NAME" : "");
    }
    return fail(error, RATION_INVALID, "[%s] has no setting \"%s\"; it takes %s",
                section_names[section], name, page_end(&known));
}

static ration_status repeated(const char *name, int line, ration_error *error)
{
    return fail(error, RATION_INVALID,
                "%s is repeated from line %d; keep one (a list is one line, with commas)", name,
                line);
}

/* Adds a tier to the subject's policy, and makes that tier the subject. */
static ration_status begin_tier(struct subject *subject, char *name, int line, ration_error *error)
{
    TRY(check_name(name, "tier", "tier.NAME", error));
    ration_policy **end = &subject->policy->tiers;
    for (size_t count = 1; *end != NULL; end = &(*end)->next_tier) {
        if (strcmp((*end)->tier_name, name) == 0)
            return repeated("this tier", (*end)->line, error);
        if (++count > POLICY_MAX_TIERS)
            return fail(error, RATION_INVALID, "a policy has at most %d tiers", POLICY_MAX_TIERS);
    }
    subject->policy = *end = owned_zeroes(&subject->config->owned, 1, sizeof **end);
    if (*end == NULL)
        return fail_no_memory(error);
    **end = (ration_policy){.tier_name = name, .line = line};
    return RATION_OK;
}

static ration_status read_value(const struct setting *setting, const struct subject *subject,
                                struct value value, ration_error *error)
{
    if (*value.text == '\0')
        return fail(error, RATION_INVALID, "it has no value; %s",
                    *value.comment != '\0' ? "put one that starts with ; or # in quotes"
                                           : "give one on the same line, or remove the line");
    return setting->read(subject, value, error);
}

static ration_status read_setting(struct reader *reader, char *name, struct value value,
                                  ration_error *error)
{
    if (!reader->in_section)
        return fail(error, RATION_INVALID,
                    "this stands before any section; put [store], [policy NAME] or [server] "
                    "above it, or # before it");
    const struct setting *setting = find_setting(reader->section, name);
    if (setting->name == NULL)
        return unknown_setting(reader->section, name, error);

    struct subject subject = reader->subject;
    int *earlier_line = &reader->setting_lines[setting - settings];
    if (subject.policy != NULL && setting_is_per_tier(setting))
        TRY(begin_tier(&subject, name + strlen(setting->name), reader->line, error));
    else if (*earlier_line != 0)
        return repeated(setting->name, *earlier_line, error);
    *earlier_line = reader->line;
    ration_status status = read_value(setting, &subject, value, error);
    if (status != RATION_OK)
        error_prepend(error, "%s%s: ", setting->name, name + strlen(setting->name));
    return status;
}

/* ---- The whole ------------------------------------------------------------------------------- */

static ration_status begin(struct reader *reader, ration_config *config, ration_error *error)
{
    *reader = (struct reader){.subject.config = config};
    TRY(read_defaults(&reader->subject, SECTION_STORE, error));
    return read_defaults(&reader->subject, SECTION_SERVER, error);
}

static ration_status read_lines(struct reader *reader, char *rest, ration_error *error)
{
    for (char *text; (text = next_line(&rest)) != NULL;) {
        reader->line++;
        struct line line;
        TRY(line_split(text, &line, error));
        if (line.heading != NULL)
            TRY(read_heading(reader, line.heading, error));
        else if (line.name != NULL)
            TRY(read_setting(reader, line.name, line.value, error));
    }
    if (reader->in_section)
        return end_section(reader, error);
    reader->line = 0;
    return fail(error, RATION_INVALID,
                "it is empty; begin with [policy NAME], then limits = 100/min");
}

ration_status sections_read_text(ration_config *config, char *text, int *line, ration_error *error)
{
    struct reader reader;
    TRY(begin(&reader, config, error));
    ration_status status = read_lines(&reader, text, error);
    *line = reader.line;
    return status;
}

static ration_status read_given(struct reader *reader, const ration_setting *given,
                                bool begins_section, ration_error *error)
{
    struct owned *owned = &reader->subject.config->owned;
    char *heading = owned_copy(owned, given->section);
    char *name = owned_copy(owned, given->name);
    char *text = owned_copy(owned, given->value);
    if (heading == NULL || name == NULL || text == NULL)
        return fail_no_memory(error);
    if (begins_section)
        TRY(read_heading(reader, trim(heading), error));
    struct value value = {.text = trim(text), .comment = "", .quoted = true};
    ration_status status = read_setting(reader, trim(name), value, error);
    if (status != RATION_OK)
        error_prepend(error, "[%s] ", SHOWN(given->section));
    return status;
}

ration_status sections_read_settings(ration_config *config, const ration_setting *given,
                                     size_t count, ration_error *error)
{
    struct reader reader;
    TRY(begin(&reader, config, error));
    for (size_t i = 0; i < count; i++) {
        if (given[i].section == NULL || given[i].name == NULL || given[i].value == NULL)
            return fail(error, RATION_INVALID, "a setting's section, name or value is NULL");
        reader.line++;
        bool begins_section = i == 0 || strcmp(given[i].section, given[i - 1].section) != 0;
        TRY(read_given(&reader, &given[i], begins_section, error));
    }
    return end_section(&reader, error);
}
