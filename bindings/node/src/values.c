#include "values.h"

#include <stdlib.h>
#include <string.h>

const ration_error OUT_OF_MEMORY = {RATION_NO_MEMORY, "out of memory"};

struct arguments arguments_of(napi_env env, napi_callback_info info)
{
    struct arguments arguments = {0};
    napi_get_cb_info(env, info, &(size_t){MAX_ARGUMENTS}, arguments.at, NULL, &arguments.data);
    return arguments;
}

void export_function(napi_env env, napi_value exports, const char *name, napi_callback function,
                     void *data)
{
    napi_value value = NULL;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, function, data, &value);
    set_property(env, exports, name, value);
}

bool is_given(napi_env env, napi_value value)
{
    napi_valuetype type = napi_undefined;
    napi_typeof(env, value, &type);
    return type != napi_undefined;
}

bool read_bool(napi_env env, napi_value value)
{
    bool result = false;
    napi_get_value_bool(env, value, &result);
    return result;
}

int64_t read_integer(napi_env env, napi_value value)
{
    int64_t result = 0;
    napi_get_value_int64(env, value, &result);
    return result;
}

void *read_external(napi_env env, napi_value value)
{
    void *data = NULL;
    napi_get_value_external(env, value, &data);
    return data;
}

void *read_memory(napi_env env, napi_value array_buffer)
{
    void *data = NULL;
    napi_get_arraybuffer_info(env, array_buffer, &data, NULL);
    return data;
}

const char *read_bytes(napi_env env, napi_value value, size_t *len)
{
    void *data = NULL;
    bool is_array = napi_get_typedarray_info(env, value, NULL, len, &data, NULL, NULL) == napi_ok;
    return is_array && data == NULL ? "" : data;
}

size_t read_key(napi_env env, napi_value value, char key[KEY_SIZE])
{
    size_t len = 0;
    if (napi_get_value_string_utf8(env, value, key, KEY_SIZE, &len) == napi_ok)
        return len;
    const char *bytes = read_bytes(env, value, &len);
    if (bytes == NULL)
        return 0;
    len = len < KEY_SIZE ? len : KEY_SIZE;
    memcpy(key, bytes, len);
    return len;
}

ration_header *read_headers(napi_env env, napi_value fields, size_t *count)
{
    *count = length_of(env, fields) / 2;
    ration_header *headers = allocate(env, *count, sizeof *headers);
    for (size_t i = 0; headers != NULL && i < *count; i++) {
        headers[i].name = read_bytes(env, element(env, fields, 2 * i), &headers[i].name_len);
        headers[i].value = read_bytes(env, element(env, fields, 2 * i + 1), &headers[i].value_len);
    }
    return headers;
}

uint32_t length_of(napi_env env, napi_value array)
{
    uint32_t length = 0;
    napi_get_array_length(env, array, &length);
    return length;
}

napi_value element(napi_env env, napi_value array, size_t index)
{
    napi_value value = NULL;
    napi_get_element(env, array, (uint32_t)index, &value);
    return value;
}

napi_value property(napi_env env, napi_value object, const char *name)
{
    napi_value value = NULL;
    napi_get_named_property(env, object, name, &value);
    return value;
}

napi_value new_bool(napi_env env, bool value)
{
    napi_value result = NULL;
    napi_get_boolean(env, value, &result);
    return result;
}

napi_value new_number(napi_env env, double value)
{
    napi_value result = NULL;
    napi_create_double(env, value, &result);
    return result;
}

napi_value new_text(napi_env env, const char *text)
{
    napi_value result = NULL;
    if (text == NULL)
        napi_get_null(env, &result);
    else
        napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &result);
    return result;
}

napi_value new_bytes(napi_env env, const void *bytes, size_t len)
{
    napi_value result = NULL;
    napi_create_buffer_copy(env, len, bytes, NULL, &result);
    return result;
}

napi_value new_external(napi_env env, void *data, napi_finalize finalize)
{
    napi_value result = NULL;
    if (napi_create_external(env, data, finalize, NULL, &result) != napi_ok)
        finalize(env, data, NULL);
    return result;
}

napi_value new_array(napi_env env)
{
    napi_value result = NULL;
    napi_create_array(env, &result);
    return result;
}

napi_value new_object(napi_env env)
{
    napi_value result = NULL;
    napi_create_object(env, &result);
    return result;
}

void append(napi_env env, napi_value array, napi_value value)
{
    napi_set_element(env, array, length_of(env, array), value);
}

void set_property(napi_env env, napi_value object, const char *name, napi_value value)
{
    napi_set_named_property(env, object, name, value);
}

void set_number(napi_env env, napi_value object, const char *name, double value)
{
    set_property(env, object, name, new_number(env, value));
}

napi_value new_error(napi_env env, const ration_error *error)
{
    napi_value result = NULL;
    napi_create_error(env, new_text(env, ration_status_name(error->status)),
                      new_text(env, error->message), &result);
    return result;
}

bool succeeded(napi_env env, ration_status status, const ration_error *error)
{
    if (status != RATION_OK)
        napi_throw(env, new_error(env, error));
    return status == RATION_OK;
}

void *allocate(napi_env env, size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL)
        napi_throw(env, new_error(env, &OUT_OF_MEMORY));
    return memory;
}
