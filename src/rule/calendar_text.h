/* The parts of a calendar rule as text: its period, "tz=Europe/Berlin" and "from=2024-01-31". */
#ifndef RATION_CALENDAR_TEXT_H
#define RATION_CALENDAR_TEXT_H

#include "ration.h"

/* "day" for RATION_DAY; NULL if no calendar has such a period. */
const char *calendar_period_name(int64_t period_us);

/* Each reads what follows the "=". */
ration_status scan_time_zone(const char **text, ration_calendar *calendar, ration_error *error);
ration_status scan_from_day(const char **text, ration_calendar *calendar, ration_error *error);

/* Writes the options that are set, each after a space. Returns `text`. */
char *calendar_format(ration_calendar calendar, char text[RATION_TEXT_SIZE]);

#endif
