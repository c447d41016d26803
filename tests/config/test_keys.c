#include "fixture.h"

static void keyed_by(const char *key)
{
    assert_ok(try_parse(text_of(API "match = /*\nkey = %s\n", key)));
}

static const char *keys_of_headers(const char *headers)
{
    return KEYS(.target = "/", .headers = headers);
}

static void each_source_has_its_form(void **state)
{
    (void)state;
    static const char *const keys[][2] = {
        {"ip", "192.0.2.7"},
        {"global", "global"},
        {"host", "host:shop.example"},
        {"path", "path:/a/b c"},
        {"method", "method:POST"},
        {"query:id", "query:1 +2"},
        {"header:X-Key", "header:a+b  c"},
        {"header:Other", "192.0.2.7"},
        {"query:other", "192.0.2.7"},
        {"ip+method", "192.0.2.7+method:POST"},
        {"header:X-Key+header:Other+host", "header:a%2Bb%20%20c+192.0.2.7+host:shop.example"},
    };
    for (size_t i = 0; i < COUNT(keys); i++) {
        keyed_by(keys[i][0]);
        assert_string_equal(KEYS("post", "Shop.Example.:80",
                                 "/A//b%20c/?xid=0&id=1+%2B2&other=", .headers = "x-key:  a+b  c "),
                            keys[i][1]);
    }
}

static void no_value_passes_for_an_address_or_for_another_part(void **state)
{
    (void)state;
    keyed_by("header:A+header:B");
    assert_string_equal(keys_of_headers("A: 1+header:2\nB: 3"), "header:1%2Bheader:2+header:3");
    assert_string_equal(keys_of_headers("A: 1\nB: 2+header:3"), "header:1+header:2%2Bheader:3");
    assert_string_equal(keys_of_headers("A: 1%2B\nB: 192.0.2.7"), "header:1%252B+header:192.0.2.7");
    assert_string_equal(keys_of_headers("A: 1"), "header:1+192.0.2.7");
    assert_string_equal(keys_of_headers("B: 1"), "192.0.2.7+header:1");
}

static void credentials_have_one_spelling(void **state)
{
    (void)state;
    keyed_by("header:authorization");
    static const char *const same[] = {"Bearer aBc", "bearer aBc", "BEARER  aBc", "Bearer\taBc "};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(keys_of_headers(text_of("Authorization: %s", same[i])),
                            "header:Bearer aBc");
    assert_string_equal(keys_of_headers("Authorization: apikey aBc"), "header:ApiKey aBc");
    assert_string_equal(keys_of_headers("Authorization: aBc"), "header:aBc");
}

static void a_repeated_value_is_counted_under_each_that_the_site_might_believe(void **state)
{
    (void)state;
    keyed_by("header:X-Key");
    assert_string_equal(keys_of_headers("X-Key: a\nx-key: a"), "header:a");
    assert_string_equal(keys_of_headers("X-Key: a, a,a"), "header:a");
    assert_string_equal(keys_of_headers("X-Key: a, b"), "header:a, b");
    assert_string_equal(keys_of_headers("X-Key:\nX-Key: a\nX-Key: "), "header:a");
    assert_string_equal(keys_of_headers("X-Key: b\nX_Key: a\nX-Key: b"), "header:b | header:a");
    keyed_by("query:api_key");
    assert_string_equal(KEYS(.target = "/?api_key=a&api%5Fkey=%61&API.KEY=b;api_key[]=c#d"),
                        "query:a | query:b | query:c");
    keyed_by("header:A+query:b");
    assert_string_equal(
        KEYS(.target = "/?b=1&b=2", .headers = "A: x\nA: y"),
        "header:x+query:1 | header:y+query:1 | header:x+query:2 | header:y+query:2");
}

static void no_spelling_of_a_path_or_a_method_has_a_budget_of_its_own(void **state)
{
    (void)state;
    keyed_by("path");
    static const char *const same[] = {"/A/b/", "/a/%62?c", "/a/b;c", "/c/../a/./b", "/a%2Fb"};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(KEYS(.target = same[i]), "path:/a/b");
    assert_string_equal(KEYS(.target = "/a\\b"), "path:/a\\b | path:/a/b");
    assert_string_equal(KEYS(.target = "//"), "path:/");
    keyed_by("method");
    assert_string_equal(KEYS("HEAD", .target = "/"), "method:GET");
}

