#include "support/check.h"

#include "config/policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define API "[policy api]\nlimits = 5/min\n"

static ration_config *config;

static int forget_config(void **state)
{
    (void)state;
    ration_config_free(config);
    config = NULL;
    return 0;
}

static ration_status try_parse(const char *text)
{
    forget_config(NULL);
    return ration_config_parse(text, strlen(text), "shop.ini", &config, &test_error);
}

static ration_status try_load(const char *path)
{
    forget_config(NULL);
    return ration_config_load(path, &config, &test_error);
}

/* Valid until the next call. */
static const char *understood(const char *text)
{
    static char page[4096];
    assert_ok(try_parse(text));
    assert_true(ration_config_format(config, page, sizeof page) < sizeof page);
    return page;
}

static const ration_policy *policy_named(const char *name)
{
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    return policy;
}

static const char *write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* `start`, then `count` times `piece` with its number for any %zu, then `end`. */
static char *repeated(const char *start, const char *piece, size_t count, const char *end)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    fputs(start, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, piece, i);
    fputs(end, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

static void every_setting_is_read_and_written_back(void **state)
{
    (void)state;
    static const char text[] = "[store]\n"
                               "url = redis://cache:6380/2?prefix=shop:\n"
                               "on_failure = accept\n"
                               "\n[policy api]\n"
                               "limits = 100/min, 1000/h sliding, 50/s bucket burst=100\n"
                               "wait = 100ms\n"
                               "shadow = true\n"
                               "on_failure = refuse\n"
                               "key = header:X-Api-Key\n"
                               "exempt = 10.0.0.0/8, 192.0.2.7, 2001:db8::/32\n"
                               "ipv6_prefix = 48\n"
                               "\n[server]\n"
                               "listen = [::1]:9000\n"
                               "token = ***\n"
                               "trusted_proxies = 172.16.0.0/12\n"
                               "ipv6_prefix = 56\n"
                               "workers = 3\n"
                               "max_connections = 77\n"
                               "idle_timeout = 5s\n"
                               "headers = x-ratelimit\n";
    assert_string_equal(understood(text), text);

    assert_string_equal(ration_config_store_url(config), "redis://cache:6380/2?prefix=shop:");
    const ration_policy *api = policy_named("api");
    size_t count;
    const ration_rule *rules = ration_policy_rules(api, &count);
    assert_int_equal(count, 3);
    assert_memory_equal(&rules[1], rule_of("1000/h sliding"), sizeof *rules);
    assert_int_equal(ration_policy_request(api, "k", 1).wait_us, 100 * RATION_MILLISECOND);
    assert_true(ration_policy_is_shadow(api));
    assert_string_equal(ration_policy_key_header(api), "X-Api-Key");
    assert_int_equal(ration_policy_ipv6_prefix(api), 48);
    const ration_server_settings *server = ration_config_server(config);
    assert_string_equal(server->listen, "[::1]:9000");
    assert_int_equal(server->workers, 3);
    assert_int_equal(server->max_connections, 77);
    assert_int_equal(server->idle_timeout_us, 5 * RATION_SECOND);
    assert_int_equal(server->headers, RATION_HEADERS_X_RATELIMIT);
}

static void what_is_left_out_has_its_default(void **state)
{
    (void)state;
    assert_string_equal(understood(API), "[store]\n"
                                         "# url: $RATION_STORE, else the user's default file\n"
                                         "# on_failure: as the store's URL says, else error\n"
                                         "\n[policy api]\n"
                                         "limits = 5/min\n"
                                         "wait = 0s\n"
                                         "shadow = false\n"
                                         "# on_failure: as the store's URL says, else error\n"
                                         "key = ip\n"
                                         "exempt = none\n"
                                         "ipv6_prefix = 64\n"
                                         "\n[server]\n"
                                         "listen = 127.0.0.1:8429\n"
                                         "# token: none\n"
                                         "trusted_proxies = 127.0.0.0/8, ::1\n"
                                         "ipv6_prefix = 64\n"
                                         "workers = auto\n"
                                         "max_connections = 10000\n"
                                         "idle_timeout = 75s\n"
                                         "headers = ietf-11\n");
    assert_null(ration_config_store_url(config));
    assert_null(ration_config_server(config)->token);
}

static void policies_inherit_from_sections_that_come_after_them(void **state)
{
    (void)state;
    assert_ok(try_parse(API "[policy own]\nlimits = 1/s\non_failure = error\nipv6_prefix = 128\n"
                            "[server]\nipv6_prefix = /56\n[store]\non_failure = local\n"));
    assert_int_equal(policy_named("api")->on_failure, RATION_ON_FAILURE_LOCAL);
    assert_int_equal(ration_policy_ipv6_prefix(policy_named("api")), 56);
    assert_int_equal(policy_named("own")->on_failure, RATION_ON_FAILURE_ERROR);
    assert_int_equal(ration_policy_ipv6_prefix(policy_named("own")), 128);
}

static void a_file_as_people_save_it_means_the_same_as_a_clean_one(void **state)
{
    (void)state;
#define REST "wait = 1s\non_failure = accept\n"
#define LIMITS "limits = 5/s bucket burst=9, 100/h\n"
    static const char *const forms[] = {
        "\xef\xbb\xbf[policy api]\r\nlimits = 5/s bucket burst=9, 100/h\r\n" REST,
        "[policy api]\rlimits = 5/s bucket burst=9, 100/h\rwait = 1s\ron_failure = accept",
        "[store]\n\xef\xbb\xbf[policy api]\n" LIMITS REST,
        "[POLICY Api]\nLIMITS = 5/S Bucket BURST=9, 100/Hour\nWait = 1S\nOn-Failure = ACCEPT\n",
        "  [ policy \t api ]  \n\n\t" LIMITS "    wait\t=\t1s  \n      on_failure: accept\n",
        "[policy \"api\"]\nlimits = \"5/s bucket burst=9, 100/h\"\nwait='1s'\non_failure=accept",
        "[policy api]\nlimits = \"5/s bucket burst=9\", '100/h'\n" REST,
        "[policy api]\nlimits=5/s bucket burst=9,100/h,\n" REST,
        "[policy\u00a0api]\n\u00a0limits\u00a0=\u00a05/s bucket burst=9,\u00a0100/h\u00a0\n" REST,
        "; a\n# b = c\n[policy api] # d\n  ; e\nlimits = 5/s bucket burst=9, 100/h ; it's f\n"
        "wait = \"1s\" ;g\non_failure = accept\t#h ; i\n",
        "# caf\xe9, in Latin-1\n[policy api]\nlimits = 5/s bucket burst=9, 100/h # 200/h\n" REST,
    };
    char *clean = strdup(understood("[policy api]\n" LIMITS REST));
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_string_equal(understood(forms[i]), clean);
    free(clean);
}

static void a_fault_is_named_with_its_line(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"", "shop.ini: it is empty"},
        {"# nothing\n", "shop.ini: it is empty"},
        {"limits = 5/min\n", "shop.ini:1: this stands before any section"},
        {"[api]\n", ":1: there is no section [api]"},
        {"[policy2]\nlimits = 1/s", ":1: there is no section [policy2]"},
        {"[store main]\n", ":1: there is no section [store main]"},
        {"[policy]\n", ":1: the policy has no name"},
        {"[policy my api]\n", ":1: \"my api\" cannot name a policy"},
        {"[policy.api]\n", ":1: \".api\" cannot name a policy"},
        {"[policy a\033b]\n", ":1: \"a\\x1bb\" cannot name a policy"},
        {"[policy api\n", ":1: the heading lacks its closing ]"},
        {"[policy api] limits = 5/min\n", ":1: text follows the heading"},
        {"\n[policy api]\n\n[policy b]\nlimits = 1/s\n", ":2: [policy api] has no limits"},
        {API "[policy b]\nlimits = ,\n", ":4: limits: there is no rule"},
        {API "[Policy API]\n", ":3: [policy api] is repeated from line 1"},
        {"[store]\n" API "[store]\n", ":4: [store] is repeated from line 1"},
        {API "Limits = 9/h\n", ":3: limits is repeated from line 2"},
        {API "limit = 9/h\n", ":3: [policy] has no setting \"limit\"; it takes limits, wait,"},
        {API "url = memory:\n", ":3: [policy] has no setting \"url\""},
        {API "  9/h\nwait = x\n", ":3: this is not NAME = VALUE"},
        {API "  9/s bucket burst=3\n", ":3: this is not NAME = VALUE"},
        {API "\vmore\n", ":3: the line starts with \"\\x0b\""},
        {"[store]\n\f[policy lost]\n", ":2: the line starts with"},
        {"\xef\xbb\xbf\xef\xbb\xbf[store]\n", ":1: the line starts with"},
        {API "wait = x\nnonsense\n", ":3: wait: duration \"x\""},
        {API "wait =\n", ":3: wait: it has no value"},
        {API "wait = 100\n", ":3: wait: duration \"100\": the unit of time is missing"},
        {API "wait = \"1s\n", ":3: the quote is not closed"},
        {API "wait = \u201c1s\u201d\n", ":3: the value is in typographic quotes"},
        {API "shadow = maybe\n", ":3: shadow: \"maybe\" is not understood; write true or false"},
        {API "on_failure = open\n", "write error, accept, refuse or local"},
        {API "key = header:\n", "write ip, or header:NAME"},
        {API "key = header:X Y\n", "write ip, or header:NAME"},
        {API "exempt = example.com\n", "\"example.com\" is not a network"},
        {API "exempt = 10.0.0.1:80\n", "\"10.0.0.1:80\" is not a network"},
        {API "exempt = 10.0.0.0/33\n", "0 to 32"},
        {API "exempt = 10.0.0.0/\n", "0 to 32"},
        {API "exempt = 10.0.0.0/8 ; 192.0.2.0/24\n", "could be a comment or more of the list"},
        {API "ipv6_prefix = 0\n", "from 1 to 128"},
        {"[policy a]\nlimits = 1,000/h\n",
         ":2: limits: rule \"1,000/h\": the limit must be a whole "
         "number without separators"},
        {"[policy a]\nlimits = 5/s, 1,000,000/h\n", "without separators"},
        {"[policy a]\nlimits = 5/s bucket burst=1,000\n", "burst must be a whole number without"},
        {"[policy a]\nlimits = 5/1,5s\n", "a comma in a number is ambiguous"},
        {"[policy a]\nlimits = 5/s ; 100/h\n", "could be a comment or more of the list"},
        {"[policy a]\nlimits = 1/s,2/s,3/s,4/s,5/s,6/s,7/s,8/s,9/s\n", "at most 8 rules"},
        {"[server]\nlisten = 8429\n", "is not HOST:PORT"},
        {"[server]\nlisten = ::1:8429\n", "is not HOST:PORT"},
        {"[server]\nlisten = localhost:65536\n", "is not HOST:PORT"},
        {"[server]\nmax_connections = 10,000\n", "without separators"},
        {"[server]\nidle_timeout = 0\n", "it must be 1ms to 1d"},
        {"[server]\nheaders = ietf-13\n", "write ietf-11, ietf-12, x-ratelimit or none"},
        {"[store]\nurl = mysql://db\n", ":2: url: there is no store \"mysql:\""},
        {"[store]\nurl = rediss+unix:///s\n", "there is no store"},
        {"[store]\nurl = redis:cache\n", "redis://HOST"},
        {"[store]\nurl = 127.0.0.1:6379\n", "put redis:// before a server"},
        {"[store]\nurl = memory:?on_failure=open\n", "on_failure=open: write one of"},
        {"[store]\nurl = memory:?fallback=redis://cache\n", "fallback: it must be memory:"},
        {"[store]\nurl = ~/shop.ration\n", "~ is not expanded"},
        {"[store]\nurl = $REDIS_URL\n", "$ is not expanded"},
        {"[store]\nurl = file:shop.ration\n", "write an absolute path"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_error(try_parse(faults[i][0]), RATION_INVALID, faults[i][1]);
        assert_null(config);
    }
}

