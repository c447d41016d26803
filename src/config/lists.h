/* The value of a setting, and the readers and writers of those that are lists. */
#ifndef RATION_CONFIG_LISTS_H
#define RATION_CONFIG_LISTS_H

#include "config/config.h"

struct value {
    ration_config *config;
    ration_policy *policy; /* NULL outside a [policy] */
    ration_policy *tier;   /* whose limits are meant: the policy's own, or those of tier.NAME */
    void *field;           /* the one that the setting's row names */
    char *text;            /* trimmed, and without the quotes that enclosed it */
    const char *comment;   /* from its ";" or "#"; "" if there is none */
    bool quoted;
};

/* The text is not empty. It may be cut up, and pointed into. */
typedef ration_status value_reader(const struct value *value, ration_error *error);
/* Writes what the reader would read back, or nothing if the setting is not in use. */
typedef void value_writer(struct page *page, const struct value *value);

value_reader read_rules, read_steps, read_networks, read_patterns, read_headers, read_statuses;
value_writer write_rules, write_steps, write_networks, write_patterns, write_headers;

/* Points the field at a copy of `text`. */
ration_status value_keep(const struct value *value, const char *text, ration_error *error);

#endif
