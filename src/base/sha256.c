#include "base/sha256.h"

#include <nettle/sha2.h>

static char hex_of(uint8_t half)
{
    return (char)(half + (half < 10 ? '0' : 'a' - 10));
}

char *sha256_hex(struct span text, size_t digits, char *out)
{
    struct sha256_ctx state;
    uint8_t bytes[SHA256_MOST_DIGITS / 2];
    sha256_init(&state);
    sha256_update(&state, span_len(text), (const uint8_t *)text.from);
    sha256_digest(&state, sizeof bytes, bytes);
    char all[SHA256_MOST_DIGITS];
    for (size_t i = 0; i < sizeof bytes; i++) {
        all[2 * i] = hex_of(bytes[i] / 16);
        all[2 * i + 1] = hex_of(bytes[i] % 16);
    }
    return mempcpy(out, all, digits);
}
