/* Between the caller's receipts and the stores' tickets. */
#ifndef RATION_RECEIPT_H
#define RATION_RECEIPT_H

#include "store/store.h"

ration_status receipt_draw(struct receipt *ticket, ration_error *error);
ration_status receipt_read(const ration_receipt *receipt, struct receipt *ticket,
                           ration_error *error);
ration_receipt receipt_of(struct receipt ticket);

#endif
