/* Charging takes that have been judged and accepted: first all the room is found, which can fail,
 * and only then is anything counted. */
#ifndef RATION_CHARGE_H
#define RATION_CHARGE_H

#include "store/local/held_call.h"

/* Charges every limit of every call, or none. The answers hold their verdicts, and get the figures
 * after the charge. */
ration_status charge_all(const struct held_call *held, size_t count, struct answer *answers,
                         struct shortfall *shortfall, ration_error *error);

#endif
