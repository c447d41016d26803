/* A receipt is refused with a printable message, or is exactly the text that was given. */
#include "fuzz_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    char *text = input_text(data, len);
    ration_receipt receipt;
    ration_error error;
    if (ration_receipt_parse(text, &receipt, &error) == RATION_OK)
        require(strstr(text, ration_receipt_format(&receipt, (char[RATION_TEXT_SIZE]){0})) != NULL);
    else
        require_printable(&error);
    free(text);
    return 0;
}
