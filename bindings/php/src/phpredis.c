/* RedisRateLimiter: the library's scripts, sent through the caller's phpredis connection. */
#include "phpredis.h"

#include "errors.h"

/* Redis::ATOMIC: neither MULTI nor a pipeline. */
#define MODE_ATOMIC 0

/* What the library sends: EVAL or EVALSHA, the script, the number of keys, keys and arguments. */
enum { COMMAND_NAME, COMMAND_SCRIPT, COMMAND_KEY_COUNT, COMMAND_FIRST_KEY };

struct exchange {
    size_t argc;
    const char *const *argv;
    const size_t *argv_len;
    char *text;
    size_t size;
};

/* phpredis need not be loaded, or may be loaded after this module. */
static bool is_instance(const zend_object *object, const char *lower_case_class)
{
    const zend_class_entry *class =
        zend_hash_str_find_ptr(EG(class_table), lower_case_class, strlen(lower_case_class));
    return class != NULL && instanceof_function(object->ce, class);
}

/* Returns false, and no result, if the method threw. */
static bool call(zend_object *object, const char *method, uint32_t argc, zval *argv, zval *result)
{
    zend_string *name = zend_string_init(method, strlen(method), false);
    if (zend_call_method_if_exists(object, name, result, argc, argv) != SUCCESS)
        zend_throw_error(NULL, "the Redis connection has no method %s()", method);
    zend_string_release(name);
    if (EG(exception) != NULL)
        zval_ptr_dtor(result);
    return EG(exception) == NULL;
}

static ration_reply answer(const struct exchange *exchange, ration_reply reply, const char *text)
{
    strlcpy(exchange->text, text, exchange->size);
    return reply;
}

static ration_reply answer_exception(const struct exchange *exchange)
{
    zend_object *exception = EG(exception);
    if (!is_instance(exception, "redisexception"))
        return answer(exchange, RATION_REPLY_FAILED, "interrupted");
    zval scratch;
    const zval *message = zend_read_property_ex(zend_ce_exception, exception,
                                                ZSTR_KNOWN(ZEND_STR_MESSAGE), true, &scratch);
    return answer(exchange, RATION_REPLY_FAILED,
                  Z_TYPE_P(message) == IS_STRING ? Z_STRVAL_P(message) : "phpredis failed");
}

/* Consumes `value`. */
static ration_reply answer_if_text(const struct exchange *exchange, ration_reply reply, zval *value)
{
    if (Z_TYPE_P(value) == IS_STRING && !zend_str_has_nul_byte(Z_STR_P(value)))
        answer(exchange, reply, Z_STRVAL_P(value));
    else
        reply = answer(exchange, RATION_REPLY_FAILED, "phpredis gave an unexpected reply");
    zval_ptr_dtor(value);
    return reply;
}

/* Through eval() and evalSha() rather than rawCommand(), so that OPT_PREFIX comes before the keys
 * as it does for solophp/rate-limiter. Neither serializes nor compresses anything. */
static bool evaluate(zend_object *redis, const struct exchange *exchange, zval *reply)
{
    zval arguments[3];
    ZVAL_STRINGL(&arguments[0], exchange->argv[COMMAND_SCRIPT], exchange->argv_len[COMMAND_SCRIPT]);
    array_init_size(&arguments[1], (uint32_t)exchange->argc);
    for (size_t i = COMMAND_FIRST_KEY; i < exchange->argc; i++)
        add_next_index_stringl(&arguments[1], exchange->argv[i], exchange->argv_len[i]);
    ZVAL_STRINGL(&arguments[2], exchange->argv[COMMAND_KEY_COUNT],
                 exchange->argv_len[COMMAND_KEY_COUNT]);
    convert_to_long(&arguments[2]);

    bool by_hash = exchange->argv_len[COMMAND_NAME] == strlen("EVALSHA");
    bool returned = call(redis, by_hash ? "evalSha" : "eval", 3, arguments, reply);
    zval_ptr_dtor(&arguments[0]);
    zval_ptr_dtor(&arguments[1]);
    return returned;
}

/* After a read timeout phpredis keeps its socket, and hands each reply to the command after its
 * own. A take would then be answered for another key. */
