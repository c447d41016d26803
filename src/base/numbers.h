/* Arithmetic that C lacks. */
#ifndef RATION_NUMBERS_H
#define RATION_NUMBERS_H

#include "base/hot.h"

#include <stdint.h>

__extension__ typedef unsigned __int128 wide;

/* Of two numbers that are not negative. */
HOT wide product(int64_t a, int64_t b)
{
    return (wide)(uint64_t)a * (uint64_t)b;
}

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
