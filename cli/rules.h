/* Rules among the operands. One may be spread over several, as an unquoted 5/min sliding is,
 * and commas between them are optional. */
#ifndef CLI_RULES_H
#define CLI_RULES_H

#include "ration.h"

struct rules {
    ration_limit limits[RATION_MAX_LIMITS]; /* without keys */
    size_t count;
};

/* Reads all of `words`. */
int rules_read(char *const *words, size_t word_count, struct rules *rules);

/* Reads the rules that `words` start with, where names of files follow. */
int rules_read_leading(char *const *words, size_t word_count, struct rules *rules, size_t *used);

#endif
