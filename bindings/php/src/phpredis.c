/* RedisRateLimiter: the library's scripts, sent through the caller's phpredis connection. */
#include "phpredis.h"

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

/* The result is undefined if this call or an earlier one has thrown. */
static zval call(struct handle *handle, const char *method, uint32_t argc, zval *argv)
{
    zval name;
    zval result;
    ZVAL_STRING(&name, method);
    call_user_function(NULL, &handle->redis, &name, &result, argc, argv);
    zval_ptr_dtor(&name);
    return result;
}

/* Through eval() and evalSha() rather than rawCommand(), so that OPT_PREFIX comes before the keys
 * as it does for solophp/rate-limiter. Neither serializes nor compresses anything. */
static zval evaluate(struct handle *handle, const struct command *command)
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
    zval reply = call(handle, by_hash ? "evalSha" : "eval", 3, arguments);
    zval_ptr_dtor(&arguments[0]);
    zval_ptr_dtor(&arguments[1]);
    return reply;
}

/* After a read timeout phpredis keeps its socket, and hands each reply to the command after its
 * own. A take would then be answered for another key. */
static bool replies_are_in_step(struct handle *handle)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    char mark[RATION_TEXT_SIZE];
    snprintf(mark, sizeof mark, "ration %ld.%09ld", now.tv_sec, now.tv_nsec);
    const char *argv[] = {"EVAL", "return ARGV[1]", "0", mark};
    const size_t argv_len[] = {strlen(argv[0]), strlen(argv[1]), strlen(argv[2]), strlen(mark)};

    zval reply = evaluate(handle, &(struct command){.argc = 4, .argv = argv, .argv_len = argv_len});
    bool echoed = Z_TYPE(reply) == IS_STRING && strcmp(Z_STRVAL(reply), mark) == 0;
    zval_ptr_dtor(&reply);
    return echoed;
}

/* Moves a RedisException to the handle, since the library may follow an error reply with another
 * command, which no pending exception allows. Returns its message. */
static const char *catch_failure(struct handle *handle)
{
    zend_object *exception = EG(exception);
    if (!is_instance(exception, "redisexception"))
        return "interrupted";
    zval_ptr_dtor(&handle->redis_failure);
    ZVAL_OBJ_COPY(&handle->redis_failure, exception);
    zend_clear_exception();
    zval scratch;
    const zval *message = zend_read_property_ex(zend_ce_exception, exception,
                                                ZSTR_KNOWN(ZEND_STR_MESSAGE), true, &scratch);
    return Z_TYPE_P(message) == IS_STRING ? Z_STRVAL_P(message) : "phpredis failed";
}

/* Whatever was thrown comes before `text`. */
static ration_reply fail(struct handle *handle, const struct command *command, const char *text)
{
    strlcpy(command->text, EG(exception) != NULL ? catch_failure(handle) : text, command->size);
    return RATION_REPLY_FAILED;
}

/* phpredis throws most of the server's errors, which start with a code in capitals, as in "OOM
 * command not allowed". Its own messages, such as "Connection lost", do not. */
static bool is_server_error(const char *message)
{
    size_t code_len = strspn(message, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return code_len > 1 && message[code_len] == ' ';
}

/* Consumes `value`, which is false if the error is left to be asked for. */
static ration_reply answer(struct handle *handle, const struct command *command, zval value)
{
    ration_reply reply = RATION_REPLY_STRING;
    if (Z_TYPE(value) == IS_FALSE) {
        reply = RATION_REPLY_ERROR;
        value = call(handle, "getLastError", 0, NULL);
        /* Or a NOSCRIPT could make some later failure look safe to send again. */
        zval cleared = call(handle, "clearLastError", 0, NULL);
        zval_ptr_dtor(&cleared);
    }
    if (EG(exception) == NULL && Z_TYPE(value) == IS_STRING &&
        !zend_str_has_nul_byte(Z_STR(value)) &&
        (reply == RATION_REPLY_ERROR || Z_STRLEN(value) < command->size))
        strlcpy(command->text, Z_STRVAL(value), command->size);
    else
        reply = fail(handle, command, "phpredis gave an unexpected reply");
    zval_ptr_dtor(&value);
    return reply;
}

static ration_reply converse(struct handle *handle, const struct command *command)
{
    zval mode = call(handle, "getMode", 0, NULL);
    bool queues = Z_TYPE(mode) == IS_LONG && Z_LVAL(mode) != MODE_ATOMIC;
    zval_ptr_dtor(&mode);
    if (queues || EG(exception) != NULL)
        return fail(handle, command,
                    "the connection is in MULTI or a pipeline; call exec() or discard() first");
    if (handle->reply_overdue && !replies_are_in_step(handle))
        return fail(handle, command,
                    "since a timeout its replies belong to earlier commands; connect again");

    zval value = evaluate(handle, command);
    bool has_thrown = EG(exception) != NULL;
    ration_reply reply = answer(handle, command, value);
    handle->reply_overdue = has_thrown && !is_server_error(command->text);
    return has_thrown && !handle->reply_overdue ? RATION_REPLY_ERROR : reply;
}

/* A fatal error is a longjmp(), which must not skip the library's frames. */
static ration_reply send_command(void *connection, size_t argc, const char *const *argv,
                                 const size_t *argv_len, char *text, size_t size)
{
    struct handle *handle = connection;
    volatile ration_reply reply = RATION_REPLY_FAILED;
    zend_try
    {
        reply = converse(handle, &(struct command){argc, argv, argv_len, text, size});
    }
    zend_catch
    {
        handle->bailed_out = true;
        strlcpy(text, "interrupted", size);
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
    zval failure = handle->redis_failure;
    ZVAL_UNDEF(&handle->redis_failure);
    if (EG(exception) == NULL && !succeeded(status, error) && !Z_ISUNDEF(failure))
        zend_exception_set_previous(EG(exception), Z_OBJ(failure));
    else
        zval_ptr_dtor(&failure);
    return EG(exception) == NULL;
}

ZEND_METHOD(Ration_RedisRateLimiter, __construct)
{
    zval *redis;
    char *prefix;
    size_t len;
    struct handle *handle = THIS;
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "zs", &redis, &prefix, &len) != SUCCESS ||
        is_constructed(handle))
        RETURN_THROWS();
    if (Z_TYPE_P(redis) != IS_OBJECT || !is_instance(Z_OBJ_P(redis), "redis")) {
        zend_wrong_parameter_class_error(1, "Redis", redis);
        RETURN_THROWS();
    }
    ZVAL_COPY(&handle->redis, redis);
    handle->opened = opened_new();
    ration_error error;
    succeeded(
        ration_open_redis(send_command, handle, prefix, len, NULL, &handle->opened->store, &error),
        &error);
}
