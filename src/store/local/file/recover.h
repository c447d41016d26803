#ifndef RATION_RECOVER_H
#define RATION_RECOVER_H

#include "store/local/table/table.h"

/* Makes a file whole whose pages are not all of one instant: a copy made while it was in use, or
 * what reached the disk before a power cut. It holds every lock, and may be interrupted and
 * repeated. Damage of any other kind is left for ration_verify() to report. */
ration_status recover_table(struct table *table, ration_error *error);

#endif
