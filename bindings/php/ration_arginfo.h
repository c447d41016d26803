/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: e28ec9f4d9d654dd6d90892d7f544a2879ea85e5 */

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_RateLimiter_take, 0, 3, Ration\\RateLimitResult, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, limit, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, windowSeconds, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, renew, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_RateLimiter_giveBack, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_RateLimiter_clear arginfo_class_Ration_RateLimiter_giveBack

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_RateLimitResult___construct, 0, 0, 3)
	ZEND_ARG_TYPE_INFO(0, accepted, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, used, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, resetIn, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_LimiterResult___construct, 0, 0, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_InMemoryRateLimiter___construct, 0, 0, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, clock, IS_OBJECT, 1, "null")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_InMemoryRateLimiter_take arginfo_class_Ration_RateLimiter_take

#define arginfo_class_Ration_InMemoryRateLimiter_giveBack arginfo_class_Ration_RateLimiter_giveBack

#define arginfo_class_Ration_InMemoryRateLimiter_clear arginfo_class_Ration_RateLimiter_giveBack

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_InMemoryRateLimiter_purgeExpired, 0, 0, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_RedisRateLimiter___construct, 0, 0, 2)
	ZEND_ARG_OBJ_INFO(0, redis, Redis, 0)
	ZEND_ARG_TYPE_INFO(0, prefix, IS_STRING, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_RedisRateLimiter_take arginfo_class_Ration_RateLimiter_take

#define arginfo_class_Ration_RedisRateLimiter_giveBack arginfo_class_Ration_RateLimiter_giveBack

#define arginfo_class_Ration_RedisRateLimiter_clear arginfo_class_Ration_RateLimiter_giveBack

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_Limiter___construct, 0, 0, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, store, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, clock, IS_OBJECT, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, persistent, _IS_BOOL, 0, "true")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, namespace, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_fromPolicyFile, 0, 1, Ration\\Limiter, 0)
	ZEND_ARG_TYPE_INFO(0, path, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, store, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, clock, IS_OBJECT, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, persistent, _IS_BOOL, 0, "true")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, namespace, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_withPolicies, 0, 1, Ration\\Limiter, 0)
	ZEND_ARG_TYPE_INFO(0, policies, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, server, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_take, 0, 3, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, limit, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, windowSeconds, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, renew, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limiter_giveBack arginfo_class_Ration_RateLimiter_giveBack

#define arginfo_class_Ration_Limiter_clear arginfo_class_Ration_RateLimiter_giveBack

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_forget, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_limit, 0, 2, Ration\\Limits, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, rule, IS_STRING, 0)
	ZEND_ARG_VARIADIC_TYPE_INFO(0, moreRules, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_policy, 0, 2, Ration\\Limits, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, tier, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_takeAll, 0, 1, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO(0, limits, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, wait, IS_DOUBLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, receipt, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, force, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_takeBatch, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, limits, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, wait, IS_DOUBLE, 1, "0.0")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, receipt, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, force, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, returnExceptions, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_clientKey, 0, 1, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, address, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, forwardedFor, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ipv6Prefix, IS_LONG, 0, "64")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_match, 0, 3, Ration\\RequestMatch, 0)
	ZEND_ARG_TYPE_INFO(0, method, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, target, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, address, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, host, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, policy, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, key, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, tier, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, mount, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limiter_admit, 0, 3, Ration\\Hold, 0)
	ZEND_ARG_TYPE_INFO(0, method, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, target, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, address, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, host, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, policy, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, key, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, tier, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, mount, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_namePolicy, 0, 1, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, rules, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, place, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_block, 0, 2, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, network, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, seconds, IS_DOUBLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_unblock, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, network, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_overrideTier, 0, 3, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, policy, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, tier, IS_STRING, 1)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, seconds, IS_DOUBLE, 0, "0.0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_overrides, 0, 0, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, policy, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limiter_blocks arginfo_class_Ration_Limiter_overrides

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_clearPolicy, 0, 1, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_countKeys, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limiter_checkPolicies arginfo_class_Ration_Limiter_countKeys

