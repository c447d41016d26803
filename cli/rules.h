/* Reads the rules among the operands into the session's limits. One may be spread over several
 * operands, as an unquoted 5/min sliding is, and commas between them are optional. */
#ifndef CLI_RULES_H
#define CLI_RULES_H

#include "session.h"

/* Reads all of `words`. */
void rules_read(char *const *words, size_t word_count);

/* Reads the rules that come before the names of files, and returns how many words they take. */
size_t rules_read_leading(char *const *words, size_t word_count);

/* Refuses to go on with both rules and a policy or, if `required`, with neither. */
void rules_check(bool required);

/* Gives each rule the key, and returns a request for them. */
ration_request rules_request(const void *key, size_t key_len);

#endif
