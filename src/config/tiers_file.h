/* The `tiers` file, which says who is in which tier. A line is a value, an address or a network,
 * and then a tier.
 *
 * Values and networks are kept apart: a client picks its headers, and one that reads "10.0.0.1"
 * must not earn that address's tier. */
#ifndef RATION_CONFIG_TIERS_FILE_H
#define RATION_CONFIG_TIERS_FILE_H

#include "config/config.h"

/* Reads the file of each policy that names one. Policies that name the same file share it. A fault
 * is reported with its file and line. */
ration_status tiers_files_load(ration_config *config, ration_error *error);
void tiers_files_free(ration_config *config);

bool tiers_file_is_empty(const struct tiers_file *file);

/* For a policy that has a file. Each is NULL for whoever is not in it. The value is that of the
 * key's listed part, as key_value_spell() gives it. Of networks, the narrowest counts. */
const ration_policy *tier_of_value(const ration_policy *policy, struct span value);
const ration_policy *tier_of_address(const ration_policy *policy, const ration_address *client);

#endif
