#include "fixture.h"

#include <fnmatch.h>

#define SHOP                                                                                       \
    "[policy login]\nmatch = POST /login, POST /password/*\nlimits = 10/15m\n"                     \
    "[policy api]\nmatch = api.example.com/v1/*\nkey = header:Authorization\nlimits = 100/min\n"   \
    "[policy visitor]\nmatch = /*\nskip = OPTIONS /*, /static/*\nlimits = 20/s bucket\n"           \
    "[policy named]\nlimits = 1/s\n"
#define WWW "www.example.com"

static void assert_each_meets(const char *policies, const char *method, const char *const *targets,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *met = POLICIES(method, WWW, .target = targets[i]);
        if (strcmp(met, policies) != 0)
            fail_test("%s %s meets \"%s\"", method, targets[i], met);
    }
}

static void a_request_meets_each_policy_that_matches_in_the_order_of_the_file(void **state)
{
    (void)state;
    assert_ok(try_parse(SHOP));
    assert_string_equal(POLICIES("POST", WWW, .target = "/login"), "login visitor");
    assert_string_equal(POLICIES("GET", WWW, .target = "/login"), "visitor");
    assert_string_equal(POLICIES("POST", WWW, .target = "/login/more"), "visitor");
    assert_string_equal(POLICIES("POST", WWW, .target = "/loginx"), "visitor");
    assert_string_equal(POLICIES("POST", WWW, .target = "/password/a/b"), "login visitor");
    assert_string_equal(POLICIES("GET", "api.example.com", .target = "/v1/items"), "api visitor");
    assert_string_equal(POLICIES("GET", WWW, .target = "/v1/items"), "visitor");
    assert_string_equal(POLICIES("OPTIONS", "api.example.com", .target = "/v1/items"), "api");
    assert_string_equal(POLICIES("OPTIONS", WWW, .target = "*"), "");
    assert_string_equal(POLICIES("GET", WWW, .target = "/staticx"), "visitor");
    assert_string_equal(POLICIES(.policy = "named"), "named");
    assert_string_equal(POLICIES("GET", WWW, "/static/a", .policy = "visitor"), "visitor");
}

static void no_spelling_escapes_a_match(void **state)
{
    (void)state;
    static const char *const targets[] = {
        "/LOGIN",
        "/login/",
        "//login//",
        "/login?a=/b",
        "/login#a",
        "/login;a=b",
        "/login%3Ba",
        "/%6c%4Fgin",
        "/%256cogin",
        "/%25%36%63ogin",
        "/./login/.",
        "/a/../login",
        "/../../login",
        "/a/%2e%2E/login",
        "/a%2f..%2flogin",
        "/a%2Fb/../login",
        "/a/..;/login",
        "/;/login",
        "/a;x%2F..%2Flogin",
        "/login;x%2F..%2Fa",
        "/a\\..\\login",
        "/a%5c..%5clogin",
        "/a\\b/../login",
        "/login//..",
        "/a#/../login",
        "/login%00.png",
        "/login%0a",
        "/login%20",
        "/login.",
        "login",
        "http://other/login",
        "HTTPS://a:b@other:1/login?c",
        "http:/login",
        "/login.json",
        "/login.css",
        "/login.JSON/?a",
        "/index.php/login",
        "/app_dev.php//login.xml",
        "/index%2Ephp%2Flogin",
        "/login/index.php",
        "/password/..",
        "/password/%2e%2e",
        "/a/../password/%2e%2e",
        "/password/a/../..",
    };
    assert_ok(try_parse(SHOP));
    assert_each_meets("login visitor", "POST", targets, COUNT(targets));
    assert_string_equal(POLICIES("post", WWW, .target = "/login"), "login visitor");
}

static void no_spelling_sneaks_into_a_skip(void **state)
{
    (void)state;
    static const char *const targets[] = {
        "/static/../a",         "/static/%2e%2e/a", "/static/..%2fa",
        "/static/%252e%252e/a", "/static/..;/a",    "/static/..%3b/a",
        "/static/..\\a",        "/static/..%5ca",   "/static//../a",
        "/static/..%00/a",      "/static/..%20/a",  "/static/a#/../../b",
        "/a/../static/b",       "/a?/static/b",     "/a#/../static/b",
        "/a;/../static/b",      "/static\\a",       "/static/a;%2F..%2F..%2Fb",
        "http://static/a",      "/%2573tatic/a",    "/index.php/static/a",
        "/static.php",          "/static.php/a",
    };
    assert_ok(try_parse(SHOP));
    assert_each_meets("visitor", "GET", targets, COUNT(targets));
}

