/* What policies need to know of a request, and a log may lack. A set of needs has a bit for each.
 */
#ifndef CLI_REPLAY_NEEDS_H
#define CLI_REPLAY_NEEDS_H

#include "logs/http_request.h"

#define NEED_STATUS UINT64_C(1)
#define NEED_QUERY UINT64_C(2)

/* Of the lines so far. */
extern uint64_t needs_ever_lacked;
extern uint64_t needs_ever_held;

/* Returns the part's bit; 0 if every request has it. */
uint64_t needs_add(ration_key_part part);

/* Those that the line does not show. */
uint64_t needs_find_lacking(const struct entry *entry, const struct http_request *http);

bool needs_header(struct text name);

/* Of the first in the set, as in "the log has no X-Key header". It is good until the next call. */
const char *needs_describe(uint64_t set);

#endif
