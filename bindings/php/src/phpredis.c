/* RedisRateLimiter: the library's scripts, sent through the caller's phpredis connection. */
#include "phpredis.h"

#include "errors.h"

/* Redis::ATOMIC: neither MULTI nor a pipeline. */
#define MODE_ATOMIC 0

/* What the library sends: EVAL or EVALSHA, the script, the number of keys, keys and arguments. */
enum { COMMAND_NAME, COMMAND_SCRIPT, COMMAND_KEY_COUNT, COMMAND_FIRST_KEY };

struct command {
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

static ration_reply answer(const struct command *command, ration_reply reply, const char *text)
{
    strlcpy(command->text, text, command->size);
    return reply;
}

static ration_reply answer_exception(const struct command *command)
{
    zend_object *exception = EG(exception);
    if (!is_instance(exception, "redisexception"))
        return answer(command, RATION_REPLY_FAILED, "interrupted");
    zval scratch;
    const zval *message = zend_read_property_ex(zend_ce_exception, exception,
                                                ZSTR_KNOWN(ZEND_STR_MESSAGE), true, &scratch);
    const char *text = Z_TYPE_P(message) == IS_STRING ? Z_STRVAL_P(message) : "phpredis failed";
    return answer(command, RATION_REPLY_FAILED, text);
}

/* Consumes `value`. */
static ration_reply answer_if_text(const struct command *command, ration_reply reply, zval *value)
{
    if (Z_TYPE_P(value) == IS_STRING && !zend_str_has_nul_byte(Z_STR_P(value)) &&
        (reply == RATION_REPLY_ERROR || Z_STRLEN_P(value) < command->size))
        answer(command, reply, Z_STRVAL_P(value));
    else
        reply = answer(command, RATION_REPLY_FAILED, "phpredis gave an unexpected reply");
    zval_ptr_dtor(value);
    return reply;
}

/* Through eval() and evalSha() rather than rawCommand(), so that OPT_PREFIX comes before the keys
 * as it does for solophp/rate-limiter. Neither serializes nor compresses anything. */
static bool evaluate(zend_object *redis, const struct command *command, zval *reply)
{
    zval arguments[3];
    ZVAL_STRINGL(&arguments[0], command->argv[COMMAND_SCRIPT], command->argv_len[COMMAND_SCRIPT]);
    array_init_size(&arguments[1], (uint32_t)command->argc);
    for (size_t i = COMMAND_FIRST_KEY; i < command->argc; i++)
        add_next_index_stringl(&arguments[1], command->argv[i], command->argv_len[i]);
    ZVAL_STRINGL(&arguments[2], command->argv[COMMAND_KEY_COUNT],
                 command->argv_len[COMMAND_KEY_COUNT]);
    convert_to_long(&arguments[2]);

    bool by_hash = command->argv_len[COMMAND_NAME] == strlen("EVALSHA");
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
    if (!evaluate(redis, &(struct command){.argc = 4, .argv = argv, .argv_len = argv_len}, &reply))
        return false;
    bool echoed = Z_TYPE(reply) == IS_STRING && strcmp(Z_STRVAL(reply), mark) == 0;
    zval_ptr_dtor(&reply);
    return echoed;
}

static ration_reply answer_last_error(zend_object *redis, const struct command *command)
{
    zval value;
    if (!call(redis, "getLastError", 0, NULL, &value))
        return answer_exception(command);
    ration_reply reply = answer_if_text(command, RATION_REPLY_ERROR, &value);

    /* Or a NOSCRIPT could make some later failure look safe to send again. */
    if (!call(redis, "clearLastError", 0, NULL, &value))
        return answer_exception(command);
    zval_ptr_dtor(&value);
    return reply;
}

/* phpredis throws most of the server's errors, which start with a code in capitals, as in "OOM
 * command not allowed". Its own messages, such as "Connection lost", do not. */
static bool is_server_error(const char *message)
{
    size_t code_len = strspn(message, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return code_len > 1 && message[code_len] == ' ';
}

static void forget_error_reply(struct handle *handle)
{
    zend_object *exception = handle->error_reply;
    handle->error_reply = NULL;
    if (exception != NULL)
        OBJ_RELEASE(exception);
}

/* The library may follow an error reply with another command, which no pending exception allows. */
static ration_reply answer_thrown_reply(struct handle *handle, const struct command *command)
{
    ration_reply reply = answer_exception(command);
    handle->reply_overdue = !is_server_error(command->text);
    if (handle->reply_overdue)
        return reply;
    zend_object *exception = EG(exception);
    GC_ADDREF(exception);
    zend_clear_exception();
    forget_error_reply(handle);
    handle->error_reply = exception;
    return RATION_REPLY_ERROR;
}

static ration_reply converse(struct handle *handle, const struct command *command)
{
    zend_object *redis = handle->redis;
    zval value;
    if (!call(redis, "getMode", 0, NULL, &value))
        return answer_exception(command);
    bool queues = Z_TYPE(value) == IS_LONG && Z_LVAL(value) != MODE_ATOMIC;
    zval_ptr_dtor(&value);
    if (queues)
        return answer(command, RATION_REPLY_FAILED,
                      "the connection is in MULTI or a pipeline; call exec() or discard() first");

    if (handle->reply_overdue && !replies_are_in_step(redis)) {
        return EG(exception) != NULL
                   ? answer_exception(command)
                   : answer(
                         command, RATION_REPLY_FAILED,
                         "since a timeout its replies belong to earlier commands; connect again");
    }
    if (!evaluate(redis, command, &value))
        return answer_thrown_reply(handle, command);
    handle->reply_overdue = false;
    return Z_TYPE(value) == IS_FALSE ? answer_last_error(redis, command)
                                     : answer_if_text(command, RATION_REPLY_STRING, &value);
}

/* A fatal error is a longjmp(), which must not skip the library's frames. */
static ration_reply send_command(void *connection, size_t argc, const char *const *argv,
                                 const size_t *argv_len, char *text, size_t size)
{
    struct handle *handle = connection;
    const struct command command = {argc, argv, argv_len, text, size};
    volatile ration_reply reply = RATION_REPLY_FAILED;
    zend_try
    {
        reply = converse(handle, &command);
    }
    zend_catch
    {
        handle->bailed_out = true;
        answer(&command, RATION_REPLY_FAILED, "interrupted");
    }
    zend_end_try();
    return reply;
}

bool phpredis_succeeded(struct handle *handle, ration_status status, const ration_error *error)
{
    if (handle->bailed_out) {
        handle->bailed_out = false;
        zend_bailout();
    }
    bool interrupted = EG(exception) != NULL && !is_instance(EG(exception), "redisexception");
    if (!interrupted && !succeeded(status, error) && handle->error_reply != NULL) {
        GC_ADDREF(handle->error_reply);
        zend_exception_set_previous(EG(exception), handle->error_reply);
    }
    forget_error_reply(handle);
    return EG(exception) == NULL;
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
