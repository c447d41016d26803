#include "base/error.h"
#include "base/scan.h"

ration_status ration_size_parse(const char *text, uint64_t *size, ration_error *error)
{
    if (text == NULL || size == NULL)
        return fail(error, RATION_INVALID, "the text or the size is NULL");
    *size = 0;
    const char *rest = text;
    int64_t number = 0;
    bool has_number = scan_number(&rest, &number);
    int shift = scan_word(&rest, "k kb kib")   ? 10
                : scan_word(&rest, "m mb mib") ? 20
                : scan_word(&rest, "g gb gib") ? 30
                                               : 0;
    if (!has_number || scan_peek(&rest) != '\0' || number >= INT64_MAX >> shift)
        return fail(error, RATION_INVALID,
                    "size \"%s\": write a whole number of bytes, or one such as 64M", SHOWN(text));
    *size = (uint64_t)number << shift;
    return RATION_OK;
}