static bool replies_are_in_step(zend_object *redis)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char mark[RATION_TEXT_SIZE];
    snprintf(mark, sizeof mark, "ration %ld.%09ld", now.tv_sec, now.tv_nsec);
    const char *argv[] = {"EVAL", "return ARGV[1]", "0", mark};
    const size_t argv_len[] = {strlen(argv[0]), strlen(argv[1]), strlen(argv[2]), strlen(mark)};

    zval reply;
    if (!evaluate(redis, &(struct exchange){.argc = 4, .argv = argv, .argv_len = argv_len}, &reply))
        return false;
    bool echoed = Z_TYPE(reply) == IS_STRING && strcmp(Z_STRVAL(reply), mark) == 0;
    zval_ptr_dtor(&reply);
    return echoed;
}

static ration_reply answer_last_error(zend_object *redis, const struct exchange *exchange)
{
    zval value;
    if (!call(redis, "getLastError", 0, NULL, &value))
        return answer_exception(exchange);
    ration_reply reply = answer_if_text(exchange, RATION_REPLY_ERROR, &value);

    /* Or a NOSCRIPT could make some later failure look safe to send again. */
    if (!call(redis, "clearLastError", 0, NULL, &value))
        return answer_exception(exchange);
    zval_ptr_dtor(&value);
    return reply;
}

static ration_reply converse(struct handle *handle, const struct exchange *exchange)
{
    zend_object *redis = handle->redis;
    zval value;
    if (!call(redis, "getMode", 0, NULL, &value))
        return answer_exception(exchange);
    bool queues = Z_TYPE(value) == IS_LONG && Z_LVAL(value) != MODE_ATOMIC;
    zval_ptr_dtor(&value);
    if (queues)
        return answer(exchange, RATION_REPLY_FAILED,
                      "the connection is in MULTI or a pipeline; call exec() or discard() first");

    if (handle->reply_overdue && !replies_are_in_step(redis)) {
        return EG(exception) != NULL
                   ? answer_exception(exchange)
                   : answer(
                         exchange, RATION_REPLY_FAILED,
                         "since a timeout its replies belong to earlier commands; connect again");
    }
    handle->reply_overdue = !evaluate(redis, exchange, &value);
    if (handle->reply_overdue)
        return answer_exception(exchange);
    return Z_TYPE(value) == IS_FALSE ? answer_last_error(redis, exchange)
                                     : answer_if_text(exchange, RATION_REPLY_STRING, &value);
}

/* A fatal error is a longjmp(), which must not skip the library's frames. */
static ration_reply send_command(void *connection, size_t argc, const char *const *argv,
                                 const size_t *argv_len, char *text, size_t size)
{
    struct handle *handle = connection;
    const struct exchange exchange = {argc, argv, argv_len, text, size};
    volatile ration_reply reply = RATION_REPLY_FAILED;
    zend_try
    {
        reply = converse(handle, &exchange);
    }
    zend_catch
    {
        handle->bailed_out = true;
        answer(&exchange, RATION_REPLY_FAILED, "interrupted");
    }
    zend_end_try();
    return reply;
}

bool phpredis_interrupted(struct handle *handle)
{
    if (handle->bailed_out) {
        handle->bailed_out = false;
        zend_bailout();
    }
    return EG(exception) != NULL && !is_instance(EG(exception), "redisexception");
}

ZEND_METHOD(Ration_RedisRateLimiter, __construct)
{
    zval *redis;
    zend_string *prefix;
    struct handle *handle = THIS_HANDLE;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "zS", &redis, &prefix) != SUCCESS ||
        !check_first_construction(&handle->object, handle->store != NULL))
        RETURN_THROWS();
    if (Z_TYPE_P(redis) != IS_OBJECT || !is_instance(Z_OBJ_P(redis), "redis")) {
        zend_wrong_parameter_class_error(1, "Redis", redis);
        RETURN_THROWS();
    }

    ration_store *store;
    ration_error error;
    if (!succeeded(ration_open_redis(send_command, handle, ZSTR_VAL(prefix), ZSTR_LEN(prefix), NULL,
                                     &store, &error),
                   &error))
        RETURN_THROWS();
    handle_attach(handle, opened_store(store));
    handle->redis = Z_OBJ_P(redis);
    GC_ADDREF(handle->redis);
}