#define arginfo_class_Ration_Limiter_purgeExpired arginfo_class_Ration_InMemoryRateLimiter_purgeExpired

#define arginfo_class_Ration_Limiter_stats arginfo_class_Ration_Limiter_countKeys

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_verify, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limiter_resize, 0, 0, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, keys, IS_LONG, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, logSpace, IS_LONG, 1, "null")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limits___construct arginfo_class_Ration_LimiterResult___construct

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limits_and, 0, 1, Ration\\Limits, 0)
	ZEND_ARG_OBJ_TYPE_MASK(0, key, Ration\\Limits, MAY_BE_STRING, NULL)
	ZEND_ARG_TYPE_INFO(0, rule, IS_STRING, 0)
	ZEND_ARG_VARIADIC_TYPE_INFO(0, moreRules, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limits_take, 0, 0, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, wait, IS_DOUBLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, receipt, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, force, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limits_book, 0, 0, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, wait, IS_DOUBLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, receipt, _IS_BOOL, 0, "true")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, force, _IS_BOOL, 0, "false")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, headers, _IS_BOOL, 0, "false")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_hold, 0, 0, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, work, IS_CALLABLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, wait, IS_DOUBLE, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Limits_peek, 0, 0, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_giveBack, 0, 0, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 0, "1")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_giveBackReceipt, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, receipt, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_settle, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, receipt, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limits_release arginfo_class_Ration_Limits_giveBackReceipt

#define arginfo_class_Ration_Limits_extend arginfo_class_Ration_Limits_giveBackReceipt

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_clear, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_block, 0, 1, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, seconds, IS_DOUBLE, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limits_unblock arginfo_class_Ration_Limits_clear

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_observe, 0, 2, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, status, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, headers, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_key, 0, 0, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Limits_policy, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Limits_tier arginfo_class_Ration_Limits_policy

#define arginfo_class_Ration_Limits_rules arginfo_class_Ration_Limiter_countKeys

#define arginfo_class_Ration_Hold___construct arginfo_class_Ration_LimiterResult___construct

#define arginfo_class_Ration_Hold_lost arginfo_class_Ration_Limits_clear

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Hold_settle, 0, 0, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Ration_Hold_charge, 0, 0, Ration\\LimiterResult, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, cost, IS_LONG, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, costs, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Hold_extend arginfo_class_Ration_Limits_clear

#define arginfo_class_Ration_Hold_giveBack arginfo_class_Ration_Limits_clear

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Hold_finish, 0, 0, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, status, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Ration_Hold_headers, 0, 0, IS_ARRAY, 0)
	ZEND_ARG_VARIADIC_OBJ_INFO(0, others, Ration\\Hold, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_RequestMatch___construct arginfo_class_Ration_LimiterResult___construct

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Ration_Throttle___construct, 0, 0, 3)
	ZEND_ARG_TYPE_INFO(0, limitForPeriod, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, limitRefreshPeriod, IS_DOUBLE, 0)
	ZEND_ARG_TYPE_INFO(0, timeoutDuration, IS_DOUBLE, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, name, IS_STRING, 1, "null")
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, store, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

#define arginfo_class_Ration_Throttle_allowRequest arginfo_class_Ration_Limits_clear

#define arginfo_class_Ration_Throttle_waitForRequest arginfo_class_Ration_Limits_clear


