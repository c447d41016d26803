/* The module and its classes. */
#include "handle.h"
#include "result.h"

#include <ext/standard/info.h>
#include <zend_attributes.h>

#include "../ration_arginfo.h"

struct classes classes;

/* A readonly class can only have a readonly child, and the generated code marks the child too late.
 */
static void register_results(void)
{
    classes.rate_limit_result = register_class_Ration_RateLimitResult();
    classes.rate_limit_result->ce_flags &= ~(uint32_t)ZEND_ACC_READONLY_CLASS;
    classes.limiter_result = register_class_Ration_LimiterResult(classes.rate_limit_result);
    classes.rate_limit_result->ce_flags |= ZEND_ACC_READONLY_CLASS;
    results_start();
}

static PHP_MINIT_FUNCTION(ration)
{
    classes.exception =
        register_class_Ration_Exception_RateLimiterException(spl_ce_RuntimeException);
    classes.refused = register_class_Ration_Exception_RefusedException(spl_ce_RuntimeException);
    register_results();

    zend_class_entry *interface = register_class_Ration_RateLimiter();
    handle_serve(register_class_Ration_InMemoryRateLimiter(interface));
    handle_serve(register_class_Ration_RedisRateLimiter(interface));
    handle_serve(register_class_Ration_Throttle());
    classes.limiter = handle_serve(register_class_Ration_Limiter(interface));
    classes.limits = handle_serve(register_class_Ration_Limits());
    classes.hold = handle_serve(register_class_Ration_Hold());
    classes.request_match = register_class_Ration_RequestMatch();
    return SUCCESS;
}

static PHP_MINFO_FUNCTION(ration)
{
    char count[MAX_LENGTH_OF_LONG];
    php_info_print_table_start();
    php_info_print_table_row(2, "Version", ration_version());
    snprintf(count, sizeof count, "%u", zend_hash_num_elements(KEPT(stores)));
    php_info_print_table_row(2, "Stores kept open", count);
    snprintf(count, sizeof count, "%u", zend_hash_num_elements(KEPT(policy_files)));
    php_info_print_table_row(2, "Policy files kept open", count);
    php_info_print_table_end();
}

static const zend_module_dep dependencies[] = {ZEND_MOD_REQUIRED("spl") ZEND_MOD_REQUIRED("date")
                                                   ZEND_MOD_END};

static zend_module_entry ration_module_entry = {
    STANDARD_MODULE_HEADER_EX,
    .deps = dependencies,
    .name = "ration",
    .module_startup_func = PHP_MINIT(ration),
    .info_func = PHP_MINFO(ration),
    .version = RATION_VERSION,
    PHP_MODULE_GLOBALS(ration),
    PHP_GINIT(ration),
    PHP_GSHUTDOWN(ration),
    NULL,
    STANDARD_MODULE_PROPERTIES_EX,
};

ZEND_GET_MODULE(ration)
