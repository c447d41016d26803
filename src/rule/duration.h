/* Durations as text, and in whole units. */
#ifndef RATION_DURATION_H
#define RATION_DURATION_H

#include "ration.h"

/* Reads one term, or several as in "1h30m". `lead` is the text before the duration, which a message
 * repeats in its suggestion. */
ration_status scan_duration(const char **text, const char *lead, int64_t *duration_us,
                            ration_error *error);

/* RATION_MONTH or RATION_YEAR, which only a calendar has, or else 0. */
int64_t scan_month_or_year(const char **text);

#endif
