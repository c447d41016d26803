/* Making someone else's text safe to print. mbrtowc() is of no use here: it follows the host
 * program's locale, which a library may not set. */
#include "ration.h"

#include <stdio.h>
#include <string.h>

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code <= 0xa0);
    bool moves_text = code == 0x061c || (code >= 0x200b && code <= 0x200f) ||
                      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069);
    bool character = (code < 0xd800 || code > 0xdfff) && code != 0xfeff && code <= 0x10ffff;
    return character && !control && !moves_text && code != '"' && code != '\\';
}

/* The length of the printable UTF-8 character that `text` starts with, else 0. */
static size_t printable_len(const uint8_t *text, size_t len)
{
    static const uint32_t shortest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = text[0] < 0x80 ? 1 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    if (size > len || (text[0] & 0xc0) == 0x80 || text[0] >= 0xf8)
        return 0;
    uint32_t code = size == 1 ? text[0] : text[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= shortest[size] && is_printable(code) ? size : 0;
}

char *ration_escape(const void *text, size_t len, char *out, size_t size)
{
    const uint8_t *bytes = text;
    size_t written = 0;
    size_t cut = 0; /* the last boundary with room for "..." after it */
    for (size_t read = 0; read < len;) {
        size_t printable = printable_len(bytes + read, len - read);
        size_t width = printable != 0 ? printable : 4;
        if (written + width >= size) {
            snprintf(out + cut, size - cut, "...");
            return out;
        }
        if (printable != 0)
            memcpy(out + written, bytes + read, printable);
        else
            snprintf(out + written, size - written, "\\x%02x", bytes[read]);
        read += printable != 0 ? printable : 1;
        written += width;
        if (written + 3 < size)
            cut = written;
    }
    if (size > 0)
        out[written] = '\0';
    return out;
}
