/* The `key` setting: which parts of an HTTP request make its key, as in "header:X-Api-Key+path". */
#ifndef RATION_CONFIG_KEY_RECIPE_H
#define RATION_CONFIG_KEY_RECIPE_H

#include "config/owned.h"

/* The later a source stands, the better its value tells one customer from another. */
enum key_source {
    FROM_GLOBAL,
    FROM_IP,
    FROM_METHOD,
    FROM_PATH,
    FROM_HOST,
    FROM_QUERY,
    FROM_HEADER
};
extern const char *const key_source_names[];

struct key_part {
    enum key_source source;
    const char *name;    /* of a header or a query parameter */
    bool is_credentials; /* a header whose value is a scheme and a secret: "Bearer abc" */
};

#define KEY_MAX_PARTS 8

struct key_recipe {
    const char *text;
    size_t part_count;
    /* The part whose values a tiers file lists. NULL if it can list only addresses. */
    const struct key_part *listed;
    bool needs_route; /* it has more than addresses and headers */
    bool needs_path;  /* it has the path or a query parameter */
    struct key_part parts[];
};

/* Cuts `text` up, and points into it. */
ration_status key_recipe_parse(char *text, struct owned *owned, const struct key_recipe **recipe,
                               ration_error *error);

#endif
