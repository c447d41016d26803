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

static void ipv4_clients_are_grouped_by_a_prefix_too(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = /*\n[policy b]\nlimits = 1/s\nmatch = /*\nipv4_prefix = 24\n"
                            "[server]\nipv4_prefix = /31\n"));
    assert_string_equal(KEYS(.target = "/"), "192.0.2.6/31 | 192.0.2.0/24");
    assert_string_equal(KEYS(.peer = "64:ff9b::192.0.2.9", .policy = "b"), "192.0.2.0/24");
    assert_string_equal(KEYS(.peer = "2001:db8::1", .policy = "b"), "2001:db8::/64");
}

static void an_alias_of_a_path_has_no_budget_of_its_own(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = POST /login, /wp-login.php, /files/*\nkey = path\n"));
    static const char *const keys[][2] = {{"/login.json", "path:/login"},
                                          {"/index.php/login.xyz", "path:/login"},
                                          {"/wp-login.php/7", "path:/wp-login.php"},
                                          {"/files/a.pdf", "path:/files/a.pdf"}};
    for (size_t i = 0; i < COUNT(keys); i++)
        assert_string_equal(KEYS("POST", .target = keys[i][0]), keys[i][1]);
}

static void long_keys_of_several_policies_are_all_kept_whole(void **state)
{
    (void)state;
    char *policies =
        repeated("", "[policy p%zu]\nlimits = 1/s\nmatch = /*\nkey = header:K\n", 4, "");
    char *header = repeated("K: ", "x", 900, "");
    char *keys = repeated("", text_of("header:%s | ", header + 3), 4, "");
    keys[strlen(keys) - 3] = '\0';
    assert_ok(try_parse(policies));
    assert_string_equal(keys_of_headers(header), keys);
    free(keys);
    free(header);
    free(policies);
}

static const char *behind_proxy(const char *headers)
{
    return KEYS(.target = "/", .peer = "127.0.0.1", .headers = headers);
}

static void each_address_header_is_read_in_its_own_form(void **state)
{
    (void)state;
    static const char *const forms[][3] = {
        {"CloudFront-Viewer-Address", "2001:db8:1::9:50001", "2001:db8:1::9"},
        {"CloudFront-Viewer-Address", "2001:db8:1::9:443", "2001:db8:1::9"},
        {"CloudFront-Viewer-Address", "2001:db8:1:2:3:4:5:6:443", "2001:db8:1:2:3:4:5:6"},
        {"CloudFront-Viewer-Address", "[2001:db8::9]:443", "2001:db8::9"},
        {"CloudFront-Viewer-Address", "192.0.2.9:50001", "192.0.2.9"},
        {"X-Real-IP", "2001:db8:1::9:50001", "2001:db8:1::9"},
        {"X-Real-IP", "2001:db8:1::9:443", "2001:db8:1::9:443"},
        {"X-Forwarded-For", "192.0.2.9, unix:", "192.0.2.9"},
        {"X-Forwarded-For", "\"junk, 192.0.2.9", "192.0.2.9"},
        {"Forwarded", "for=192.0.2.9", "192.0.2.9"},
        {"Forwarded", "proto=https;For=\"[2001:db8::9]:4711\";by=10.0.0.1", "2001:db8::9"},
        {"Forwarded", "for=192.0.2.1, for=\"192.0.2.9:_a\", for=127.0.0.2", "192.0.2.9"},
        {"Forwarded", "for=192.0.2.1\nforwarded: for=192.0.2.9", "192.0.2.9"},
        {"Forwarded", "for=192.0.2.1;a=\", for=192.0.2.9", "192.0.2.9"},
        {"Forwarded", "for=192.0.2.9;host=\"a\\\",for=192.0.2.1;b\"", "192.0.2.9"},
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        keyed_by(text_of("ip\nipv6_prefix = 128\n[server]\naddress_header = %s", forms[i][0]));
        assert_string_equal(behind_proxy(text_of("%s: %s", forms[i][0], forms[i][1])), forms[i][2]);
    }
}

static void a_number_of_proxies_is_trusted_whoever_they_are(void **state)
{
    (void)state;
    keyed_by("ip\n[server]\ntrusted_proxies = 2");
    static const char *const lists[][2] = {{"192.0.2.1, 192.0.2.2, 192.0.2.3", "192.0.2.2"},
                                           {"junk, 127.0.0.9\nX-Forwarded-For: ::1", "127.0.0.9"},
                                           {"192.0.2.3", "192.0.2.3"},
                                           {"", "192.0.2.7"}};
    for (size_t i = 0; i < COUNT(lists); i++)
        assert_string_equal(keys_of_headers(text_of("X-Forwarded-For: %s", lists[i][0])),
                            lists[i][1]);
    assert_string_equal(KEYS(.forwarded = true, .headers = "X-Forwarded-Uri: /"), "192.0.2.7");
    keyed_by("ip\n[server]\ntrusted_proxies = 0");
    assert_string_equal(behind_proxy("X-Forwarded-For: 192.0.2.1"), "127.0.0.1");
}

static void a_proxys_header_that_cannot_be_read_is_an_error_and_no_shared_budget(void **state)
{
    (void)state;
    static const char *const faults[][2] = {{"X-Forwarded-For", "unknown"},
                                            {"X-Forwarded-For", "192.0.2.9,"},
                                            {"X-Forwarded-For", "192.0.2.9, a.example, ::1"},
                                            {"Forwarded", "for=_hidden"},
                                            {"Forwarded", "for=192.0.2.9, proto=https"},
                                            {"Forwarded", "for=192.0.2.9;for=192.0.2.1"}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        keyed_by(text_of("ip\nexempt = 127.0.0.1\n[server]\naddress_header = %s", faults[i][0]));
        const char *header = text_of("%s: %s", faults[i][0], faults[i][1]);
        assert_error(TRY_MATCH(.target = "/", .peer = "127.0.0.1", .headers = header),
                     RATION_INVALID, "where the client's address belongs");
        assert_string_equal(keys_of_headers(header), "192.0.2.7");
    }
}

/* A tier that is named, though empty, sends every key the long way. */
static void the_short_ways_make_the_same_keys_as_the_long_one(void **state)
{
    (void)state;
    assert_ok(try_parse(text_of("[policy a]\nmatch = /*\nlimits = 1/s\n"
                                "[policy b]\nmatch = /*\nlimits = 1/s\nkey = header:Authorization\n"
                                "tier.pro = 2/s\ntiers = %s\n"
                                "[policy c]\nmatch = /*\nlimits = 1/s\nipv4_prefix = 24\n"
                                "[policy d]\nmatch = /*\nlimits = 1/s\nkey = header:X-Key\n"
                                "[policy e]\nmatch = /*\nlimits = 1/s\n"
                                "[policy f]\nmatch = /*\nlimits = 1/s\n",
                                write_file(scratch_path(), "Bearer abc pro\nsk_* pro\n"))));
    static const char *const values[] = {"Bearer abc", "bearer  abc", "Bearer \tabc", "Bearer",
                                         "sk_1",       "Basic YTpi",  "a, a",         ""};
    const char *(*const readers[])(struct sent) = {policies_for, stored_keys_for, keys_for};
    for (size_t len = 0; len < 5000; len += len < COUNT(values) ? 1 : 61) {
        char *value = len < COUNT(values) ? strdup(values[len]) : repeated("Bearer ", "x", len, "");
        char *headers;
        assert_true(asprintf(&headers, "Authorization: %s\nX-Key: %s", value, value) > 0);
        for (size_t i = 0; i < COUNT(readers); i++) {
            char *usual = strdup(readers[i]((struct sent){.target = "/", .headers = headers}));
            assert_string_equal(
                readers[i]((struct sent){.target = "/", .headers = headers, .tier = ""}), usual);
            free(usual);
        }
        free(headers);
        free(value);
    }
    assert_string_equal(POLICIES(.target = "/", .headers = "Authorization: Bearer abc"),
                        "a b(pro) c d e f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_source_has_its_form),
        TEST(the_short_ways_make_the_same_keys_as_the_long_one),
        TEST(no_value_passes_for_an_address_or_for_another_part),
        TEST(credentials_have_one_spelling),
        TEST(a_repeated_value_is_counted_under_each_that_the_site_might_believe),
        TEST(no_spelling_of_a_path_or_a_method_has_a_budget_of_its_own),
        TEST(a_value_too_long_for_a_key_is_counted_under_its_digest_and_its_sender),
        TEST(a_request_with_too_many_values_is_refused),
        TEST(each_policy_groups_ipv6_clients_by_its_own_prefix),
        TEST(a_translated_client_is_its_ipv4_address_but_is_never_a_proxy),
        TEST(the_client_is_read_from_the_address_header_of_a_trusted_proxy),
        TEST(ipv4_clients_are_grouped_by_a_prefix_too),
        TEST(an_alias_of_a_path_has_no_budget_of_its_own),
        TEST(long_keys_of_several_policies_are_all_kept_whole),
        TEST(each_address_header_is_read_in_its_own_form),
        TEST(a_number_of_proxies_is_trusted_whoever_they_are),
        TEST(a_proxys_header_that_cannot_be_read_is_an_error_and_no_shared_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
