/* The JSON that the command prints and the server sends. deploy/openapi.json describes it. Each
 * function returns a new reference, or NULL when memory runs out. */
#ifndef JSON_JSON_H
#define JSON_JSON_H

#include "ration.h"

#include <jansson.h>

/* ---- What an operation came to --------------------------------------------------------------- */

/* The answer to the action that a group with members has just run without an error. That of an
 * amendment is like {"refunded": true}. To the figures of a take or a peek come:
 *
 *     several rules        "binding", an index into "limits", which has each rule's own
 *     several members      "binding", an index into "all", which has each json_of_member()
 *     a receipt, a lease   "receipt", which is null after a refusal
 *     a wait               "waited_ms"
 *     a shadow policy      "shadow_refused"
 *
 * "blocked" is always there; "penalized", "denied" and "unlimited" only when they are true. A
 * degraded result adds "cause", a status name, and "error", a message. */
json_t *json_of_group(ration_group *group, const ration_action *action);
/* A member's "policy", "key" and "tier", and its own figures. */
json_t *json_of_member(const ration_member *member);

/* {"cleared": true, "found": true, "keys": 2} */
json_t *json_of_clear_policy(uint64_t keys);
/* {"blocked": true, "ends_in": 60, "ends_in_ms": 59998} */
json_t *json_of_block(int64_t ends_in_us);
/* {"tier": "pro", "found": false, "ends_in", "ends_in_ms"}, or {"tier": null, "found": true} for
 * the end of one. "found" tells whether there had been an override. */
json_t *json_of_override(const char *tier, int64_t duration_us, bool existed);

/* {"client", "policies": [{"policy", "tier", "key", "rules", "denied", "shadow"}], "exempt"} for
 * the group of an HTTP request. A policy with "refund" or "count" has that too. */
json_t *json_of_explanation(const ration_group *group);

/* ---- Questions to a store. `*json` is NULL after a failure, and `error` is not optional. ----- */

/* {"client", "policies": [...]}: a peek under `policy`, or under each if that is NULL, whatever its
 * patterns. A row is a json_of_member() with a "tier_source": null, "file" or "override". One that
 * exempts the client has "exempt": true and no key. The request needs no target. */
ration_status json_ask_status(ration_store *store, const ration_config *config,
                              const ration_policy *policy, const ration_http_request *request,
                              json_t **json, ration_error *error);

/* {"unblocked": true}, after ending the key's block under `policy`. If that is NULL the key is an
 * address or a network, and loses its block under all policies and under each of `config`'s. */
ration_status json_ask_unblock(ration_store *store, const ration_config *config,
                               const ration_policy *policy, const void *key, size_t key_len,
                               json_t **json, ration_error *error);

/* {"store"}, the figures of ration_measure() unless the store is Redis, and with a `config`
 * "policies": [{"policy", "live_keys"}]. Redis without a config is RATION_INVALID. */
ration_status json_ask_stats(ration_store *store, const ration_config *config, json_t **json,
                             ration_error *error);

/* {"blocks": [{"policy", "key", "ends_in", "ends_in_ms"}]}, and "truncated": true if there are more
 * than `max_rows`. Where the store had no room for the text, "key" is null, and "policy" may be. */
ration_status json_ask_blocks(ration_store *store, const ration_policy *policy, size_t max_rows,
                              json_t **json, ration_error *error);
/* The same as {"overrides": [...]}, each with its "tier". */
ration_status json_ask_overrides(ration_store *store, const ration_policy *policy, size_t max_rows,
                                 json_t **json, ration_error *error);

/* ---- Values ---------------------------------------------------------------------------------- */

/* A key as a string, or null for NULL. One that is not UTF-8 is spelled as by ration_escape(). */
json_t *json_of_key(const void *key, size_t key_len);
/* A message as a string. One that was cut in the middle of a character loses that character. */
json_t *json_of_message(const char *message);
/* null for NULL. */
json_t *json_of_address(const ration_address *address);

/* These add to an object or an array, and consume all references. Any of them may be NULL, and then
 * so is the result. */
json_t *json_with(json_t *object, const char *name, json_t *value);
json_t *json_with_item(json_t *array, json_t *item);
json_t *json_with_end(json_t *object, int64_t ends_in_us); /* "ends_in" and "ends_in_ms" */

#endif