static void a_path_that_every_back_end_reads_alike_is_skipped(void **state)
{
    (void)state;
    static const char *const targets[] = {
        "/static/a.css",  "/STATIC/A.css?v=../..",
        "//static//a",    "/%73tatic/a%20b",
        "/static;v=1/a",  "/static/a/../b",
        "/static/",       "/static",
        "/static/100%25", "http://www.example.com/static/a",
    };
    assert_ok(try_parse(SHOP));
    assert_each_meets("", "GET", targets, COUNT(targets));
}

static void a_host_is_read_in_one_spelling_and_an_odd_one_could_be_any(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = api.example.com/*, [::1]/*\n"
                            "[policy rest]\nlimits = 1/s\nmatch = /*\nskip = *.example.com/*\n"));
    static const char *const same[] = {"API.Example.com", "api.example.com:8443",
                                       "api.example.com.", "api.example.com.:80"};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_string_equal(POLICIES("GET", same[i], .target = "/"), "api");
    static const char *const odd[] = {NULL, "", "a.example.com, b.example.com", "a@b.example.com",
                                      "%61pi.example.com"};
    for (size_t i = 0; i < COUNT(odd); i++)
        assert_string_equal(POLICIES("GET", odd[i], .target = "/"), "api rest");
    assert_string_equal(POLICIES("GET", "[::1]:80", .target = "/"), "api rest");
    assert_string_equal(POLICIES("GET", "api.example.com.evil", .target = "/"), "rest");
    assert_string_equal(POLICIES("GET", NULL, .target = "http://api.example.com?a"), "api");
    assert_string_equal(POLICIES("GET", WWW, .target = "http://api.example.com/"), "api rest");
}

static void head_meets_a_match_for_get_and_an_unknown_method_meets_any(void **state)
{
    (void)state;
    assert_ok(try_parse(
        API "match = GET /a\n[policy b]\nlimits = 1/s\nmatch = /*\nskip = GET /a, HEAD /b\n"));
    assert_string_equal(POLICIES("GET", .target = "/a"), "api");
    assert_string_equal(POLICIES("HEAD", .target = "/a"), "api b");
    assert_string_equal(POLICIES(.target = "/a"), "api b");
    assert_string_equal(POLICIES("HEAD", .target = "/b"), "");
}

#define GATEWAY .peer = "127.0.0.1", .forwarded = true

static void a_gateway_is_believed_only_if_it_is_trusted(void **state)
{
    (void)state;
    static const char login[] =
        "x-forwarded-method: POST\nX-Forwarded-Host: " WWW "\nX-Forwarded-Uri: /login\n"
        "X-Forwarded-For: 203.0.113.9";
    assert_ok(try_parse(SHOP));
    assert_string_equal(POLICIES("GET", WWW, "/static/a", GATEWAY, .headers = login),
                        "login visitor");
    assert_string_equal(KEYS(GATEWAY, .headers = login), "203.0.113.9 | 203.0.113.9");
    assert_string_equal(POLICIES("GET", WWW, "/static/a", "127.0.0.1", .headers = login), "");
    assert_error(TRY_MATCH(.forwarded = true, .headers = login), RATION_INVALID,
                 "X-Forwarded-Uri is believed only from a trusted proxy, which 192.0.2.7 is not");
    assert_string_equal(KEYS(.forwarded = true, .headers = login, .policy = "login"), "192.0.2.7");
}

static void a_request_without_one_path_is_an_error(void **state)
{
    (void)state;
    assert_ok(try_parse(SHOP "[policy page]\nlimits = 1/s\nkey = path\n"));
    assert_error(TRY_MATCH(.method = "GET"), RATION_INVALID, "has no path");
    assert_null(match);
    assert_error(TRY_MATCH(.target = "/", GATEWAY), RATION_INVALID, "X-Forwarded-Uri is missing");
    assert_error(TRY_MATCH(GATEWAY, .headers = "X-Forwarded-Uri: "), RATION_INVALID, "is missing");
    assert_error(TRY_MATCH(GATEWAY, .policy = "page"), RATION_INVALID, "is missing");
    assert_error(TRY_MATCH(GATEWAY, .headers = "X-Forwarded-Uri: /a\nX-Forwarded-Uri: /static/a"),
                 RATION_INVALID, "has two values");
    assert_string_equal(
        POLICIES(
            GATEWAY,
            .headers =
                "X-Forwarded-Uri: /login\nX-Forwarded-Method: GET\nX-Forwarded-Method: OPTIONS"),
        "login visitor");
}

static void exempt_clients_and_shadow_policies_are_marked(void **state)
{
    (void)state;
    assert_ok(try_parse(API
                        "match = /*\nexempt = 192.0.2.0/24\n"
                        "[policy trial]\nlimits = 1/s\nmatch = /*\nshadow = true\nwait = 1s\n"));
    assert_string_equal(POLICIES(.target = "/"), "trial");
    assert_int_equal(match->exempt_count, 1);
    assert_ptr_equal(match->exempt[0], policy_named("api"));
    assert_int_equal(match->requests[0].on_failure, RATION_ON_FAILURE_ACCEPT);
    assert_int_equal(match->requests[0].wait_us, RATION_SECOND);
    assert_string_equal(POLICIES(.target = "/", .peer = "64:ff9b::192.0.2.1"), "trial");
    assert_string_equal(POLICIES(.target = "/", .peer = "192.0.3.1"), "api trial");
    assert_int_equal(match->requests[0].on_failure, RATION_ON_FAILURE_UNSET);
}

static void too_many_policies_or_bytes_are_an_error(void **state)
{
    (void)state;
    char *text = repeated("", "[policy p%zu]\nlimits = 1/s\nmatch = /*\n", RATION_MAX_REQUESTS,
                          API "match = /a\n");
    assert_ok(try_parse(text));
    assert_ok(TRY_MATCH(.target = "/b"));
    assert_int_equal(match->count, RATION_MAX_REQUESTS);
    assert_error(TRY_MATCH(.target = "/a"), RATION_INVALID, "more than 32 policies");
    char *longest = repeated("", "/", 128 << 10, "");
    char *longer = repeated("/", "/", 128 << 10, "");
    assert_ok(TRY_MATCH(.target = longest));
    assert_error(TRY_MATCH(.target = longer), RATION_INVALID, "the most is 131072");
    free(longer);
    free(longest);
    free(text);
}

static void one_of_very_many_patterns_is_found(void **state)
{
    (void)state;
    char *text = repeated(
        "", "[policy p%1$zu]\nlimits=1/s\nmatch=/v1/*/t%1$zu, t%1$zu.example.com/*\n", 40000, "");
    assert_ok(try_parse(text));
    assert_string_equal(POLICIES("GET", "t7.example.com", .target = "/v1/a/t39999"), "p7 p39999");
    char *every_word = repeated("/v1", "/t%zu", 200, "");
    assert_string_equal(POLICIES("GET", WWW, .target = every_word), "p199");
    free(every_word);
    free(text);
}

/* Up to five of the pieces, in a row. */
static void draw(uint64_t *seed, const char *const *pieces, size_t count, char *text)
{
    for (uint64_t n = 1 + random_below(seed, 5); n > 0; n--)
        text = stpcpy(text, pieces[random_below(seed, count)]);
}

static void patterns_fit_what_fnmatch_says_they_do(void **state)
{
    (void)state;
    static const char *const pieces[] = {"/a", "/b", "/ab", "a", "-b", "*", "/*"};
    enum { PATTERNS = 30, PLAIN_PIECES = 5 };
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        char globs[PATTERNS][32];
        char text[4096];
        char *end = text;
        for (int i = 0; i < PATTERNS; i++) {
            draw(&seed, pieces, COUNT(pieces), stpcpy(globs[i], i % 2 ? "/a" : "/*"));
            end += sprintf(end, "[policy %d]\nlimits = 1/s\nmatch = %s\n", i, globs[i]);
        }
        assert_ok(try_parse(text));
        for (int tried = 0; tried < 100; tried++) {
            char path[32];
            draw(&seed, pieces, PLAIN_PIECES, stpcpy(path, "/a"));
            char wanted[128] = "";
            end = wanted;
            for (int i = 0; i < PATTERNS; i++)
                if (fnmatch(globs[i], path, 0) == 0 ||
                    fnmatch(globs[i], text_of("%s/", path), 0) == 0)
                    end += sprintf(end, end > wanted ? " %d" : "%d", i);
            assert_string_equal(POLICIES(.target = path), wanted);
        }
    }
}