static void text_with_nul_bytes_is_refused_whole(void **state)
{
    (void)state;
    static const char cut[] = API "\0[policy lost]\n";
    static const char utf16[] = "\xff\xfe[\0s\0t\0o\0r\0e\0]\0";
    assert_error(ration_config_parse(cut, sizeof cut - 1, "f", &config, &test_error),
                 RATION_INVALID, "NUL");
    assert_error(ration_config_parse(utf16, sizeof utf16 - 1, "f", &config, &test_error),
                 RATION_INVALID, "save it as UTF-8");
}

static void comment_marks_inside_a_value_are_kept(void **state)
{
    (void)state;
    static const char *const tokens[][2] = {
        {" a;b#c", "a;b#c"},     {"#a", "#a"},       {" \";a\" #b", ";a"}, {" a==", "a=="},
        {" a ; the old b", "a"}, {" '\"a' ", "\"a"},
    };
    for (size_t i = 0; i < COUNT(tokens); i++) {
        assert_ok(try_parse(text_of("[server]\ntoken =%s\n", tokens[i][0])));
        assert_string_equal(ration_config_server(config)->token, tokens[i][1]);
    }
    assert_ok(try_parse("[store]\nurl = \"file:/a ;b #c\"\n"));
    assert_string_equal(ration_config_store_url(config), "file:/a%20;b%20#c");
}

