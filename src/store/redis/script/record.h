/* What scripts/jobs.lua answers: a record for each step, with ";" between them. */
#ifndef RATION_RECORD_H
#define RATION_RECORD_H

#include "store/redis/script/request.h"

/* Writes an answer for each call of a take; one whose keys had no room gets RATION_FULL. The parts
 * of any other job add to one answer. Fails for a record that is neither. */
ration_status record_read(const char *record, const struct step *step, struct answer *answers,
                          ration_error *error);

#endif
