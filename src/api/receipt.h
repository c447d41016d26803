/* Between the caller's receipts, which carry a checksum, and the stores' own. */
#ifndef RATION_RECEIPT_H
#define RATION_RECEIPT_H

#include "store/store.h"

/* Of one receipt's text, with the NUL or the comma after it. */
#define RECEIPT_TEXT_SIZE 43

/* For a take that is about to be made: drops the last one's receipt, and if another `is_wanted`,
 * draws it and puts it in the call. */
ration_status receipt_renew(struct receipt *receipt, bool is_wanted, struct call *call,
                            ration_error *error);

ration_receipt receipt_seal(struct receipt receipt);
ration_status receipt_open(const ration_receipt *sealed, struct receipt *receipt,
                           ration_error *error);

#endif
