/* What a script answers: a record for each step, with ";" between them. */
#ifndef RATION_RECORD_H
#define RATION_RECORD_H

#include "store/redis/script/request.h"

/* Whether the step has changed nothing, and has to be sent again as a thorough one. */
bool record_asks_again(const char *record);

/* Writes an answer for each of the step's calls. */
ration_status record_read_take(const struct script *script, const char *record,
                               const struct step *step, struct answer *answers,
                               ration_error *error);

/* Of an amendment, a clear or a block: 1 or 0 for whether it was done, or a duration. */
ration_status record_read_number(const char *record, int64_t *number, ration_error *error);

#endif
