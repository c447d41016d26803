/* TLS, on a server that asks for a client certificate. */
#include "redis/fixture.h"
#include "redis/load.h"

#include <stdlib.h>

static const char *file(const char *name)
{
    return text_of("%s/%s", certificate_directory(), name);
}

static void use_tls(const char *host, const char *options)
{
    use_url(text_of("rediss://%s:%d?timeout=60s&tls_cert=%s&tls_key=%s%s", host, server->port,
                    file("client.pem"), file("client.key"), options));
}

static void a_certificate_from_an_unknown_authority_is_refused(void **state)
{
    (void)state;
    use_tls("127.0.0.1", "");
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "certificate is not trusted");
    use_tls("127.0.0.1", "&tls_verify=false");
    assert_int_equal(take("k", "9/min").used, 1);
}

static void the_authorities_of_the_system_are_the_default(void **state)
{
    (void)state;
    setenv("SSL_CERT_FILE", file("ca.pem"), 1);
    use_tls("127.0.0.1", "");
    unsetenv("SSL_CERT_FILE");
    assert_true(take("k", "9/min").accepted);
}

static void a_certificate_for_another_name_is_refused(void **state)
{
    (void)state;
    use_tls("localhost", text_of("&tls_ca=%s", file("ca.pem")));
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "hostname mismatch");
    use_store("&tls_name=127.0.0.2");
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, "IP address mismatch");
    use_tls("localhost", text_of("&tls_ca=%s&tls_name=redis.test", file("ca.pem")));
    assert_int_equal(take("k", "9/min").used, 1);
}

static void a_missing_client_certificate_is_a_failure(void **state)
{
    (void)state;
    use_url(text_of("rediss://127.0.0.1:%d?timeout=60s&tls_ca=%s", server->port, file("ca.pem")));
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, NULL);
    assert_string_equal(redis_text(server, "DBSIZE"), "0");
}

static void a_key_that_is_not_the_certificates_is_refused_on_opening(void **state)
{
    (void)state;
    ration_store *opened;
    const char *url =
        text_of("rediss://a?tls_cert=%s&tls_key=%s", file("client.pem"), file("server.key"));
    assert_error(ration_open(url, NULL, &opened, &test_error), RATION_INVALID, "mismatch");
}

static void plain_text_to_a_tls_port_is_a_failure(void **state)
{
    (void)state;
    use_url(text_of("redis://127.0.0.1:%d?timeout=60s", server->port));
    assert_error(try_take("k", "9/min"), RATION_UNAVAILABLE, NULL);
}

static void a_connection_is_kept_and_replaced_when_it_is_closed(void **state)
{
    (void)state;
    take("k", "9/min");
    take("k", "9/min");
    assert_int_equal(redis_info(server, "stats", "total_connections_received:"), 2);
    assert_string_equal(redis_text(server, "CLIENT KILL TYPE normal"), "1");
    assert_int_equal(take("k", "9/min").used, 3);
}

static int take_and_close(void *unused)
{
    (void)unused;
    take("k", "9/min");
    ration_close(store);
    return 0;
}

static void a_child_that_closes_the_store_leaves_its_parents_connection_alone(void **state)
{
    (void)state;
    take("k", "9/min");
    assert_int_equal(child_wait(child_start(take_and_close, NULL)), 0);
    assert_int_equal(take("k", "9/min").used, 3);
    assert_int_equal(redis_info(server, "stats", "total_connections_received:"), 3);
}

static void sentinel_and_cluster_work_over_tls(void **state)
{
    (void)state;
    static const char *const shapes[] = {"sentinel", "cluster"};
    for (size_t i = 0; i < 2; i++) {
        use_rig((struct redis_plan){.shape = shapes[i], .tls = true});
        use_store("");
        load_start(2, "k");
        load_wait_for_service();
        load_stop();
        assert_load_exact();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(a_certificate_from_an_unknown_authority_is_refused),
        test(the_authorities_of_the_system_are_the_default),
        test(a_certificate_for_another_name_is_refused),
        test(a_missing_client_certificate_is_a_failure),
        test(a_key_that_is_not_the_certificates_is_refused_on_opening),
        test(plain_text_to_a_tls_port_is_a_failure),
        test(a_connection_is_kept_and_replaced_when_it_is_closed),
        test(a_child_that_closes_the_store_leaves_its_parents_connection_alone),
        test(sentinel_and_cluster_work_over_tls),
    };
    use_rig((struct redis_plan){.shape = "tls"});
    return cmocka_run_group_tests(tests, NULL, stop_rig);
}
