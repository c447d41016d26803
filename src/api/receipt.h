/* Between the caller's receipts and the stores' tickets. */
#ifndef RATION_RECEIPT_H
#define RATION_RECEIPT_H

#include "store.h"

ration_status ticket_draw(struct ticket *ticket, ration_error *error);
ration_status ticket_read(const ration_receipt *receipt, struct ticket *ticket,
                          ration_error *error);
ration_receipt receipt_of(struct ticket ticket);

#endif
