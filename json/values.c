#include "json.h"

#include <string.h>

json_t *json_with(json_t *object, const char *name, json_t *value)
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

json_t *json_with_end(json_t *object, int64_t ends_in_us)
{
    object = json_with(object, "ends_in", json_integer(ration_seconds(ends_in_us)));
    return json_with(object, "ends_in_ms", json_integer(ration_milliseconds(ends_in_us)));
}

json_t *json_of_key(const void *key, size_t key_len)
{
    if (key == NULL)
        return json_null();
    json_t *text = json_stringn(key, key_len);
    char escaped[sizeof "\\xNN" * RATION_MAX_KEY_LEN];
    return text != NULL ? text : json_string(ration_escape(key, key_len, escaped, sizeof escaped));
}

json_t *json_of_message(const char *message)
{
    size_t len = strlen(message);
    json_t *text = json_stringn(message, len);
    while (text == NULL && len > 0)
        text = json_stringn(message, --len);
    return text;
}

json_t *json_of_address(const ration_address *address)
{
    char text[RATION_TEXT_SIZE];
    return address != NULL ? json_stringn(text, ration_address_key(address, 128, text))
                           : json_null();
}
