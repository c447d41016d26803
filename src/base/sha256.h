#ifndef RATION_SHA256_H
#define RATION_SHA256_H

#include "base/span.h"

#define SHA256_MOST_DIGITS 32

/* Writes the first `digits` hex digits of the text's SHA-256, and returns their end. */
char *sha256_hex(struct span text, size_t digits, char *out);

#endif
