/* Opening a Limiter or an InMemoryRateLimiter. */
#include "clock.h"

struct store_arguments {
    zend_string *url;
    zval *clock;
    bool persistent;
    zend_string *name_space;
    bool is_in_memory;
};

static void open_store(struct handle *limiter, const struct store_arguments *given,
                       uint32_t clock_position)
{
    const char *url = c_string("store", given->url);
    const char *name_space = c_string("namespace", given->name_space);
    check_clock(given->clock, clock_position);
    if (EG(exception) != NULL)
        return;
    /* A file remembers its latest time, so a test's clock must not reach the real store unasked. */
    bool clocked = given->clock != NULL;
    if (given->is_in_memory || (clocked && url == NULL))
        url = "memory:";
    limiter->opened = given->persistent && !clocked
                          ? cached_store(url, name_space, limiter->policies)
                          : open_own_store(url, name_space, limiter->policies, clocked);
    if (clocked)
        ZVAL_COPY(&limiter->clock, given->clock);
}

ZEND_METHOD(Ration_Limiter, __construct)
{
    struct store_arguments given = {.persistent = true};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!o!bS!", &given.url, &given.clock,
                              &given.persistent, &given.name_space) == SUCCESS &&
        !is_constructed(THIS))
        open_store(THIS, &given, 2);
}

ZEND_METHOD(Ration_Limiter, fromPolicyFile)
{
    zend_string *path;
    struct store_arguments given = {.persistent = true};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|S!o!bS!", &path, &given.url, &given.clock,
                              &given.persistent, &given.name_space) != SUCCESS)
        RETURN_THROWS();
    object_init_ex(return_value, classes.limiter);
    struct handle *limiter = handle_of(Z_OBJ_P(return_value));
    limiter->policies = cached_policy_file(c_string("path", path));
    open_store(limiter, &given, 3);
}

ZEND_METHOD(Ration_InMemoryRateLimiter, __construct)
{
    struct store_arguments given = {.is_in_memory = true};
    if (zend_parse_parameters(ZEND_NUM_ARGS(), "|o!", &given.clock) != SUCCESS ||
        is_constructed(THIS))
        RETURN_THROWS();
    /* It has no calendar rules, which need Unix time, so its clock may start before 1970. */
    THIS->clock_start_s = -CLOCK_RANGE_S;
    open_store(THIS, &given, 1);
}
