/* The `key` setting: which parts of an HTTP request make its key, as in "header:X-Api-Key+path". */
#ifndef RATION_CONFIG_KEY_RECIPE_H
#define RATION_CONFIG_KEY_RECIPE_H

#include "config/owned.h"

#define KEY_MAX_PARTS 8

struct key_recipe {
    const char *text;
    size_t part_count;
    /* The part whose values a tiers file lists. NULL if it can list only addresses. */
    const ration_key_part *listed;
    unsigned sources; /* a SOURCE() bit for each that it has */
    ration_key_part parts[KEY_MAX_PARTS];
};

#define SOURCE(name) (1U << RATION_KEY_##name)
#define PATH_SOURCES (SOURCE(PATH) | SOURCE(QUERY))
#define ROUTE_SOURCES (SOURCE(METHOD) | SOURCE(HOST) | PATH_SOURCES)
#define SECRET_SOURCES (SOURCE(QUERY) | SOURCE(COOKIE) | SOURCE(VARIABLE) | SOURCE(HEADER))

/* Of an application's own key, which is like a variable without a name. */
extern const struct key_recipe app_key_recipe;

/* The word that a part's values follow in a key: "header", or "app". */
const char *key_label(const ration_key_part *part);

/* Cuts `text` up, and points into it. */
ration_status key_recipe_parse(char *text, struct owned *owned, const struct key_recipe **recipe,
                               ration_error *error);

#endif
