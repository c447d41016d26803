#include "fixture.h"

#include "http/http.h"

/* The digests are those of sha256sum. */
#define ABC "..ba7816bf8f01cfea414140de5dae2223"
#define LIVE_KEY "sk_live_0123456789abcdefwxyz"
#define LIVE ".wxyz.efa59c10df9209c59abb1ddd12f41352"
#define ALICE ".m_au.03dc6c9ec97b8353a80d5c2a9aab0e50"

static void keyed_by(const char *key)
{
    assert_ok(try_parse(text_of(API "match = /*\nkey = %s\n", key)));
}

static const char *sent_with(const char *headers)
{
    return STORED(.target = "/", .headers = headers);
}

static const char *stored_under(const ration_policy *policy, const char *key)
{
    char out[RATION_MAX_KEY_LEN];
    size_t len = key_as_stored(policy, key, strlen(key), out);
    return len > 0 ? text_of("%.*s", (int)len, out) : key;
}

static const char *given(const char *key)
{
    return stored_under(policy_named("api"), key);
}

static void a_secret_is_stored_as_a_digest_with_a_fifth_of_it_at_most(void **state)
{
    (void)state;
    keyed_by("header:Authorization");
    assert_string_equal(sent_with("Authorization: Bearer " LIVE_KEY), "header" LIVE);
    assert_string_equal(sent_with("Authorization: abc"), "header" ABC);
    assert_memory_equal(sent_with("Authorization: hunter2"), "header.2.", 9);
    assert_memory_equal(sent_with("Authorization: 0123456789abcdef'$ \033"), "header.____.", 12);
    assert_string_equal(sent_with("Authorization: basic  dXNlcjpodW50ZXIyaHVudGVyMg=="),
                        "header.dXNl.6b05e20a0f457766df6d677d06c052a4");
    keyed_by("ip+query:k+cookie:s+path");
    assert_string_equal(STORED(.target = "/a?k=%61bc", .headers = "Cookie: s=" LIVE_KEY),
                        "192.0.2.7+query" ABC "+cookie" LIVE "+path:/a");
}

static void a_scheme_before_a_token_buys_no_new_budget(void **state)
{
    (void)state;
    keyed_by("header:Authorization");
    static const char *const same[] = {"abc", "Bearer abc", "token\tabc", "APIKEY  abc"};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(sent_with(text_of("Authorization: %s", same[i])), "header" ABC);
    assert_string_not_equal(given("user 1"), given("team 1"));
}

static void the_plain_the_bare_and_the_shown_form_are_one_key(void **state)
{
    (void)state;
    keyed_by("header:Authorization");
    static const char *const same[] = {"header:Bearer " LIVE_KEY, "header:bearer  " LIVE_KEY,
                                       "Bearer " LIVE_KEY, LIVE_KEY, "header" LIVE};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(given(same[i]), "header" LIVE);
    assert_string_equal(given("2001:db8::/64"), "2001:db8::/64");
    assert_string_equal(given("header:192.0.2.7"), sent_with("Authorization: 192.0.2.7"));
    keyed_by("header:K+path");
    assert_string_equal(given("header:%61bc+path:/a"), "header" ABC "+path:/a");
    assert_string_equal(given("abc+path:/a"), "header" ABC "+path:/a");
    assert_string_equal(given(LIVE_KEY), "header" LIVE);
    assert_string_equal(given("header" LIVE), "header" LIVE);
    keyed_by("ip+path");
    assert_string_equal(given("header:abc"), "header:abc");
}

static void a_visitor_who_sends_a_shown_key_has_a_count_of_their_own(void **state)
{
    (void)state;
    keyed_by("header:K");
    assert_string_not_equal(sent_with("K: header" LIVE), "header" LIVE);
    assert_string_not_equal(sent_with("K: header:" LIVE_KEY), "header" LIVE);
    assert_string_equal(given("header:header" LIVE), sent_with("K: header" LIVE));
}

