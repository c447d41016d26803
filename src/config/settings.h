/* Every setting of a policy file, and how its value is read. */
#ifndef RATION_CONFIG_SETTINGS_H
#define RATION_CONFIG_SETTINGS_H

#include "config/config.h"
#include "config/lines.h"

enum section { SECTION_STORE, SECTION_POLICY, SECTION_SERVER, SECTION_COUNT };

struct target {
    ration_config *config;
    ration_policy *policy; /* NULL outside a [policy] */
    const char *directory; /* NULL if the file has none */
};

struct setting {
    enum section section;
    const char *name;
    ration_status (*read)(const struct target *target, struct value value, ration_error *error);
};

#define SETTING_COUNT 17
extern const struct setting settings[SETTING_COUNT];

ration_status setting_read(const struct setting *setting, const struct target *target,
                           struct value value, ration_error *error);

/* In the order of ration_headers, and then NULL. */
extern const char *const headers_words[];

#endif