struct meeting {
    const char *method, *target, *policies;
};

static void assert_meetings(const struct meeting *meetings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_each_meets(meetings[i].policies, meetings[i].method, &meetings[i].target, 1);
}

static void a_script_or_a_format_in_a_path_escapes_no_match_and_spoils_no_skip(void **state)
{
    (void)state;
    assert_ok(try_parse("[policy wp]\nlimits = 1/s\nmatch = POST /wp-login.php\n"
                        "[policy search]\nlimits = 1/s\nmatch = /search\n"
                        "[policy site]\nlimits = 1/s\nmatch = /*\n"
                        "skip = /*.css, /hook.json, /index.php/health\n"));
    static const struct meeting meetings[] = {
        {"POST", "/wp-login.php/x", "wp site"},
        {"POST", "/wp-login.php/x/y.css", "wp site"},
        {"POST", "/wp-login.phpx", "site"},
        {"GET", "/search.json", "search site"},
        {"GET", "/index.php/search", "search site"},
        {"GET", "/search.css", ""},
        {"HEAD", "/search.js", "site"},
        {"GET", "/search.min.json", "site"},
        {"GET", "/search.d/a", "site"},
        {"POST", "/search.css", "search"},
        {"POST", "/hook.json", ""},
        {"GET", "/index.php/health", ""},
    };
    assert_meetings(meetings, COUNT(meetings));
}

