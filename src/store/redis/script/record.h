/* What a script answers: a record for each call, with ";" between them. */
#ifndef RATION_RECORD_H
#define RATION_RECORD_H

#include "store/redis/script/scripts.h"
#include "store/store.h"

/* Whether the take has changed nothing, and has to be sent again with its counter's side hash. */
bool record_asks_for_side(const char *record);

ration_status record_read_take(const struct script *script, const char *record,
                               const struct call *call, struct answer *answer, ration_error *error);

/* Of a give-back or a clear. */
ration_status record_read_change(const char *record, bool *changed, ration_error *error);

#endif
