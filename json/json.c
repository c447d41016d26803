#include "json.h"

#include "request.h"

#include <string.h>

/* Consumes both references, so that one failure makes the whole NULL. */
static json_t *with(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new_nocheck(object, name, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with_figures(json_t *object, const ration_result *result)
{
    object = with(object, "accepted", json_boolean(result->accepted));
    object = with(object, "limit", json_integer(result->limit));
    object = with(object, "used", json_integer(result->used));
    object = with(object, "remaining", json_integer(result->remaining));
    object = with(object, "reset_in", json_integer(ration_seconds(result->reset_in_us)));
    object = with(object, "retry_after", json_integer(ration_seconds(result->retry_after_us)));
    object = with(object, "reset_in_ms", json_integer(ration_milliseconds(result->reset_in_us)));
    return with(object, "retry_after_ms",
                json_integer(ration_milliseconds(result->retry_after_us)));
}

static json_t *json_of_limits(const ration_request *request)
{
    json_t *limits = json_array();
    for (size_t i = 0; i < request_rule_count(request); i++) {
        char rule[RATION_TEXT_SIZE];
        json_t *limit = json_pack("{s:s}", "rule", request_rule_text(request, i, rule));
        limits = json_with_item(limits, with_figures(limit, &request->each[i]));
    }
    return limits;
}

json_t *json_of_result(const ration_request *request, const ration_result *result,
                       const ration_error *error)
{
    json_t *json = with_figures(json_object(), result);
    json = with(json, "degraded", json_boolean(result->degraded));
    if (result->degraded) {
        json = with(json, "cause", json_string(ration_status_name(result->cause)));
        json = with(json, "error", json_of_message(error->message));
    }
    if (request->policy != NULL && ration_policy_is_shadow(request->policy))
        json = with(json, "shadow_refused", json_boolean(result->shadow_refused));
    if (request->wait_us != 0)
        json = with(json, "waited_ms", json_integer(ration_milliseconds(result->waited_us)));
    if (request->receipt != NULL) {
        char text[RATION_TEXT_SIZE];
        ration_receipt_format(request->receipt, text);
        json = with(json, "receipt", result->accepted ? json_string(text) : json_null());
    }
    if (request->each != NULL && request_rule_count(request) > 1) {
        json = with(json, "binding", json_integer(result->binding));
        json = with(json, "limits", json_of_limits(request));
    }
    return json;
}

json_t *json_of_give_back(bool refunded)
{
    return json_pack("{s:b}", "refunded", refunded);
}

json_t *json_of_clear(void)
{
    return json_pack("{s:b}", "cleared", true);
}

json_t *json_of_message(const char *message)
{
    size_t len = strlen(message);
    json_t *text = json_stringn(message, len);
    while (text == NULL && len > 0)
        text = json_stringn(message, --len);
    return text;
}