static void a_key_of_an_unknown_policy_is_digested_by_its_labels(void **state)
{
    (void)state;
    assert_string_equal(stored_under(NULL, "header:Bearer abc"), "header" ABC);
    assert_string_equal(stored_under(NULL, "::/64+query:abc+path:/a"),
                        "::/64+query" ABC "+path:/a");
    assert_null(strstr(stored_under(NULL, "header:a+hunter2"), "hunter2"));
    static const char *const kept[] = {"alice", "a+b", "192.0.2.7+path:/a", ("header" ABC)};
    for (size_t i = 0; i < COUNT(kept); i++)
        assert_string_equal(stored_under(NULL, kept[i]), kept[i]);
}

static void a_cookie_has_one_key_however_it_is_spelled(void **state)
{
    (void)state;
    keyed_by("cookie:session_id");
    static const char *const same[] = {
        "Cookie: session_id=abc",
        "cookie: a=1;session_id = \"abc\" ; xsession_id=2; session_id2=3",
        "Cookie: a=1\nCookie: session_id=; session.id=%61bc",
        "Cookie: session_id=abc; session_id=abc",
    };
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(sent_with(same[i]), "cookie" ABC);
    assert_string_equal(sent_with("Cookie: session_id=abc\nCookie: session_id=" LIVE_KEY),
                        "cookie" ABC " | cookie" LIVE);
    assert_string_equal(sent_with("Cookie: a=session_id=abc; session_id"), "192.0.2.7");
    assert_string_equal(given("cookie:s%3Aabc"), sent_with("Cookie: session_id=s:abc"));
}

static void an_applications_key_stands_in_where_the_file_sets_none(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = /*\n[policy b]\nmatch = /*\nlimits = 1/s\nkey = ip\n"));
    assert_string_equal(STORED(.target = "/", .key = "42"), "app:42 | 192.0.2.7");
    assert_string_equal(STORED(.target = "/", .key = "192.0.2.9"), "app:192.0.2.9 | 192.0.2.7");
    assert_string_equal(STORED(.target = "/", .key = ""), "192.0.2.7 | 192.0.2.7");
    assert_string_equal(STORED(.key = "alice@example.com.au", .policy = "api"), "app" ALICE);
    assert_string_equal(given("app:alice@example.com.au"), "app" ALICE);
    assert_string_equal(given("app:42"), "app:42");
    assert_string_equal(given("alice@example.com.au"), "alice@example.com.au");
}

static void a_variable_is_shown_if_it_is_short_and_was_not_sent(void **state)
{
    (void)state;
    keyed_by("variable:$user");
    assert_string_equal(STORED(.target = "/", .headers = "user: DE", .has_variables = true),
                        "variable:DE");
    assert_string_equal(given("DE"), "variable:DE");
    assert_string_equal(STORED(.target = "/", .headers = "user: " LIVE_KEY, .has_variables = true),
                        "variable" LIVE);
    assert_string_equal(STORED(.target = "/", .has_variables = true), "192.0.2.7");
    assert_error(TRY_MATCH(.target = "/"), RATION_INVALID, "only the nginx module");
    keyed_by("variable:cookie_s");
    assert_string_equal(STORED(.target = "/", .headers = "cookie_s: abc", .has_variables = true),
                        "variable" ABC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_secret_is_stored_as_a_digest_with_a_fifth_of_it_at_most),
        TEST(a_scheme_before_a_token_buys_no_new_budget),
        TEST(the_plain_the_bare_and_the_shown_form_are_one_key),
        TEST(a_visitor_who_sends_a_shown_key_has_a_count_of_their_own),
        TEST(a_key_of_an_unknown_policy_is_digested_by_its_labels),
        TEST(a_cookie_has_one_key_however_it_is_spelled),
        TEST(an_applications_key_stands_in_where_the_file_sets_none),
        TEST(a_variable_is_shown_if_it_is_short_and_was_not_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