static void a_query_in_a_pattern_asks_for_its_parameters_in_any_order(void **state)
{
    (void)state;
    assert_ok(try_parse("[policy search]\nlimits = 1/s\nmatch = /?s=*\n"
                        "[policy login]\nlimits = 1/s\nmatch = /*?do=log+in&user\n"
                        "[policy feed]\nlimits = 1/s\nmatch = /feed\nskip = /feed?as=rss\n"));
    static const struct meeting meetings[] = {
        {"GET", "/?s=cats", "search"},
        {"GET", "/?a=1&%73=", "search"},
        {"GET", "/?a=1;+S[]=x", "search"},
        {"GET", "/index.php?s=cats", "search"},
        {"GET", "/", ""},
        {"GET", "/?posts=1&s2=1&a=s=1", ""},
        {"GET", "/page?s=cats", ""},
        {"GET", "/a?user=1&do=no&do=LOG%20in", "login"},
        {"GET", "/a?do=log+in", ""},
        {"GET", "/a?do=log+inx&user", ""},
        {"GET", "/feed?a=1&as=rss", ""},
        {"GET", "/feed?as=rss&as=html", "feed"},
        {"GET", "/feed?AS=rss", "feed"},
        {"GET", "/feed?a=1;as=rss", "feed"},
        {"GET", "/feed?a#&as=rss", "feed"},
    };
    assert_meetings(meetings, COUNT(meetings));
}

static void match_header_narrows_a_policy_to_any_of_its_values(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = /a\nmatch_header = User-Agent: *bot*, User-Agent: *spider*\n"
                            "[policy bare]\nlimits = 1/s\nmatch_header = User-Agent:, curl/*\n"));
    static const char *const agents[][2] = {
        {"user-agent: Mozilla/5.0 (compatible; GoogleBot/2.1)", "api"},
        {"User-Agent: Firefox\nUser-Agent: Spider", "api"},
        {"User-Agent: Firefox\nReferer: bot", ""},
        {"User-Agent: curl/8", "bare"},
        {"User-Agent: ", "bare"},
        {"", "bare"},
    };
    for (size_t i = 0; i < COUNT(agents); i++)
        assert_string_equal(POLICIES(.target = "/a", .headers = agents[i][0]), agents[i][1]);
    assert_string_equal(POLICIES(.target = "/b", .headers = "User-Agent: bot"), "");
}

static void a_dot_and_a_star_mean_everything_after_a_name_and_dot_files_at_the_top(void **state)
{
    (void)state;
    assert_ok(
        try_parse(API "match = /api/.*\n[policy dots]\nlimits = 1/s\nmatch = /.*, /a/%2E*\n"));
    static const struct meeting meetings[] = {{"GET", "/api/users/7", "api"},
                                              {"GET", "/apix", ""},
                                              {"GET", "/.env", "dots"},
                                              {"GET", "/a/.git", "dots"},
                                              {"GET", "/a/b", ""}};
    assert_meetings(meetings, COUNT(meetings));
}

