/* Redis URLs. Opening never connects, so no server is needed. */
#include "redis/fixture.h"

static ration_status open_url(const char *url)
{
    close_store(NULL);
    return ration_open(url, NULL, &store, &test_error);
}

static void a_store_is_named_without_credentials_or_options(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"redis://localhost", "redis://localhost:6379"},
        {"REDIS://localhost/", "redis://localhost:6379"},
        {"redis://ann:s%40cret@localhost:7000/3?prefix=a:&timeout=50ms",
         "redis://localhost:7000/3"},
        {"redis://:secret@[::1]:7000?db=2&pool=4&refusal_cache=1s", "redis://[::1]:7000/2"},
        {"redis+unix://ann:secret@/tmp/r.sock?db=1", "redis+unix:///tmp/r.sock"},
        {"valkey://default:secret@localhost/1", "valkey://localhost:6379/1"},
        {"unix:///tmp/r.sock?db=2", "unix:///tmp/r.sock"},
        {"redis+sentinel://:se,cret@a:1,b:2,[::1]/main/3", "redis+sentinel://a:1/3"},
        {"valkey+cluster://[::1]:7000,b", "valkey+cluster://[::1]:7000"},
        {"redis+unix:/tmp/r.sock", "redis+unix:///tmp/r.sock"},
        {"redis+sentinel://a/1?primary=main&node=b&node=[::1]:1&sentinel_password=secret",
         "redis+sentinel://a:26379/1"},
        {"redis+cluster://a/0?node=b:7001&connect_timeout=1s&idle_timeout=1min",
         "redis+cluster://a:6379"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(open_url(cases[i][0]));
        assert_string_equal(ration_store_describe(store)->name, cases[i][1]);
    }
}

static void a_bad_url_is_refused_with_its_cause_and_without_its_password(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"redis+ring://:secret@a", "there is no store \"redis+ring:\""},
        {"redis://", "it needs one host"},
        {"redis:localhost", "it needs one host"},
        {"redis://a,b", "several need redis+sentinel://"},
        {"redis+cluster://a,", "write HOST:PORT"},
        {"redis://:se^cret@a", "^ < > | [ ]"},
        {"redis://:secret@a:0", "the port 1 to 65535"},
        {"redis://a:65536", "the port 1 to 65535"},
        {"redis://secret@a", "write :PASSWORD@"},
        {"redis://a/one", "must be a database number"},
        {"redis://a/99999999999", "must be a database number"},
        {"redis://a/1?db=2", "the database is given twice"},
        {"redis://a?node=b", "it needs one host"},
        {"redis://a?password=secret", "write :PASSWORD@"},
        {"redis://a?timeout=5", "timeout"},
        {"redis://a?timeout=0", "it must be 1ms to"},
        {"redis://a?pool=0", "pool=0"},
        {"redis://a?prefix=a&prefix=b", "given twice"},
        {"redis://a?tls_ca=ca.pem", "needs a scheme that starts with rediss"},
        {"redis+unix://tmp/r.sock", "after three slashes"},
        {"redis+unix::secret@/tmp/r.sock", "after three slashes"},
        {"redis+sentinel://a", "add ?primary=NAME"},
        {"redis+sentinel://a/main?primary=other", "named twice"},
        {"redis+sentinel://a?primary=main&sentinel_user=ann", "needs a sentinel_password"},
        {"redis+cluster://a/1", "only database 0"},
        {"redis+cluster://a?node=b:1,c:2", "one node= for each"},
        {"redis+cluster://a?node=::1", "[IPV6]:PORT"},
        {"redis+cluster://a?node=[::1", "[IPV6]:PORT"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_error(open_url(cases[i][0]), RATION_INVALID, cases[i][1]);
        assert_null(strstr(test_error.message, "secret"));
    }
    assert_error(open_url(text_of("redis+unix:///%0200d", 0)), RATION_INVALID, "the most is 107");
    assert_error(open_url(text_of("redis://h%0300d", 0)), RATION_INVALID, "at most 255 bytes");
}

static void tls_files_are_checked_on_opening(void **state)
{
    (void)state;
    const char *missing = text_of("rediss://a?tls_ca=%s", scratch_path());
    assert_error(open_url(missing), RATION_INVALID, HAS_TLS ? "No such file" : "RATION_TLS=OFF");
    assert_error(open_url("valkeys://a?tls_key=k"), RATION_INVALID, "tls_key needs a tls_cert");
    assert_error(open_url("rediss://a?tls_key=k"), RATION_INVALID, "tls_key needs a tls_cert");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_is_named_without_credentials_or_options),
        cmocka_unit_test(a_bad_url_is_refused_with_its_cause_and_without_its_password),
        cmocka_unit_test(tls_files_are_checked_on_opening),
    };
    return cmocka_run_group_tests(tests, NULL, close_store);
}
