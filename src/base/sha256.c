#include "base/sha256.h"

#include <nettle/sha2.h>

char *sha256_hex(struct span text, size_t digits, char *out)
{
    struct sha256_ctx state;
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    sha256_update(&state, span_len(text), (const uint8_t *)text.from);
    sha256_digest(&state, digits / 2, bytes);
    for (size_t i = 0; i < digits / 2; i++) {
        *out++ = "0123456789abcdef"[bytes[i] / 16];
        *out++ = "0123456789abcdef"[bytes[i] % 16];
    }
    return out;
}
