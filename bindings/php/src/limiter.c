/* Opening a Limiter or an InMemoryRateLimiter. */
#include "clock.h"
#include "errors.h"

struct store_arguments {
    zend_string *url;
    zend_object *clock;
    bool persistent;
    zend_string *name_space;
};

static void open_store(struct handle *handle, const struct store_arguments *arguments,
                       const char *default_url)
{
    bool clocked = arguments->clock != NULL;
    /* A file remembers its latest time, so a test's clock must not reach the real store unasked. */
    struct store_name name = {clocked ? "memory:" : default_url,
                              text_or_null(arguments->name_space), handle->policies};
    if (arguments->url != NULL)
        name.url = ZSTR_VAL(arguments->url);
    if (!check_no_nul("namespace", arguments->name_space))
        return;
    handle_attach(handle, arguments->persistent && !clocked ? cache_store(&name)
                                                            : open_own_store(&name, clocked));
    if (handle->store != NULL)
        clock_attach(handle, arguments->clock);
}

ZEND_METHOD(Ration_Limiter, __construct)
{
    struct store_arguments arguments = {.persistent = true};
    ZEND_PARSE_PARAMETERS_START(0, 4)
    Z_PARAM_OPTIONAL
    Z_PARAM_STR_OR_NULL(arguments.url)
    Z_PARAM_OBJ_OR_NULL(arguments.clock)
    Z_PARAM_BOOL(arguments.persistent)
    Z_PARAM_STR_OR_NULL(arguments.name_space)
    ZEND_PARSE_PARAMETERS_END();

    struct handle *handle = THIS_HANDLE;
    if (check_first_construction(&handle->object, handle->store != NULL) &&
        check_no_nul("store", arguments.url) && check_clock(2, arguments.clock))
        open_store(handle, &arguments, NULL);
}

ZEND_METHOD(Ration_Limiter, fromPolicyFile)
{
    zend_string *path;
    struct store_arguments arguments = {.persistent = true};
    ZEND_PARSE_PARAMETERS_START(1, 5)
    Z_PARAM_STR(path)
    Z_PARAM_OPTIONAL
    Z_PARAM_STR_OR_NULL(arguments.url)
    Z_PARAM_OBJ_OR_NULL(arguments.clock)
    Z_PARAM_BOOL(arguments.persistent)
    Z_PARAM_STR_OR_NULL(arguments.name_space)
    ZEND_PARSE_PARAMETERS_END();

    if (!check_no_nul("path", path) || !check_no_nul("store", arguments.url) ||
        !check_clock(3, arguments.clock))
        RETURN_THROWS();
    struct handle *handle = limiter_new(return_value);
    handle->policies = cache_policy_file(ZSTR_VAL(path));
    if (handle->policies != NULL)
        open_store(handle, &arguments, NULL);
}

ZEND_METHOD(Ration_InMemoryRateLimiter, __construct)
{
    struct store_arguments arguments = {.persistent = false};
    ZEND_PARSE_PARAMETERS_START(0, 1)
    Z_PARAM_OPTIONAL
    Z_PARAM_OBJ_OR_NULL(arguments.clock)
    ZEND_PARSE_PARAMETERS_END();

    struct handle *handle = THIS_HANDLE;
    if (!check_first_construction(&handle->object, handle->store != NULL) ||
        !check_clock(1, arguments.clock))
        RETURN_THROWS();
    /* It has no calendar rules, which need Unix time, so its clock may start before 1970. */
    handle->clock_start_s = -CLOCK_RANGE_S;
    open_store(handle, &arguments, "memory:");
}
