/* A receipt is a nonce, a time and a checksum. Its text is "r1", then 40 hex digits. The checksum
 * catches a receipt that was damaged on its way; the nonce is what cannot be forged. */
#include "api/receipt.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/siphash.h"
#include "os/random.h"

#include <inttypes.h>
#include <stdio.h>

#define DIGITS 40

ration_status receipt_renew(struct receipt *receipt, bool is_wanted, struct call *call,
                            ration_error *error)
{
    *receipt = (struct receipt){0};
    if (!is_wanted)
        return RATION_OK;
    uint64_t words[2];
    TRY(random_draw(words, error));
    receipt->nonce = words[0] | 1;
    call->receipt = receipt;
    return RATION_OK;
}

ration_receipt receipt_seal(struct receipt receipt)
{
    if (receipt.nonce == 0)
        return (ration_receipt){0};
    uint64_t words[2] = {receipt.nonce, (uint64_t)receipt.issued_at_us};
    return (ration_receipt){{words[0], words[1], (uint32_t)siphash(words, "", 0).word[0]}};
}

ration_status receipt_open(const ration_receipt *sealed, struct receipt *receipt,
                           ration_error *error)
{
    *receipt = (struct receipt){sealed->opaque[0], (int64_t)sealed->opaque[1]};
    ration_receipt expected = receipt_seal(*receipt);
    if (memcmp(sealed, &expected, sizeof expected) != 0 || sealed->opaque[1] > CLOCK_END_US)
        return fail(error, RATION_INVALID, "the receipt is not one that a take handed out");
    return RATION_OK;
}

char *ration_receipt_format(const ration_receipt *receipt, char text[RATION_TEXT_SIZE])
{
    snprintf(text, RATION_TEXT_SIZE, "r1%016" PRIx64 "%016" PRIx64 "%08" PRIx64, receipt->opaque[0],
             receipt->opaque[1], receipt->opaque[2]);
    return text;
}

static bool scan_receipt(const char *text, ration_receipt *receipt)
{
    static const char hex[] = "0123456789abcdef";
    if (!scan_mark(&text, 'r') || *text++ != '1' || strspn(text, hex) != DIGITS)
        return false;
    for (size_t i = 0; i < DIGITS; i++)
        receipt->opaque[i / 16] =
            receipt->opaque[i / 16] << 4 | (uint64_t)(strchr(hex, *text++) - hex);
    struct receipt opened;
    return scan_peek(&text) == '\0' && receipt_open(receipt, &opened, NULL) == RATION_OK;
}

ration_status ration_receipt_parse(const char *text, ration_receipt *receipt, ration_error *error)
{
    if (text == NULL || receipt == NULL)
        return fail(error, RATION_INVALID, "the text or the receipt is NULL");
    *receipt = (ration_receipt){0};
    if (scan_receipt(text, receipt))
        return RATION_OK;
    *receipt = (ration_receipt){0};
    return fail(error, RATION_INVALID,
                "receipt \"%s\" is malformed; pass it exactly as the take gave it", SHOWN(text));
}
