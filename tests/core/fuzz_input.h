#ifndef TESTS_FUZZ_INPUT_H
#define TESTS_FUZZ_INPUT_H

#include "ration.h"

#include <stdlib.h>
#include <string.h>

/* The input as a C string, which the caller frees. */
static inline char *input_text(const uint8_t *data, size_t len)
{
    return strndup(len > 0 ? (const char *)data : "", len);
}

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

static inline void require_printable(const ration_error *error)
{
    require(error->message[0] != '\0');
    for (const char *c = error->message; *c != '\0'; c++)
        require((unsigned char)*c >= ' ' && *c != 0x7f);
}

#endif
