#ifndef RATION_VERIFY_H
#define RATION_VERIFY_H

#include "store/local/table/table.h"

/* Checks that the entries of a live log or receipt list are in order. */
ration_status verify_ring(const struct place *place, const struct slot *slot, ration_error *error);

#endif