static void no_message_and_no_listing_shows_a_secret(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"[server]\ntoken = a #hunter2\n", "could start a comment or belong to the value"},
        {"[server]\ntoken = #hunter2\n", "put one that starts with ; or # in quotes"},
        {"[server]\ntoken = hunter2 x\n", "without spaces"},
        {"[server]\ntoken = \"a\"hunter2\n", "text follows the closing quote"},
        {"[server]\ntoken = ${hunter2}\n", "is not expanded"},
        {"[server]\ntoken hunter2==\n", "is not NAME = VALUE"},
        {"[server]\nhunter2\n", "is not NAME = VALUE"},
        {"[store]\nurl = redis://:hunter2/@cache\n", "percent-encode"},
        {"[store]\nurl = :hunter2@cache\n", "put redis:// before a server"},
        {"[store]\nurl = memory:?fallback=redis://:hunter2%40cache\n", "fallback"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_error(try_parse(faults[i][0]), RATION_INVALID, faults[i][1]);
        assert_null(strstr(test_error.message, "hunter2"));
    }
    static const char *const listings[][2] = {
        {"[store]\nurl = redis://app:hunter2@[::1]:7/0\n", "url = redis://app:***@[::1]:7/0\n"},
        {"[store]\nurl = redis://hunter2@cache\n", "url = redis://***@cache\n"},
        {"[store]\nurl = redis+sentinel://s/m?sentinel_password=hunter2\n", "password=***\n"},
        {"[server]\ntoken = hunter2\n", "token = ***\n"},
    };
    for (size_t i = 0; i < COUNT(listings); i++) {
        const char *page = understood(listings[i][0]);
        assert_non_null(strstr(page, listings[i][1]));
        assert_null(strstr(page, "hunter2"));
    }
}

