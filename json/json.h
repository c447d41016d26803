/* The JSON that the command prints and the server sends. Each function returns a new reference, or
 * NULL when memory runs out. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "ration.h"

#include <jansson.h>

/* The answer to a take or a peek. What the request asked for decides what is added to the figures:
 *
 *     `each`, and several rules    "binding", an index into "limits", which has each rule's own
 *     `receipt`                    "receipt", which is null after a refusal
 *     `wait_us`                    "waited_ms"
 *     a shadow policy              "shadow_refused"
 *
 * A degraded result adds "cause", a status name, and "error", the message in `error`. */
json_t *json_of_result(const ration_request *request, const ration_result *result,
                       const ration_error *error);

json_t *json_of_give_back(bool refunded);
json_t *json_of_clear(void);

/* A message as a string. One that was cut in the middle of a character loses that character. */
json_t *json_of_message(const char *message);

/* `array` with `item` appended. Consumes both references, either of which may be NULL. */
json_t *json_with_item(json_t *array, json_t *item);

#endif
