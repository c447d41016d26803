/* The table of settings. A new setting is one row of it. */
#ifndef RATION_CONFIG_SETTINGS_H
#define RATION_CONFIG_SETTINGS_H

#include "config/lists.h"

enum section { SECTION_STORE, SECTION_POLICY, SECTION_SERVER, SECTION_COUNT };
extern const char *const section_names[SECTION_COUNT];

/* Its name is followed by that of a tier. */
#define TIER_SETTING "tier."

struct setting {
    enum section section;
    size_t offset; /* of its field: in the policy, or for another section in the config */
    const char *name;
    const char *by_default; /* read before the file's own value; if NULL, the field is zero */
    value_reader *read;
    value_writer *write;
    const char *if_unset; /* a remark to list if nothing is written; may be NULL */
};

/* In the order of a listing. The last row has no name. */
#define MAX_SETTINGS 64
extern const struct setting setting_table[];

/* A value without text. `policy` is NULL outside a [policy]. */
struct value value_of(const struct setting *setting, ration_config *config, ration_policy *policy);

#endif