static void a_url_keeps_its_meaning(void **state)
{
    (void)state;
    static const char *const urls[] = {
        "memory:",
        "file:",
        "file:/a%3Fb%25?keys=5&mode=0660",
        "redis://u%3A:p%40%2F%23@cache:1/2?prefix={a}%26:",
        "redis+unix:///run/redis.sock?db=1",
        "redis://cache?on_failure=local&fallback=file:/f?keys=5%26mode=0660",
    };
    for (size_t i = 0; i < COUNT(urls); i++) {
        assert_ok(try_parse(text_of("[store]\nurl = %s\n", urls[i])));
        assert_string_equal(ration_config_store_url(config), urls[i]);
    }
}

static void long_lines_and_names_are_read_whole(void **state)
{
    (void)state;
    char *list = repeated(API "exempt = ", "2001:db8::%zx, ", 5000, "192.0.2.7\n");
    assert_ok(try_parse(list));
    ration_address last;
    assert_ok(ration_address_parse("192.0.2.7", 9, &last, &test_error));
    assert_true(ration_policy_exempts(policy_named("api"), &last));
    free(list);

    char *comment = repeated(API "# ", "wait = 1s ", 500, "\nwait = x\n");
    assert_error(try_parse(comment), RATION_INVALID, ":4: wait");
    free(comment);

    assert_ok(try_parse(text_of("[policy %064d]\nlimits=1/s\n[policy %064d]\nlimits=1/s", 1, 2)));
    assert_ptr_equal(policy_named(text_of("%064d", 2)), ration_config_policy_at(config, 1));
    const ration_policy *policy;
    assert_error(ration_config_policy(config, text_of("%064d0", 2), &policy, &test_error),
                 RATION_INVALID, "there is no policy");
    assert_error(try_parse(text_of("[policy %065d]\n", 1)), RATION_INVALID, "up to 64");
}