static void a_mount_prefix_turns_no_pattern_off(void **state)
{
    (void)state;
    assert_ok(try_parse("[policy inner]\nlimits = 1/s\nmatch = POST /login\n"
                        "[policy whole]\nlimits = 1/s\nmatch = POST /api/login\n"
                        "[policy site]\nlimits = 1/s\nmatch = /*\nskip = /static/*, /api/up\n"));
    static const char *const mounts[] = {"/api", "/API/", "api"};
    static const char *const paths[][2] = {{"/api/login", "inner whole site"},
                                           {"/api/login.json", "inner whole site"},
                                           {"/login", "inner whole site"},
                                           {"/apix/login", "site"},
                                           {"/api/static/a", ""},
                                           {"/api/up", ""},
                                           {"/api", "site"}};
    for (size_t m = 0; m < COUNT(mounts); m++)
        for (size_t i = 0; i < COUNT(paths); i++)
            assert_string_equal(POLICIES("POST", .target = paths[i][0], .mount = mounts[m]),
                                paths[i][1]);
    assert_string_equal(POLICIES("POST", .target = "/api/login", .mount = "/"), "whole site");
}

static void a_long_path_is_served_however_odd_and_still_escapes_nothing(void **state)
{
    (void)state;
    assert_ok(try_parse(SHOP));
    char *ordinary = repeated("/static/100%25", "%%E4%%B8%%AD", 900, "");
    char *odd = repeated("/static/%25%32f;%2e\\ #%00", "/a%zu", 1500, "");
    char *hiding = repeated("/", "a;%%2F%%2e.\\#%%2525/../", 390, "%256cogin");
    assert_string_equal(POLICIES("POST", WWW, .target = ordinary), "");
    assert_string_equal(POLICIES("POST", WWW, .target = odd), "visitor");
    assert_string_equal(POLICIES("POST", WWW, .target = hiding), "login visitor");
    free(hiding);
    free(odd);
    free(ordinary);
}

static void the_servers_exempt_holds_for_every_policy(void **state)
{
    (void)state;
    assert_ok(try_parse(SHOP "[server]\nexempt = 192.0.2.0/24\n"));
    assert_string_equal(POLICIES("POST", WWW, .target = "/login"), "");
    assert_int_equal(match->exempt_count, 2);
    assert_string_equal(POLICIES(.policy = "named"), "");
    assert_string_equal(POLICIES("POST", WWW, "/login", .peer = "192.0.3.1"), "login visitor");
}

static void a_policy_that_counts_responses_is_not_matched_for_a_caller_who_has_none(void **state)
{
    (void)state;
    assert_ok(try_parse(API "match = /a\ncount = 404\n"));
    assert_error(TRY_MATCH(.target = "/a"), RATION_INVALID, "ration_group_match()");
    assert_string_equal(POLICIES(.target = "/b"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_request_meets_each_policy_that_matches_in_the_order_of_the_file),
        TEST(no_spelling_escapes_a_match),
        TEST(no_spelling_sneaks_into_a_skip),
        TEST(a_path_that_every_back_end_reads_alike_is_skipped),
        TEST(a_host_is_read_in_one_spelling_and_an_odd_one_could_be_any),
        TEST(head_meets_a_match_for_get_and_an_unknown_method_meets_any),
        TEST(a_gateway_is_believed_only_if_it_is_trusted),
        TEST(a_request_without_one_path_is_an_error),
        TEST(exempt_clients_and_shadow_policies_are_marked),
        TEST(too_many_policies_or_bytes_are_an_error),
        TEST(one_of_very_many_patterns_is_found),
        TEST(patterns_fit_what_fnmatch_says_they_do),
        TEST(a_script_or_a_format_in_a_path_escapes_no_match_and_spoils_no_skip),
        TEST(a_query_in_a_pattern_asks_for_its_parameters_in_any_order),
        TEST(match_header_narrows_a_policy_to_any_of_its_values),
        TEST(a_dot_and_a_star_mean_everything_after_a_name_and_dot_files_at_the_top),
        TEST(a_mount_prefix_turns_no_pattern_off),
        TEST(a_long_path_is_served_however_odd_and_still_escapes_nothing),
        TEST(the_servers_exempt_holds_for_every_policy),
        TEST(a_policy_that_counts_responses_is_not_matched_for_a_caller_who_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
