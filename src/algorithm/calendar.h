/* Where the periods of a calendar rule end. The count in between is a window's. */
#ifndef RATION_CALENDAR_H
#define RATION_CALENDAR_H

#include "ration.h"

/* The first start of a period that is later than `unix_us`. Both are Unix time. The rule has
 * passed rule_check(), which loads its zone. */
int64_t calendar_next_start_us(const ration_rule *rule, int64_t unix_us);

#endif
