/* JavaScript values to C and back.
 *
 * Only lib/ calls the addon, and it has checked every type. So a Node-API call fails only if an
 * exception is pending or the thread is being terminated. Readers then give 0 or NULL, makers give
 * NULL, and Node-API refuses a NULL value wherever it is passed on. */
#ifndef RATION_NODE_VALUES_H
#define RATION_NODE_VALUES_H

#include <node_api.h>
#include <ration.h>

#define MAX_ARGUMENTS 7

struct arguments {
    napi_value at[MAX_ARGUMENTS]; /* undefined past the last */
    void *data;                   /* what the function was exported with */
};

struct arguments arguments_of(napi_env env, napi_callback_info info);
void export_function(napi_env env, napi_value exports, const char *name, napi_callback function,
                     void *data);

bool is_given(napi_env env, napi_value value);
bool read_bool(napi_env env, napi_value value);
int64_t read_integer(napi_env env, napi_value value);
void *read_external(napi_env env, napi_value value);
void *read_memory(napi_env env, napi_value array_buffer);
/* The bytes of a Uint8Array, or NULL for undefined. They are a C string if lib/ has made it with
 * cString(). */
const char *read_bytes(napi_env env, napi_value value, size_t *len);

/* A key that is too long is cut to a length that the library still refuses. */
#define KEY_SIZE (RATION_MAX_KEY_LEN + 8)
/* Copies a string or a Uint8Array, and returns its length. */
size_t read_key(napi_env env, napi_value value, char key[KEY_SIZE]);

/* From [name, value, ...]. The caller frees it. It throws and is NULL without memory. */
ration_header *read_headers(napi_env env, napi_value fields, size_t *count);

uint32_t length_of(napi_env env, napi_value array);
napi_value element(napi_env env, napi_value array, size_t index);
napi_value property(napi_env env, napi_value object, const char *name);

napi_value new_bool(napi_env env, bool value);
napi_value new_number(napi_env env, double value);
napi_value new_text(napi_env env, const char *text); /* null for NULL */
napi_value new_bytes(napi_env env, const void *bytes, size_t len);
napi_value new_external(napi_env env, void *data, napi_finalize finalize);
napi_value new_array(napi_env env);
napi_value new_object(napi_env env);
void append(napi_env env, napi_value array, napi_value value);
void set_property(napi_env env, napi_value object, const char *name, napi_value value);
void set_number(napi_env env, napi_value object, const char *name, double value);

/* An Error whose code is the name of the status. */
napi_value new_error(napi_env env, const ration_error *error);
/* Throws that unless `status` is RATION_OK. */
bool succeeded(napi_env env, ration_status status, const ration_error *error);

extern const ration_error OUT_OF_MEMORY;
/* As calloc(), but throws. */
void *allocate(napi_env env, size_t count, size_t size);

#endif