ZEND_METHOD(Ration_RateLimitResult, __construct);
ZEND_METHOD(Ration_LimiterResult, __construct);
ZEND_METHOD(Ration_InMemoryRateLimiter, __construct);
ZEND_METHOD(Ration_Limiter, take);
ZEND_METHOD(Ration_Limiter, giveBack);
ZEND_METHOD(Ration_Limiter, clear);
ZEND_METHOD(Ration_Limiter, purgeExpired);
ZEND_METHOD(Ration_RedisRateLimiter, __construct);
ZEND_METHOD(Ration_Limiter, __construct);
ZEND_METHOD(Ration_Limiter, fromPolicyFile);
ZEND_METHOD(Ration_Limiter, withPolicies);
ZEND_METHOD(Ration_Limiter, forget);
ZEND_METHOD(Ration_Limiter, limit);
ZEND_METHOD(Ration_Limiter, policy);
ZEND_METHOD(Ration_Limiter, takeAll);
ZEND_METHOD(Ration_Limiter, takeBatch);
ZEND_METHOD(Ration_Limiter, clientKey);
ZEND_METHOD(Ration_Limiter, match);
ZEND_METHOD(Ration_Limiter, admit);
ZEND_METHOD(Ration_Limiter, namePolicy);
ZEND_METHOD(Ration_Limiter, block);
ZEND_METHOD(Ration_Limiter, unblock);
ZEND_METHOD(Ration_Limiter, overrideTier);
ZEND_METHOD(Ration_Limiter, overrides);
ZEND_METHOD(Ration_Limiter, blocks);
ZEND_METHOD(Ration_Limiter, clearPolicy);
ZEND_METHOD(Ration_Limiter, countKeys);
ZEND_METHOD(Ration_Limiter, checkPolicies);
ZEND_METHOD(Ration_Limiter, stats);
ZEND_METHOD(Ration_Limiter, verify);
ZEND_METHOD(Ration_Limiter, resize);
ZEND_METHOD(Ration_Limits, and);
ZEND_METHOD(Ration_Limits, take);
ZEND_METHOD(Ration_Limits, book);
ZEND_METHOD(Ration_Limits, hold);
ZEND_METHOD(Ration_Limits, peek);
ZEND_METHOD(Ration_Limits, giveBack);
ZEND_METHOD(Ration_Limits, giveBackReceipt);
ZEND_METHOD(Ration_Limits, settle);
ZEND_METHOD(Ration_Limits, release);
ZEND_METHOD(Ration_Limits, extend);
ZEND_METHOD(Ration_Limits, clear);
ZEND_METHOD(Ration_Limits, block);
ZEND_METHOD(Ration_Limits, unblock);
ZEND_METHOD(Ration_Limits, observe);
ZEND_METHOD(Ration_Limits, key);
ZEND_METHOD(Ration_Limits, policy);
ZEND_METHOD(Ration_Limits, tier);
ZEND_METHOD(Ration_Limits, rules);
ZEND_METHOD(Ration_Hold, lost);
ZEND_METHOD(Ration_Hold, settle);
ZEND_METHOD(Ration_Hold, charge);
ZEND_METHOD(Ration_Hold, extend);
ZEND_METHOD(Ration_Hold, giveBack);
ZEND_METHOD(Ration_Hold, finish);
ZEND_METHOD(Ration_Hold, headers);
ZEND_METHOD(Ration_Throttle, __construct);
ZEND_METHOD(Ration_Throttle, allowRequest);
ZEND_METHOD(Ration_Throttle, waitForRequest);