static void a_value_too_long_for_a_key_is_counted_under_its_digest_and_its_sender(void **state)
{
    (void)state;
    keyed_by("header:K");
    size_t room = RATION_MAX_KEY_LEN - strlen("header:");
    char *longest = repeated("K: ", "a", room, "");
    char *longer = repeated("K: ", "a", room, "b");
    char *other = repeated("K: ", "a", room, "c");
    assert_int_equal(strlen(keys_of_headers(longest)), RATION_MAX_KEY_LEN);
    char *keys = strdup(keys_of_headers(longer));
    assert_memory_equal(keys, "digest:", 7);
    assert_string_equal(keys + 7 + 32, " | 192.0.2.7");
    assert_string_equal(keys_of_headers(longer), keys);
    assert_string_not_equal(keys_of_headers(other), keys);
    free(keys);
    free(other);
    free(longer);
    free(longest);
}

static void a_request_with_too_many_values_is_refused(void **state)
{
    (void)state;
    assert_ok(
        try_parse(API "match = /*\nkey = header:K\n[policy rest]\nmatch = /*\nlimits = 1/s\n"));
    char *most = repeated("", "K: %zu\n", RATION_MAX_REQUESTS - 1, "");
    char *more = repeated("", "K: %zu\n", RATION_MAX_REQUESTS, "");
    char *hidden = repeated("", "K: a\n", 900, "K: b");
    assert_ok(TRY_MATCH(.target = "/", .headers = most));
    assert_int_equal(match->count, RATION_MAX_REQUESTS);
    assert_string_equal(POLICIES(.target = "/", .headers = hidden), "api(deny) rest");
    assert_string_equal(POLICIES(.target = "/", .headers = more), "api(deny) rest");
    ration_store *store;
    ration_result result;
    assert_ok(ration_open("memory:", NULL, &store, &test_error));
    assert_ok(ration_take_all(store, match->requests, match->count, &result, NULL, &test_error));
    assert_true(result.denied && !result.accepted);
    ration_close(store);
    free(hidden);
    free(more);
    free(most);
}

static void each_policy_groups_ipv6_clients_by_its_own_prefix(void **state)
{
    (void)state;
    assert_ok(
        try_parse(API "match = /*\n[policy b]\nlimits = 1/s\nmatch = /*\nipv6_prefix = 48\n"));
    assert_string_equal(KEYS(.target = "/", .peer = "2001:db8:1:2::9"),
                        "2001:db8:1:2::/64 | 2001:db8:1::/48");
}

static void a_translated_client_is_its_ipv4_address_but_is_never_a_proxy(void **state)
{
    (void)state;
    keyed_by("ip");
    assert_string_equal(KEYS(.target = "/", .peer = "64:ff9b::203.0.113.9"), "203.0.113.9");
    assert_string_equal(KEYS(.target = "/", .peer = "64:ff9b::1:cb00:7109"), "64:ff9b::/64");
    assert_string_equal(
        KEYS(.target = "/", .peer = "64:ff9b::127.0.0.1", .headers = "X-Forwarded-For: 192.0.2.1"),
        "127.0.0.1");
}

static void the_client_is_read_from_the_address_header_of_a_trusted_proxy(void **state)
{
    (void)state;
    static const char headers[] = "X-Forwarded-For: 192.0.2.1, 192.0.2.2\ncf-connecting-ip: "
                                  "192.0.2.3\nX-Forwarded-For: 127.0.0.5";
    keyed_by("ip");
    assert_string_equal(KEYS(.target = "/", .peer = "::1", .headers = headers), "192.0.2.2");
    keyed_by("ip\n[server]\naddress_header = CF-Connecting-IP");
    assert_string_equal(KEYS(.target = "/", .peer = "::1", .headers = headers), "192.0.2.3");
    assert_string_equal(KEYS(.target = "/", .headers = headers), "192.0.2.7");
    assert_string_equal(
        KEYS(.target = "/", .peer = "127.0.0.1", .headers = "X-Forwarded-For: 192.0.2.1"),
        "127.0.0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_source_has_its_form),
        TEST(no_value_passes_for_an_address_or_for_another_part),
        TEST(credentials_have_one_spelling),
        TEST(a_repeated_value_is_counted_under_each_that_the_site_might_believe),
        TEST(no_spelling_of_a_path_or_a_method_has_a_budget_of_its_own),
        TEST(a_value_too_long_for_a_key_is_counted_under_its_digest_and_its_sender),
        TEST(a_request_with_too_many_values_is_refused),
        TEST(each_policy_groups_ipv6_clients_by_its_own_prefix),
        TEST(a_translated_client_is_its_ipv4_address_but_is_never_a_proxy),
        TEST(the_client_is_read_from_the_address_header_of_a_trusted_proxy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
