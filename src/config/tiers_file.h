/* The `tiers` file, which says who is in which tier: a value, an address or a network on each row.
 *
 * Values and networks are kept apart: a client picks its headers, and one that reads "10.0.0.1"
 * must not earn that address's tier. */
#ifndef RATION_CONFIG_TIERS_FILE_H
#define RATION_CONFIG_TIERS_FILE_H

#include "config/config.h"

/* Reads the file of each policy that names one. Policies that name the same file share it. A fault
 * is reported with its file and line. */
ration_status tiers_files_load(ration_config *config, ration_error *error);

bool tiers_file_is_empty(const struct tiers_file *file);

/* Of a key's listed part. Either may be empty. */
struct listed_value {
    struct span text;   /* from key_spell() */
    struct span digest; /* from key_digest() */
};

/* The tier of that very value, or NULL. */
const ration_policy *tier_of_value(const ration_policy *policy, struct listed_value value);
/* The same, else that of the narrowest network around `client`, which may be NULL, else that of the
 * first row with a * that fits the value. `room` is as long as the value. */
const ration_policy *tier_listed(const ration_policy *policy, struct listed_value value,
                                 const struct network *client, char *room);

#endif
