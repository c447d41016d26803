/* The JSON that the command prints and the server sends. Each function returns a new reference, or
 * NULL when memory runs out. */
#ifndef JSON_JSON_H
#define JSON_JSON_H

#include "ration.h"

#include <jansson.h>

/* The answer to a take or a peek. What the request asked for decides what is added to the figures:
 *
 *     `each`, and several rules    "binding", an index into "limits", which has each rule's own
 *     `receipt`                    "receipt", which is null after a refusal
 *     `wait_us`                    "waited_ms"
 *     a shadow policy              "shadow_refused"
 *
 * "blocked" is always there; "penalized", "denied" and "unlimited" only when they are true. A
 * degraded result adds "cause", a status name, and "error", the message in `error`. */
json_t *json_of_result(const ration_request *request, const ration_result *result,
                       const ration_error *error);

/* {"refunded": true}, {"settled": true}, {"released": true}, {"extended": true} and
 * {"unblocked": true}. Each is false if there was nothing to act on. */
json_t *json_of_give_back(bool refunded);
json_t *json_of_settle(bool settled);
json_t *json_of_release(bool released);
json_t *json_of_extend(bool held);
json_t *json_of_unblock(bool was_blocked);

/* {"cleared": true, "found": false}: the key is clear now, whether or not it had any state. */
json_t *json_of_forget(bool found);
/* The same for a whole policy, with the number of "keys" that it had. */
json_t *json_of_clear_policy(uint64_t keys);

/* {"blocked": true, "ends_in": 60, "ends_in_ms": 59998} */
json_t *json_of_block(int64_t ends_in_us);

/* {"blocks": [{"policy", "key", "ends_in", "ends_in_ms"}]}, from a json_array() that
 * ration_list_blocks() has filled through json_add_block(), whose context is the array's address.
 * The array is consumed. Where the store had no room for a key's text, "key" is null, and "policy"
 * may be. */
ration_block_visitor json_add_block;
json_t *json_of_blocks(json_t *blocks);

/* {"store", "capacity", "live_keys", "log_space", "log_space_used", "size", "format"}, or only the
 * first if `stats` is NULL. With a `config` follow "unattributed_keys", if there are `stats`, and
 * "policies": [{"policy", "live_keys"}], from one number in `live_keys` for each policy. It is also
 * the answer to a resize. */
json_t *json_of_stats(const ration_store *store, const ration_stats *stats,
                      const ration_config *config, const uint64_t *live_keys);

/* {"client", "policies": [{"policy", "tier", "key", "rules", "denied", "shadow"}], "exempt"}, of
 * which the last has the names of the policies that match but exempt the client. */
json_t *json_of_match(const ration_match *match);

/* A key as a string, or null for NULL. One that is not UTF-8 is spelled as by ration_escape(). */
json_t *json_of_key(const void *key, size_t key_len);

/* A message as a string. One that was cut in the middle of a character loses that character. */
json_t *json_of_message(const char *message);

/* `array` with `item` appended. Consumes both references, either of which may be NULL. */
json_t *json_with_item(json_t *array, json_t *item);

#endif