static void many_policies_are_found_by_name_and_keep_their_order(void **state)
{
    (void)state;
    enum { POLICIES = 20000 };
    char *text = repeated("", "[policy tenant-%zu]\nlimits = 1/s\n", POLICIES, "");
    assert_ok(try_parse(text));
    free(text);
    for (size_t i = 0; i < POLICIES; i++)
        assert_ptr_equal(policy_named(text_of("Tenant-%zu", i)),
                         ration_config_policy_at(config, i));
    assert_null(ration_config_policy_at(config, POLICIES));
}

static void a_relative_path_starts_at_the_real_directory_of_the_file(void **state)
{
    (void)state;
    char *root = realpath(scratch_directory(), NULL);
    assert_int_equal(mkdir(text_of("%s/50%% off?", root), 0700), 0);
    assert_int_equal(symlink("50% off?/shop.ini", text_of("%s/link.ini", root)), 0);
    static const char *const urls[][2] = {
        {"file:counts?keys=9", "file:%s/50%%25%%20off%%3F/counts?keys=9"},
        {"rediss://cache?tls_ca=ca.pem", "rediss://cache?tls_ca=%s/50%%25%%20off?/ca.pem"},
        {"../counts", "file:%s/50%%25%%20off%%3F/../counts"},
        {"redis://cache?fallback=spare",
         "redis://cache?fallback=file:%s/50%%2525%%2520off%%253F/spare"},
    };
    for (size_t i = 0; i < COUNT(urls); i++) {
        write_file(text_of("%s/50%% off?/shop.ini", root),
                   text_of("[store]\nurl = %s", urls[i][0]));
        assert_ok(try_load(text_of("%s/link.ini", root)));
        assert_string_equal(ration_config_store_url(config), text_of(urls[i][1], root));
    }
    free(root);
}

static void a_file_that_cannot_be_read_is_named_with_the_cause(void **state)
{
    (void)state;
    assert_error(try_load(scratch_path()), RATION_INVALID, "No such file");
    assert_error(try_load(scratch_directory()), RATION_INVALID, "Is a directory");
    char *huge = repeated(API, "# 456789012345678901234567890123456789012345678901234567890123\n",
                          70000, "");
    assert_error(try_load(write_file(scratch_path(), huge)), RATION_INVALID, "over 4 MiB");
    free(huge);
}

static void a_listing_is_cut_as_snprintf_cuts(void **state)
{
    (void)state;
    size_t len = strlen(understood(API));
    char small[12];
    assert_int_equal(ration_config_format(config, NULL, 0), len);
    assert_int_equal(ration_config_format(config, small, sizeof small), len);
    assert_string_equal(small, "[store]\n# u");
}

#define TEST(name) cmocka_unit_test_teardown(name, forget_config)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_setting_is_read_and_written_back),
        TEST(what_is_left_out_has_its_default),
        TEST(policies_inherit_from_sections_that_come_after_them),
        TEST(a_file_as_people_save_it_means_the_same_as_a_clean_one),
        TEST(a_fault_is_named_with_its_line),
        TEST(text_with_nul_bytes_is_refused_whole),
        TEST(comment_marks_inside_a_value_are_kept),
        TEST(no_message_and_no_listing_shows_a_secret),
        TEST(a_url_keeps_its_meaning),
        TEST(long_lines_and_names_are_read_whole),
        TEST(many_policies_are_found_by_name_and_keep_their_order),
        TEST(a_relative_path_starts_at_the_real_directory_of_the_file),
        TEST(a_file_that_cannot_be_read_is_named_with_the_cause),
        TEST(a_listing_is_cut_as_snprintf_cuts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
