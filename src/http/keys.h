/* The keys that an HTTP request is counted under.
 *
 * A key is its parts with "+" between them. A part is "global", the client's address, or a value as
 * config/key_text.h writes it. In a key of several parts, a value's "+" and "%" are
 * percent-encoded. So no value can pass for another part, or for an address. */
#ifndef RATION_HTTP_KEYS_H
#define RATION_HTTP_KEYS_H

#include "http/http.h"
#include "http/routes.h"

/* Adds the policy's key, or one for each way to read the request. There is `room` for 1 or more.
 * With `for_denials` it adds only those whose value the tiers file denies. */
ration_status keys_add(struct matched *matched, struct found_policy found, struct visit *visit,
                       size_t room, bool for_denials, ration_error *error);

/* What stands for a key that is too long to be one. */
#define SHORT_KEY_LEN (sizeof "digest:" - 1 + 32)
void key_shorten(struct span key, char out[SHORT_KEY_LEN]);

#endif
