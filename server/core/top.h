/* The keys that were refused most in recent minutes, in fixed memory. A key that is new displaces
 * one with few refusals, so a flood of keys hides no persistent one, and a count is never too high.
 */
#ifndef SERVER_CORE_TOP_H
#define SERVER_CORE_TOP_H

#include "ration.h"

#define TOP_MINUTES 5 /* this one included */
#define TOP_KEY_SIZE 160
#define TOP_POLICY_SIZE 65

struct top_row {
    char policy[TOP_POLICY_SIZE];
    char key[TOP_KEY_SIZE]; /* the end of a longer one is "..." */
    size_t key_len;
    uint64_t refused;
};

/* NULL without memory. Any thread may use it. */
struct top *top_make(void);
void top_free(struct top *top);

/* Counts a refusal, unless it is a shadow's. Returns whether it is news: the key has begun to be
 * refused or blocked, and is not just being refused again. */
bool top_add(struct top *top, const ration_request *request, const ration_result *result,
             int64_t now_us);

/* Writes up to `room` rows, most refused first, and returns how many. */
size_t top_list(struct top *top, struct top_row *rows, size_t room, int64_t now_us);

#endif