static const zend_function_entry class_Ration_RateLimiter_methods[] = {
	ZEND_ABSTRACT_ME_WITH_FLAGS(Ration_RateLimiter, take, arginfo_class_Ration_RateLimiter_take, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Ration_RateLimiter, giveBack, arginfo_class_Ration_RateLimiter_giveBack, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_ABSTRACT_ME_WITH_FLAGS(Ration_RateLimiter, clear, arginfo_class_Ration_RateLimiter_clear, ZEND_ACC_PUBLIC|ZEND_ACC_ABSTRACT)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_RateLimitResult_methods[] = {
	ZEND_ME(Ration_RateLimitResult, __construct, arginfo_class_Ration_RateLimitResult___construct, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_LimiterResult_methods[] = {
	ZEND_ME(Ration_LimiterResult, __construct, arginfo_class_Ration_LimiterResult___construct, ZEND_ACC_PRIVATE)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_InMemoryRateLimiter_methods[] = {
	ZEND_ME(Ration_InMemoryRateLimiter, __construct, arginfo_class_Ration_InMemoryRateLimiter___construct, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, take, take, arginfo_class_Ration_InMemoryRateLimiter_take, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, giveBack, giveBack, arginfo_class_Ration_InMemoryRateLimiter_giveBack, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, clear, clear, arginfo_class_Ration_InMemoryRateLimiter_clear, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, purgeExpired, purgeExpired, arginfo_class_Ration_InMemoryRateLimiter_purgeExpired, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_RedisRateLimiter_methods[] = {
	ZEND_ME(Ration_RedisRateLimiter, __construct, arginfo_class_Ration_RedisRateLimiter___construct, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, take, take, arginfo_class_Ration_RedisRateLimiter_take, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, giveBack, giveBack, arginfo_class_Ration_RedisRateLimiter_giveBack, ZEND_ACC_PUBLIC)
	ZEND_MALIAS(Ration_Limiter, clear, clear, arginfo_class_Ration_RedisRateLimiter_clear, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Limiter_methods[] = {
	ZEND_ME(Ration_Limiter, __construct, arginfo_class_Ration_Limiter___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, fromPolicyFile, arginfo_class_Ration_Limiter_fromPolicyFile, ZEND_ACC_PUBLIC|ZEND_ACC_STATIC)
	ZEND_ME(Ration_Limiter, withPolicies, arginfo_class_Ration_Limiter_withPolicies, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, take, arginfo_class_Ration_Limiter_take, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, giveBack, arginfo_class_Ration_Limiter_giveBack, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, clear, arginfo_class_Ration_Limiter_clear, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, forget, arginfo_class_Ration_Limiter_forget, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, limit, arginfo_class_Ration_Limiter_limit, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, policy, arginfo_class_Ration_Limiter_policy, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, takeAll, arginfo_class_Ration_Limiter_takeAll, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, takeBatch, arginfo_class_Ration_Limiter_takeBatch, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, clientKey, arginfo_class_Ration_Limiter_clientKey, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, match, arginfo_class_Ration_Limiter_match, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, admit, arginfo_class_Ration_Limiter_admit, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, namePolicy, arginfo_class_Ration_Limiter_namePolicy, ZEND_ACC_PUBLIC|ZEND_ACC_STATIC)
	ZEND_ME(Ration_Limiter, block, arginfo_class_Ration_Limiter_block, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, unblock, arginfo_class_Ration_Limiter_unblock, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, overrideTier, arginfo_class_Ration_Limiter_overrideTier, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, overrides, arginfo_class_Ration_Limiter_overrides, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, blocks, arginfo_class_Ration_Limiter_blocks, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, clearPolicy, arginfo_class_Ration_Limiter_clearPolicy, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, countKeys, arginfo_class_Ration_Limiter_countKeys, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, checkPolicies, arginfo_class_Ration_Limiter_checkPolicies, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, purgeExpired, arginfo_class_Ration_Limiter_purgeExpired, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, stats, arginfo_class_Ration_Limiter_stats, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, verify, arginfo_class_Ration_Limiter_verify, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limiter, resize, arginfo_class_Ration_Limiter_resize, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Limits_methods[] = {
	ZEND_MALIAS(Ration_LimiterResult, __construct, __construct, arginfo_class_Ration_Limits___construct, ZEND_ACC_PRIVATE)
	ZEND_ME(Ration_Limits, and, arginfo_class_Ration_Limits_and, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, take, arginfo_class_Ration_Limits_take, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, book, arginfo_class_Ration_Limits_book, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, hold, arginfo_class_Ration_Limits_hold, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, peek, arginfo_class_Ration_Limits_peek, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, giveBack, arginfo_class_Ration_Limits_giveBack, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, giveBackReceipt, arginfo_class_Ration_Limits_giveBackReceipt, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, settle, arginfo_class_Ration_Limits_settle, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, release, arginfo_class_Ration_Limits_release, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, extend, arginfo_class_Ration_Limits_extend, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, clear, arginfo_class_Ration_Limits_clear, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, block, arginfo_class_Ration_Limits_block, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, unblock, arginfo_class_Ration_Limits_unblock, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, observe, arginfo_class_Ration_Limits_observe, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, key, arginfo_class_Ration_Limits_key, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, policy, arginfo_class_Ration_Limits_policy, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, tier, arginfo_class_Ration_Limits_tier, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Limits, rules, arginfo_class_Ration_Limits_rules, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Hold_methods[] = {
	ZEND_MALIAS(Ration_LimiterResult, __construct, __construct, arginfo_class_Ration_Hold___construct, ZEND_ACC_PRIVATE)
	ZEND_ME(Ration_Hold, lost, arginfo_class_Ration_Hold_lost, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, settle, arginfo_class_Ration_Hold_settle, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, charge, arginfo_class_Ration_Hold_charge, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, extend, arginfo_class_Ration_Hold_extend, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, giveBack, arginfo_class_Ration_Hold_giveBack, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, finish, arginfo_class_Ration_Hold_finish, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Hold, headers, arginfo_class_Ration_Hold_headers, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_RequestMatch_methods[] = {
	ZEND_MALIAS(Ration_LimiterResult, __construct, __construct, arginfo_class_Ration_RequestMatch___construct, ZEND_ACC_PRIVATE)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Throttle_methods[] = {
	ZEND_ME(Ration_Throttle, __construct, arginfo_class_Ration_Throttle___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Throttle, allowRequest, arginfo_class_Ration_Throttle_allowRequest, ZEND_ACC_PUBLIC)
	ZEND_ME(Ration_Throttle, waitForRequest, arginfo_class_Ration_Throttle_waitForRequest, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Exception_RefusedException_methods[] = {
	ZEND_FE_END
};


static const zend_function_entry class_Ration_Exception_RateLimiterException_methods[] = {
	ZEND_FE_END
};

static zend_class_entry *register_class_Ration_RateLimiter(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "RateLimiter", class_Ration_RateLimiter_methods);
	class_entry = zend_register_internal_interface(&ce);

	return class_entry;
}

static zend_class_entry *register_class_Ration_RateLimitResult(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "RateLimitResult", class_Ration_RateLimitResult_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_READONLY_CLASS;

	zval property_accepted_default_value;
	ZVAL_UNDEF(&property_accepted_default_value);
	zend_string *property_accepted_name = zend_string_init("accepted", sizeof("accepted") - 1, 1);
	zend_declare_typed_property(class_entry, property_accepted_name, &property_accepted_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_accepted_name);

	zval property_used_default_value;
	ZVAL_UNDEF(&property_used_default_value);
	zend_string *property_used_name = zend_string_init("used", sizeof("used") - 1, 1);
	zend_declare_typed_property(class_entry, property_used_name, &property_used_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_used_name);

	zval property_resetIn_default_value;
	ZVAL_UNDEF(&property_resetIn_default_value);
	zend_string *property_resetIn_name = zend_string_init("resetIn", sizeof("resetIn") - 1, 1);
	zend_declare_typed_property(class_entry, property_resetIn_name, &property_resetIn_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_resetIn_name);

	return class_entry;
}

static zend_class_entry *register_class_Ration_LimiterResult(zend_class_entry *class_entry_Ration_RateLimitResult)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "LimiterResult", class_Ration_LimiterResult_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_Ration_RateLimitResult);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_READONLY_CLASS;

	zval property_limit_default_value;
	ZVAL_UNDEF(&property_limit_default_value);
	zend_string *property_limit_name = zend_string_init("limit", sizeof("limit") - 1, 1);
	zend_declare_typed_property(class_entry, property_limit_name, &property_limit_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_limit_name);

	zval property_remaining_default_value;
	ZVAL_UNDEF(&property_remaining_default_value);
	zend_string *property_remaining_name = zend_string_init("remaining", sizeof("remaining") - 1, 1);
	zend_declare_typed_property(class_entry, property_remaining_name, &property_remaining_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_remaining_name);

	zval property_retryAfter_default_value;
	ZVAL_UNDEF(&property_retryAfter_default_value);
	zend_string *property_retryAfter_name = zend_string_init("retryAfter", sizeof("retryAfter") - 1, 1);
	zend_declare_typed_property(class_entry, property_retryAfter_name, &property_retryAfter_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_retryAfter_name);

	zval property_resetInMs_default_value;
	ZVAL_UNDEF(&property_resetInMs_default_value);
	zend_string *property_resetInMs_name = zend_string_init("resetInMs", sizeof("resetInMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_resetInMs_name, &property_resetInMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_resetInMs_name);

	zval property_retryAfterMs_default_value;
	ZVAL_UNDEF(&property_retryAfterMs_default_value);
	zend_string *property_retryAfterMs_name = zend_string_init("retryAfterMs", sizeof("retryAfterMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_retryAfterMs_name, &property_retryAfterMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_retryAfterMs_name);

	zval property_waitedMs_default_value;
	ZVAL_UNDEF(&property_waitedMs_default_value);
	zend_string *property_waitedMs_name = zend_string_init("waitedMs", sizeof("waitedMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_waitedMs_name, &property_waitedMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_waitedMs_name);

	zval property_degraded_default_value;
	ZVAL_UNDEF(&property_degraded_default_value);
	zend_string *property_degraded_name = zend_string_init("degraded", sizeof("degraded") - 1, 1);
	zend_declare_typed_property(class_entry, property_degraded_name, &property_degraded_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_degraded_name);

	zval property_error_default_value;
	ZVAL_UNDEF(&property_error_default_value);
	zend_string *property_error_name = zend_string_init("error", sizeof("error") - 1, 1);
	zend_declare_typed_property(class_entry, property_error_name, &property_error_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_STRING|MAY_BE_NULL));
	zend_string_release(property_error_name);

	zval property_shadowRefused_default_value;
	ZVAL_UNDEF(&property_shadowRefused_default_value);
	zend_string *property_shadowRefused_name = zend_string_init("shadowRefused", sizeof("shadowRefused") - 1, 1);
	zend_declare_typed_property(class_entry, property_shadowRefused_name, &property_shadowRefused_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_shadowRefused_name);

	zval property_receipt_default_value;
	ZVAL_UNDEF(&property_receipt_default_value);
	zend_string *property_receipt_name = zend_string_init("receipt", sizeof("receipt") - 1, 1);
	zend_declare_typed_property(class_entry, property_receipt_name, &property_receipt_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_STRING|MAY_BE_NULL));
	zend_string_release(property_receipt_name);

	zval property_binding_default_value;
	ZVAL_UNDEF(&property_binding_default_value);
	zend_string *property_binding_name = zend_string_init("binding", sizeof("binding") - 1, 1);
	zend_declare_typed_property(class_entry, property_binding_name, &property_binding_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_binding_name);

	zval property_limits_default_value;
	ZVAL_UNDEF(&property_limits_default_value);
	zend_string *property_limits_name = zend_string_init("limits", sizeof("limits") - 1, 1);
	zend_declare_typed_property(class_entry, property_limits_name, &property_limits_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_ARRAY));
	zend_string_release(property_limits_name);

	zval property_moreInMs_default_value;
	ZVAL_UNDEF(&property_moreInMs_default_value);
	zend_string *property_moreInMs_name = zend_string_init("moreInMs", sizeof("moreInMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_moreInMs_name, &property_moreInMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_moreInMs_name);

	zval property_delayMs_default_value;
	ZVAL_UNDEF(&property_delayMs_default_value);
	zend_string *property_delayMs_name = zend_string_init("delayMs", sizeof("delayMs") - 1, 1);
	zend_declare_typed_property(class_entry, property_delayMs_name, &property_delayMs_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_LONG));
	zend_string_release(property_delayMs_name);

	zval property_blocked_default_value;
	ZVAL_UNDEF(&property_blocked_default_value);
	zend_string *property_blocked_name = zend_string_init("blocked", sizeof("blocked") - 1, 1);
	zend_declare_typed_property(class_entry, property_blocked_name, &property_blocked_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_blocked_name);

	zval property_penalized_default_value;
	ZVAL_UNDEF(&property_penalized_default_value);
	zend_string *property_penalized_name = zend_string_init("penalized", sizeof("penalized") - 1, 1);
	zend_declare_typed_property(class_entry, property_penalized_name, &property_penalized_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_penalized_name);

	zval property_denied_default_value;
	ZVAL_UNDEF(&property_denied_default_value);
	zend_string *property_denied_name = zend_string_init("denied", sizeof("denied") - 1, 1);
	zend_declare_typed_property(class_entry, property_denied_name, &property_denied_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_BOOL));
	zend_string_release(property_denied_name);

	zval property_headers_default_value;
	ZVAL_UNDEF(&property_headers_default_value);
	zend_string *property_headers_name = zend_string_init("headers", sizeof("headers") - 1, 1);
	zend_declare_typed_property(class_entry, property_headers_name, &property_headers_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_ARRAY));
	zend_string_release(property_headers_name);

	return class_entry;
}

static zend_class_entry *register_class_Ration_InMemoryRateLimiter(zend_class_entry *class_entry_Ration_RateLimiter)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "InMemoryRateLimiter", class_Ration_InMemoryRateLimiter_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;
	zend_class_implements(class_entry, 1, class_entry_Ration_RateLimiter);

	return class_entry;
}

static zend_class_entry *register_class_Ration_RedisRateLimiter(zend_class_entry *class_entry_Ration_RateLimiter)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "RedisRateLimiter", class_Ration_RedisRateLimiter_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;
	zend_class_implements(class_entry, 1, class_entry_Ration_RateLimiter);

	return class_entry;
}

static zend_class_entry *register_class_Ration_Limiter(zend_class_entry *class_entry_Ration_RateLimiter)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "Limiter", class_Ration_Limiter_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;
	zend_class_implements(class_entry, 1, class_entry_Ration_RateLimiter);


	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "__construct", sizeof("__construct") - 1), 0, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "frompolicyfile", sizeof("frompolicyfile") - 1), 1, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "match", sizeof("match") - 1), 3, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "match", sizeof("match") - 1), 6, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "admit", sizeof("admit") - 1), 3, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "admit", sizeof("admit") - 1), 6, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	return class_entry;
}

static zend_class_entry *register_class_Ration_Limits(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "Limits", class_Ration_Limits_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}

static zend_class_entry *register_class_Ration_Hold(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "Hold", class_Ration_Hold_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	zend_string *property_result_class_Ration_LimiterResult = zend_string_init("Ration\\LimiterResult", sizeof("Ration\\LimiterResult")-1, 1);
	zval property_result_default_value;
	ZVAL_UNDEF(&property_result_default_value);
	zend_string *property_result_name = zend_string_init("result", sizeof("result") - 1, 1);
	zend_declare_typed_property(class_entry, property_result_name, &property_result_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_CLASS(property_result_class_Ration_LimiterResult, 0, 0));
	zend_string_release(property_result_name);

	return class_entry;
}

static zend_class_entry *register_class_Ration_RequestMatch(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "RequestMatch", class_Ration_RequestMatch_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE|ZEND_ACC_READONLY_CLASS;

	zval property_client_default_value;
	ZVAL_UNDEF(&property_client_default_value);
	zend_string *property_client_name = zend_string_init("client", sizeof("client") - 1, 1);
	zend_declare_typed_property(class_entry, property_client_name, &property_client_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_STRING));
	zend_string_release(property_client_name);

	zval property_limits_default_value;
	ZVAL_UNDEF(&property_limits_default_value);
	zend_string *property_limits_name = zend_string_init("limits", sizeof("limits") - 1, 1);
	zend_declare_typed_property(class_entry, property_limits_name, &property_limits_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_ARRAY));
	zend_string_release(property_limits_name);

	zval property_exempt_default_value;
	ZVAL_UNDEF(&property_exempt_default_value);
	zend_string *property_exempt_name = zend_string_init("exempt", sizeof("exempt") - 1, 1);
	zend_declare_typed_property(class_entry, property_exempt_name, &property_exempt_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_ARRAY));
	zend_string_release(property_exempt_name);

	return class_entry;
}

static zend_class_entry *register_class_Ration_Throttle(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration", "Throttle", class_Ration_Throttle_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;


	zend_add_parameter_attribute(zend_hash_str_find_ptr(&class_entry->function_table, "__construct", sizeof("__construct") - 1), 4, ZSTR_KNOWN(ZEND_STR_SENSITIVEPARAMETER), 0);

	return class_entry;
}

static zend_class_entry *register_class_Ration_Exception_RefusedException(zend_class_entry *class_entry_RuntimeException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration\\Exception", "RefusedException", class_Ration_Exception_RefusedException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_RuntimeException);
	class_entry->ce_flags |= ZEND_ACC_FINAL;

	zend_string *property_result_class_Ration_LimiterResult = zend_string_init("Ration\\LimiterResult", sizeof("Ration\\LimiterResult")-1, 1);
	zval property_result_default_value;
	ZVAL_UNDEF(&property_result_default_value);
	zend_string *property_result_name = zend_string_init("result", sizeof("result") - 1, 1);
	zend_declare_typed_property(class_entry, property_result_name, &property_result_default_value, ZEND_ACC_PUBLIC|ZEND_ACC_READONLY, NULL, (zend_type) ZEND_TYPE_INIT_CLASS(property_result_class_Ration_LimiterResult, 0, 0));
	zend_string_release(property_result_name);

	return class_entry;
}

static zend_class_entry *register_class_Ration_Exception_RateLimiterException(zend_class_entry *class_entry_RuntimeException)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Ration\\Exception", "RateLimiterException", class_Ration_Exception_RateLimiterException_methods);
	class_entry = zend_register_internal_class_ex(&ce, class_entry_RuntimeException);
	class_entry->ce_flags |= ZEND_ACC_FINAL;

	zval const_FULL_value;
	ZVAL_LONG(&const_FULL_value, RATION_FULL);
	zend_string *const_FULL_name = zend_string_init_interned("FULL", sizeof("FULL") - 1, 1);
	zend_declare_class_constant_ex(class_entry, const_FULL_name, &const_FULL_value, ZEND_ACC_PUBLIC, NULL);
	zend_string_release(const_FULL_name);

	zval const_DAMAGED_value;
	ZVAL_LONG(&const_DAMAGED_value, RATION_DAMAGED);
	zend_string *const_DAMAGED_name = zend_string_init_interned("DAMAGED", sizeof("DAMAGED") - 1, 1);
	zend_declare_class_constant_ex(class_entry, const_DAMAGED_name, &const_DAMAGED_value, ZEND_ACC_PUBLIC, NULL);
	zend_string_release(const_DAMAGED_name);

	zval const_UNAVAILABLE_value;
	ZVAL_LONG(&const_UNAVAILABLE_value, RATION_UNAVAILABLE);
	zend_string *const_UNAVAILABLE_name = zend_string_init_interned("UNAVAILABLE", sizeof("UNAVAILABLE") - 1, 1);
	zend_declare_class_constant_ex(class_entry, const_UNAVAILABLE_name, &const_UNAVAILABLE_value, ZEND_ACC_PUBLIC, NULL);
	zend_string_release(const_UNAVAILABLE_name);

	zval const_TIMEOUT_value;
	ZVAL_LONG(&const_TIMEOUT_value, RATION_TIMEOUT);
	zend_string *const_TIMEOUT_name = zend_string_init_interned("TIMEOUT", sizeof("TIMEOUT") - 1, 1);
	zend_declare_class_constant_ex(class_entry, const_TIMEOUT_name, &const_TIMEOUT_value, ZEND_ACC_PUBLIC, NULL);
	zend_string_release(const_TIMEOUT_name);

	zval const_NO_MEMORY_value;
	ZVAL_LONG(&const_NO_MEMORY_value, RATION_NO_MEMORY);
	zend_string *const_NO_MEMORY_name = zend_string_init_interned("NO_MEMORY", sizeof("NO_MEMORY") - 1, 1);
	zend_declare_class_constant_ex(class_entry, const_NO_MEMORY_name, &const_NO_MEMORY_value, ZEND_ACC_PUBLIC, NULL);
	zend_string_release(const_NO_MEMORY_name);

	return class_entry;
}
