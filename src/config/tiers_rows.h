/* The syntax of a tiers file: lines of a key and a tier, typed or saved from a spreadsheet. */
#ifndef RATION_CONFIG_TIERS_ROWS_H
#define RATION_CONFIG_TIERS_ROWS_H

#include "config/policy.h"

/* `key` may be changed in place, and has room to grow by two bytes. */
typedef ration_status row_visitor(void *context, char *key, const ration_policy *tier, int line,
                                  ration_error *error);

/* Cuts `text` up. It names tiers of `policy`. After a fault, `*line` is its line. */
ration_status tiers_rows_read(char *text, const ration_policy *policy, row_visitor *visit,
                              void *context, int *line, ration_error *error);

ration_status fail_no_such_tier(const ration_policy *policy, const char *name, ration_error *error);

#endif
