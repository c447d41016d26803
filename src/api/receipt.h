/* Between the caller's receipts, which carry a checksum, and the stores' own. */
#ifndef RATION_RECEIPT_H
#define RATION_RECEIPT_H

#include "store/store.h"

/* Of one receipt's text, with the NUL or the comma after it. */
#define RECEIPT_TEXT_SIZE 43

/* A receipt for a take that is about to be made. */
ration_status receipt_draw(struct receipt *receipt, ration_error *error);

ration_receipt receipt_seal(struct receipt receipt);
ration_status receipt_open(const ration_receipt *sealed, struct receipt *receipt,
                           ration_error *error);

#endif
