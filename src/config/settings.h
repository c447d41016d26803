/* The table of settings. A new setting is one row of it, with its reader and its writer. */
#ifndef RATION_CONFIG_SETTINGS_H
#define RATION_CONFIG_SETTINGS_H

#include "base/page.h"
#include "config/config.h"
#include "config/lines.h"

enum section { SECTION_STORE, SECTION_POLICY, SECTION_SERVER, SECTION_COUNT };
extern const char *const section_names[SECTION_COUNT];

/* What a setting is read into, or written from. */
struct subject {
    ration_config *config;
    ration_policy *policy; /* NULL outside a [policy]; for tier.NAME, that tier */
};

struct setting {
    enum section section;
    const char *name;       /* one that ends in a dot is followed by the name of a tier */
    const char *by_default; /* read before the file's own value; NULL if there is none */
    /* The value is not empty. It may be cut up, and pointed into. */
    ration_status (*read)(const struct subject *subject, struct value value, ration_error *error);
    /* Writes what `read` would read back, or nothing if the setting is not in use. */
    void (*write)(struct page *page, const struct subject *subject);
    const char *if_unset; /* a remark to list in place of nothing; may be NULL */
};

/* In the order of a listing. The last row has no name. */
#define MAX_SETTINGS 64
extern const struct setting settings[];

static inline bool setting_is_per_tier(const struct setting *setting)
{
    return setting->name[strlen(setting->name) - 1] == '.';
}

#endif
