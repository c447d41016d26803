/* What can be done about a take afterwards: give back, release, extend and settle. */
#ifndef RATION_AMEND_H
#define RATION_AMEND_H

#include "api/plan.h"

/* Gives back what `receipt` paid for the request, whatever the request's own receipt is. */
ration_status amend_undo(ration_store *store, const ration_request *request, struct receipt receipt,
                         ration_error *error);

/* Settles a take at what it cost, which frees the room of a receipt that nobody has. */
void amend_confirm(ration_store *store, const struct plan *take);

#endif
