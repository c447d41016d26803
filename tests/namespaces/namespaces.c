/* The namespace= of a store's URL, and the name_space of its options. */
#include "support/check.h"
#include "support/redis_rig.h"

#include <stdio.h>
#include <string.h>

static char base_url[512];

/* How much a key has used after one more take. */
static int64_t take(const char *more_url, const char *name_space)
{
    ration_store *store;
    ration_result result;
    assert_ok(ration_open(text_of("%s%s", base_url, more_url),
                          &(ration_options){.name_space = name_space}, &store, &test_error));
    assert_ok(ration_take(store, "key", 3, rule_of("9/day"), 1, &result, &test_error));
    ration_close(store);
    return result.used;
}

static void assert_namespaces_count_apart(const char *url)
{
    snprintf(base_url, sizeof base_url, "%s", url);
    assert_int_equal(take("", NULL), 1);
    assert_int_equal(take("&namespace=shop", NULL), 1);
    assert_int_equal(take("&namespace=blog", NULL), 1);
    assert_int_equal(take("&namespace=Shop", NULL), 2);
    assert_int_equal(take("", "shop"), 3);
    assert_int_equal(take("&namespace=shop", "blog"), 2);
    assert_int_equal(take("", NULL), 2);
}

static void namespaces_of_a_file_count_apart(void **unused)
{
    (void)unused;
    assert_namespaces_count_apart(text_of("file:%s?keys=100&log_space=4K", scratch_path()));
}

static void namespaces_of_a_redis_count_apart(void **unused)
{
    (void)unused;
    redis_rig *rig = redis_rig_start("redis");
    assert_namespaces_count_apart(redis_rig_url(rig));
    redis_rig_stop(rig);
}

static void namespaces_count_apart_in_the_fallback(void **unused)
{
    (void)unused;
    assert_namespaces_count_apart(text_of("redis+unix://%s?on_failure=local&fallback=%s?keys=100",
                                          scratch_path(), scratch_path()));
}

static void a_namespace_is_written_like_a_policys_name(void **unused)
{
    (void)unused;
    char longest[65] = "";
    memset(longest, 'n', sizeof longest - 1);
    const char *bad[] = {"", "-a", "a:b", "a*", "{a}", text_of("%sn", longest)};
    ration_store *store;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_error(
            ration_open("memory:", &(ration_options){.name_space = bad[i]}, &store, &test_error),
            RATION_INVALID, "cannot name a namespace");
    assert_error(ration_open("memory:?namespace=a%20b", NULL, &store, &test_error), RATION_INVALID,
                 "cannot name a namespace");
    snprintf(base_url, sizeof base_url, "memory:");
    assert_int_equal(take("", longest), 1);
    assert_int_equal(take("?namespace=0a-b_c.d", NULL), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(namespaces_of_a_file_count_apart),
        cmocka_unit_test(namespaces_of_a_redis_count_apart),
        cmocka_unit_test(namespaces_count_apart_in_the_fallback),
        cmocka_unit_test(a_namespace_is_written_like_a_policys_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
