/* JavaScript values to C and back.
 *
 * Only lib/ calls the addon, and it has checked every type. So a Node-API call fails only if an
 * exception is pending or the thread is being terminated. Readers then give 0 or NULL, as they do
 * for undefined. Makers give NULL, and Node-API refuses a NULL value wherever it is passed on. */
#ifndef RATION_NODE_VALUES_H
#define RATION_NODE_VALUES_H

#include <node_api.h>

static inline bool read_bool(napi_env env, napi_value value)
{
    bool result = false;
    napi_get_value_bool(env, value, &result);
    return result;
}

static inline int64_t read_integer(napi_env env, napi_value value)
{
    int64_t result = 0;
    napi_get_value_int64(env, value, &result);
    return result;
}

static inline void *read_external(napi_env env, napi_value value)
{
    void *data = NULL;
    napi_get_value_external(env, value, &data);
    return data;
}

static inline void *read_memory(napi_env env, napi_value array_buffer)
{
    void *data = NULL;
    napi_get_arraybuffer_info(env, array_buffer, &data, NULL);
    return data;
}

/* Of a Uint8Array. They are a C string if lib/ has made it with cString(). `len` may be NULL. */
static inline const char *read_bytes(napi_env env, napi_value value, size_t *len)
{
    void *data = NULL;
    bool is_array = napi_get_typedarray_info(env, value, NULL, len, &data, NULL, NULL) == napi_ok;
    return is_array && data == NULL ? "" : data;
}

static inline uint32_t length_of(napi_env env, napi_value array)
{
    uint32_t length = 0;
    napi_get_array_length(env, array, &length);
    return length;
}

static inline napi_value element(napi_env env, napi_value array, size_t index)
{
    napi_value value = NULL;
    napi_get_element(env, array, (uint32_t)index, &value);
    return value;
}

static inline napi_value property(napi_env env, napi_value object, const char *name)
{
    napi_value value = NULL;
    napi_get_named_property(env, object, name, &value);
    return value;
}

static inline napi_value new_bool(napi_env env, bool value)
{
    napi_value result = NULL;
    napi_get_boolean(env, value, &result);
    return result;
}

static inline napi_value new_number(napi_env env, double value)
{
    napi_value result = NULL;
    napi_create_double(env, value, &result);
    return result;
}

static inline napi_value new_text(napi_env env, const char *text)
{
    napi_value result = NULL;
    napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &result);
    return result;
}

static inline napi_value new_bytes(napi_env env, const void *bytes, size_t len)
{
    napi_value result = NULL;
    napi_create_buffer_copy(env, len, bytes, NULL, &result);
    return result;
}

static inline napi_value new_external(napi_env env, void *data, napi_finalize finalize)
{
    napi_value result = NULL;
    if (napi_create_external(env, data, finalize, NULL, &result) != napi_ok)
        finalize(env, data, NULL);
    return result;
}

static inline napi_value new_array(napi_env env)
{
    napi_value result = NULL;
    napi_create_array(env, &result);
    return result;
}

static inline napi_value new_object(napi_env env)
{
    napi_value result = NULL;
    napi_create_object(env, &result);
    return result;
}

static inline void append(napi_env env, napi_value array, napi_value value)
{
    napi_set_element(env, array, length_of(env, array), value);
}

#endif
