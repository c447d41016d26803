#include "fixture.h"
#include "http/client.h"

#include "config/policy.h"

#include <sys/stat.h>
#include <unistd.h>

static void every_setting_is_read_and_written_back(void **state)
{
    (void)state;
    static const char text[] =
        "[store]\n"
        "url = redis://cache:6380/2?prefix=shop:\n"
        "on_failure = accept\n"
        "\n[policy api]\n"
        "limits = 100/min, 1000/h sliding, 50/s bucket burst=100\n"
        "wait = 100ms\n"
        "shadow = true\n"
        "on_failure = refuse\n"
        "penalty = 1min, 10min, 1h\n"
        "penalty_memory = 2d\n"
        "match = POST /login, *.example.com/v1/*, /caf%C3%A9, /?s=*&a%26=%2C, /a/%2E*\n"
        "skip = OPTIONS /*, /\n"
        "match_header = User-Agent: *bot*, Accept:\n"
        "refund = 2xx, 301, 302, 500-504\n"
        "key = header:X-Api-Key+query:id+ip+host+path+method+global+cookie:s\n"
        "exempt = 10.0.0.0/8, 192.0.2.7, 2001:db8::/32\n"
        "ipv4_prefix = 24\n"
        "ipv6_prefix = 48\n"
        "tier.pro = 1000/min, 9/s sliding\n"
        "tier.partner = unlimited\n"
        "tier.abuser = deny\n"
        "tiers = /dev/null\n"
        "\n[server]\n"
        "listen = [::1]:9000\n"
        "token = ***\n"
        "trusted_proxies = 172.16.0.0/12\n"
        "address_header = CF-Connecting-IP\n"
        "exempt = 198.51.100.0/24\n"
        "ipv4_prefix = 30\n"
        "ipv6_prefix = 56\n"
        "access_log = /var/log/a.log\n"
        "log_format = $remote_addr \"$request\" $status\n"
        "workers = 3\n"
        "max_connections = 77\n"
        "idle_timeout = 5s\n"
        "headers = x-ratelimit\n";
    assert_string_equal(understood(text), text);

    assert_string_equal(ration_config_describe(config)->store_url,
                        "redis://cache:6380/2?prefix=shop:");
    const ration_policy *api = policy_named("api");
    const ration_rule *rules = ration_policy_describe(api)->rules;
    assert_int_equal(ration_policy_describe(api)->rule_count, 3);
    assert_memory_equal(&rules[1], rule_of("1000/h sliding"), sizeof *rules);
    assert_int_equal(ration_policy_request(api, "k", 1).wait_us, 100 * RATION_MILLISECOND);
    assert_true(ration_policy_describe(api)->shadow);
    assert_string_equal(ration_policy_describe(api)->key_parts[0].name, "X-Api-Key");
    assert_int_equal(ration_policy_describe(api)->ipv6_prefix, 48);
    assert_string_equal(ration_policy_describe(api)->key,
                        "header:X-Api-Key+query:id+ip+host+path+method+global+cookie:s");
    assert_true(ration_policy_describe(api)->has_match);
    assert_int_equal(api->penalty.step_count, 3);
    assert_int_equal(api->penalty.steps_us[1], 10 * RATION_MINUTE);
    assert_int_equal(api->penalty.memory_us, 2 * RATION_DAY);
    const ration_server_settings *server = &ration_config_describe(config)->server;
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
                                         "# key: ip, unless middleware gives a key of its own\n"
                                         "exempt = none\n"
                                         "ipv4_prefix = 32\n"
                                         "ipv6_prefix = 64\n"
                                         "\n[server]\n"
                                         "listen = 127.0.0.1:8429\n"
                                         "# token: none\n"
                                         "trusted_proxies = 127.0.0.0/8, ::1\n"
                                         "address_header = X-Forwarded-For\n"
                                         "exempt = none\n"
                                         "ipv4_prefix = 32\n"
                                         "ipv6_prefix = 64\n"
                                         "workers = auto\n"
                                         "max_connections = 10000\n"
                                         "idle_timeout = 75s\n"
                                         "headers = ietf-11\n");
    assert_null(ration_config_describe(config)->store_url);
    assert_null(ration_config_describe(config)->server.token);
}

static void policies_inherit_from_sections_that_come_after_them(void **state)
{
    (void)state;
    assert_ok(try_parse(API "[policy own]\nlimits = 1/s\non_failure = error\nipv6_prefix = 128\n"
                            "[server]\nipv6_prefix = /56\n[store]\non_failure = local\n"));
    assert_int_equal(policy_named("api")->on_failure, RATION_ON_FAILURE_LOCAL);
    assert_int_equal(ration_policy_describe(policy_named("api"))->ipv6_prefix, 56);
    assert_int_equal(policy_named("own")->on_failure, RATION_ON_FAILURE_ERROR);
    assert_int_equal(ration_policy_describe(policy_named("own"))->ipv6_prefix, 128);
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
        {API "penalty = 15\n", ":3: penalty: duration \"15\": the unit of time is missing"},
        {API "penalty = 1m 10m 1h\n", "put commas between the steps"},
        {API "penalty = 1 min, 1 hour 2 days\n", "put commas between the steps"},
        {"[policy api]\nlimits = deny\n", "only a tier can be that"},
        {API "penalty = 1m, 0\n", "a step is 1ms or more"},
        {API "penalty = 1m ; 1h\n", "could be a comment or more of the list"},
        {API "penalty = 1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s,1s\n", "at most 16 steps"},
        {API "penalty = ,\n", "the list is empty"},
        {API "match = login\n", ":3: match: pattern \"login\": it has no path"},
        {API "match = GET, POST /login\n", "pattern \"GET\": it has no path"},
        {API "match = GET|POST /login\n", "put a comma between patterns"},
        {API "match = /a /b\n", "put a comma between patterns"},
        {API "match = /a;/b\n", "put a comma between patterns"},
        {API "match = /a ; POST /b\n", "could be a comment or more of the list"},
        {API "match = /logins?\n", "? starts the query"},
        {API "match_header = *bot*\n", "is not NAME: VALUE"},
        {API "match_header = User-Agent: bot|spider\n", "* is the only wildcard"},
        {API "match_header = User-Agent: .*bot.*\n", "write *bot*"},
        {API "match_header = A: b ; C: d\n", "could start a comment"},
        {API "refund = success\n", "write 404, 4xx or 500-504"},
        {API "count = 4x4\n", "is not a status"},
        {API "count = 600\n", "is not a status"},
        {API "count = 404-400\n", "is not a status"},
        {API "count = 4040\n", "is not a status"},
        {API "count = 401 ; 403\n", "could be a comment or more of the list"},
        {API "refund = 2xx\ncount = 404\n", ":4: count: a policy either takes first"},
        {API "count = 404\ntier.a = 3 concurrent\n", ":1: [policy api] has a count"},
        {API "ipv4_prefix = 33\n", "from 1 to 32"},
        {"[server]\ntrusted_proxies = 17\n", "from 0 to 16"},
        {API "match = /users/{id}\n", "* is the only wildcard"},
        {API "match = /users/:id\n", "* is the only wildcard"},
        {API "match = /login$\n", "* is the only wildcard"},
        {API "match = ^/login\n", "* as the only wildcard"},
        {API "skip = /a/../b\n", "or dot segments"},
        {API "key = ip+\n", "several joined by +"},
        {API "key = cookie\n", "several joined by +"},
        {API "key = header:A + header:a\n", "has header:a twice"},
        {API "tier.pro = unlimted\n", ":3: tier.pro: \"unlimted\" is not understood; write limits"},
        {API "tier.pro = 1/s\nTier.PRO = 2/s\n", ":4: this tier is repeated from line 3"},
        {API "tier. = 1/s\n", "the tier has no name"},
        {API "tier.a b = 1/s\n", "cannot name a tier"},
        {API "tier = 1/s\n", "tier.NAME, tiers"},
        {API "tiers = customers.txt\n", "write an absolute path"},
        {"[server]\naddress_header = X Y\n", "is not the name of a header"},
        {"[server]\nlisten = unix:\n", "or unix:PATH"},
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
        assert_string_equal(ration_config_describe(config)->server.token, tokens[i][1]);
    }
    assert_ok(try_parse("[store]\nurl = \"file:/a ;b #c\"\n"));
    assert_string_equal(ration_config_describe(config)->store_url, "file:/a%20;b%20#c");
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
        assert_string_equal(ration_config_describe(config)->store_url, urls[i]);
    }
}

static void long_lines_and_names_are_read_whole(void **state)
{
    (void)state;
    char *list = repeated(API "exempt = ", "2001:db8::%zx, ", 5000, "192.0.2.7\n");
    assert_ok(try_parse(list));
    ration_address last;
    assert_ok(ration_address_parse("192.0.2.7", 9, &last, &test_error));
    assert_true(policy_exempts(policy_named("api"), &last));
    free(list);

    char *comment = repeated(API "# ", "wait = 1s ", 500, "\nwait = x\n");
    assert_error(try_parse(comment), RATION_INVALID, ":4: wait");
    free(comment);

    assert_ok(try_parse(text_of("[policy %064d]\nlimits=1/s\n[policy %064d]\nlimits=1/s", 1, 2)));
    assert_ptr_equal(policy_named(text_of("%064d", 2)),
                     ration_config_describe(config)->policies[1]);
    const ration_policy *policy;
    assert_error(ration_config_policy(config, text_of("%064d0", 2), &policy, &test_error),
                 RATION_INVALID, "there is no policy");
    assert_error(try_parse(text_of("[policy %065d]\n", 1)), RATION_INVALID, "up to 64");
}

static void many_policies_are_found_by_name_and_keep_their_order(void **state)
{
    (void)state;
    enum { POLICY_COUNT = 40000 };
    char *text = repeated("", "[policy tenant-%zu]\nlimits = 1/s\n", POLICY_COUNT, "");
    assert_ok(try_parse(text));
    free(text);
    for (size_t i = 0; i < POLICY_COUNT; i++)
        assert_ptr_equal(policy_named(text_of("Tenant-%zu", i)),
                         ration_config_describe(config)->policies[i]);
    assert_int_equal(ration_config_describe(config)->policy_count, POLICY_COUNT);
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
        assert_string_equal(ration_config_describe(config)->store_url, text_of(urls[i][1], root));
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

static void values_as_people_type_them_are_listed_in_one_spelling(void **state)
{
    (void)state;
    static const char *const lines[][2] = {
        {"match = post   /Login/,", "match = POST /login\n"},
        {"match = \"* //a//b\", 'GET *', */c", "match = /a/b, GET /*, /c\n"},
        {"match = HTTPS://API.example.com.:8443/v1/*", "match = api.example.com/v1/*\n"},
        {"match = [::1]:80/%61%2c\u00e9 ; the rest", "match = [::1]/a%2C%C3%A9\n"},
        {"key = Header : X-Key + PATH", "key = header:X-Key+path\n"},
        {"match = /api/.*, /a/.+/b, /x?Debug", "match = /api/*, /a/*/b, /x?Debug=*\n"},
        {"match_header = user-agent:\"*Bot*\", *spider*",
         "match = /*\nmatch_header = user-agent: *bot*, user-agent: *spider*\n"},
        {"count = 40X 410;3xx, 200-299", "count = 2xx, 3xx, 400-410\n"},
        {"[server]\ntrusted_proxies = 2", "trusted_proxies = 2\n"},
        {"penalty = 60s; 1 hour", "penalty = 1min, 1h\npenalty_memory = 1d\n"},
        {"TIER.Pro = Unlimited", "tier.pro = unlimited\n"},
        {"tier.a = 5/s; 100/h", "tier.a = 5/s, 100/h\n"},
        {"tier.a = 600/min ; 10 rps", "tier.a = 600/min\n"},
        {"tier.a = 600/min ; 100 users/day", "tier.a = 600/min\n"},
    };
    for (size_t i = 0; i < COUNT(lines); i++) {
        const char *page = understood(text_of(API "%s\n", lines[i][0]));
        if (strstr(page, lines[i][1]) == NULL)
            fail_test("%s is listed as\n%s", lines[i][0], page);
    }
}

static void settings_made_in_code_mean_what_their_lines_would(void **state)
{
    (void)state;
    char *wanted = strdup(
        understood(API "tier.pro = 9/s\n[policy b]\nlimits = 1/s\n[server]\ntoken = \"#a;b\"\n"));
    forget_config(NULL);
    static const ration_setting settings[] = {{"policy api", "limits", "5/min"},
                                              {"policy api", "tier.pro", "9/s"},
                                              {"policy b", "limits", "1/s"},
                                              {"server", "token", "#a;b"}};
    assert_ok(ration_config_make(settings, COUNT(settings), &config, &test_error));
    char page[4096];
    ration_config_format(config, page, sizeof page);
    assert_string_equal(page, wanted);
    assert_string_equal(ration_config_describe(config)->server.token, "#a;b");
    assert_int_equal(ration_policy_describe(policy_named("b"))->index, 1);
    free(wanted);
}

static void a_value_made_in_code_cannot_add_a_setting(void **state)
{
    (void)state;
    static const struct {
        ration_setting setting;
        const char *words;
    } faults[] = {
        {{"policy a", "limits", "5/min\nshadow = true"}, "[policy a] limits: rule"},
        {{"policy a]\n[policy b", "limits", "5/min"}, "cannot name a policy"},
        {{"policy a", "wait", "1s"}, "[policy a] has no limits"},
        {{"policy a", "limits", NULL}, "is NULL"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_error(ration_config_make(&faults[i].setting, 1, &config, &test_error),
                     RATION_INVALID, faults[i].words);
        assert_null(config);
    }
}

static ration_status load_with_token_file(const char *content, const char *more)
{
    write_file(text_of("%s/token", scratch_directory()), content);
    return try_load(write_file(text_of("%s/shop.ini", scratch_directory()),
                               text_of("[server]\ntoken_file = token\n%s", more)));
}

static void a_token_is_read_from_its_file(void **state)
{
    (void)state;
    static const char *const forms[] = {"#a;$b", "#a;$b\n", "\xef\xbb\xbf #a;$b \r\n\r\n"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_ok(load_with_token_file(forms[i], ""));
        assert_string_equal(ration_config_describe(config)->server.token, "#a;$b");
    }
    char page[4096];
    ration_config_format(config, page, sizeof page);
    assert_non_null(strstr(page, "/token\n"));
    assert_null(strstr(page, "#a;$b"));
    assert_error(load_with_token_file("\n", ""), RATION_INVALID, "/token: it is empty");
    assert_error(load_with_token_file("a\nb\n", ""), RATION_INVALID, "several lines");
    assert_error(load_with_token_file("a b\n", ""), RATION_INVALID, "without spaces");
    assert_error(load_with_token_file("a\n", "token = b\n"), RATION_INVALID, "not both");
    assert_error(try_parse(text_of("[server]\ntoken_file = %s\n", scratch_path())), RATION_INVALID,
                 "No such file");
}

static void a_socket_has_an_absolute_path_that_fits(void **state)
{
    (void)state;
    char *root = realpath(scratch_directory(), NULL);
    assert_ok(try_load(write_file(text_of("%s/shop.ini", root), "[server]\nlisten = unix:s\n")));
    assert_string_equal(ration_config_describe(config)->server.listen, text_of("unix:%s/s", root));
    free(root);
    assert_ok(try_parse(text_of("[server]\nlisten = unix:/%0106d\n", 0)));
    assert_error(try_parse(text_of("[server]\nlisten = unix:/%0107d\n", 0)), RATION_INVALID,
                 "the most is 107");
}

static void a_file_describes_itself(void **state)
{
    (void)state;
    assert_ok(try_parse(API "tier.pro = 9 tokens/s\ntier.out = deny\n[policy b]\nlimits = 1/s\n"
                            "match_header = Accept: *\ncount = 404\nkey = ip+cookie:s\n"));
    const ration_config_info *file = ration_config_describe(config);
    assert_true(file->has_match);
    assert_int_equal(file->needs, RATION_NEEDS_STATUS);
    const ration_policy_info *api = ration_policy_describe(file->policies[0]);
    assert_int_equal(api->needs, RATION_NEEDS_COSTS);
    assert_int_equal(api->tier_count, 2);
    assert_string_equal(ration_policy_describe(api->tiers[0])->rules[0].unit, "tokens");
    assert_true(ration_policy_describe(api->tiers[1])->denies && !api->denies);
    const ration_policy_info *b = ration_policy_describe(file->policies[1]);
    assert_string_equal(b->count, "404");
    assert_null(b->refund);
    assert_string_equal(b->match_headers[0], "Accept");
    assert_int_equal(b->key_parts[1].source, RATION_KEY_COOKIE);
    assert_true(policy_counts(file->policies[1], 404));
    assert_false(policy_counts(file->policies[1], 403) || policy_counts(file->policies[1], 0) ||
                 ration_policy_refunds(file->policies[1], 404));
}

static void a_front_end_learns_what_it_cannot_serve(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        uint32_t need;
        const char *words;
    } needs[] = {
        {"refund = 2xx", RATION_NEEDS_STATUS, "set access_log in [server]"},
        {"tier.a = 3 concurrent", RATION_NEEDS_END, "shop.ini:1: [policy api] has a lease"},
        {"tier.a = 9 tokens/s", RATION_NEEDS_COSTS, "give a cost"},
        {"key = variable:user", RATION_NEEDS_VARIABLES, "only the nginx module"}};
    for (size_t i = 0; i < COUNT(needs); i++) {
        assert_ok(try_parse(text_of(API "%s\n", needs[i].line)));
        assert_ok(ration_config_check_needs(config, NULL, 0, &test_error));
        assert_error(ration_config_check_needs(config, policy_named("api"), 0, &test_error),
                     RATION_INVALID, needs[i].words);
        assert_ok(try_parse(text_of(API "match = /*\n%s\n", needs[i].line)));
        assert_ok(ration_config_check_needs(config, NULL, needs[i].need, &test_error));
        assert_error(ration_config_check_needs(config, NULL, ~needs[i].need, &test_error),
                     RATION_INVALID, needs[i].words);
    }
}

/* These names are in users' stores. */
static void middleware_names_a_policy_by_its_rules_and_its_place(void **state)
{
    (void)state;
    static const char *const names[][3] = {
        {"100/min", NULL, "100-min"},
        {" 5/1.5S sliding, 9/h.", "", "5-1.5s-sliding-9-h"},
        {"1000/day calendar tz=+05:30", NULL, "1000-day-calendar-tz-05-30-aaff71d5"},
        {"5/min", "shop GET /search", "5-min-c09004a8d33a8f57"},
    };
    char name[RATION_TEXT_SIZE];
    for (size_t i = 0; i < COUNT(names); i++)
        assert_string_equal(ration_name_policy(names[i][0], names[i][1], name), names[i][2]);
    char other[RATION_TEXT_SIZE];
    ration_name_policy(text_of("%060d/s", 1), "a", name);
    assert_int_equal(strlen(name), 64);
    assert_string_not_equal(ration_name_policy(text_of("%060d/s", 2), "a", other), name);
}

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
        TEST(values_as_people_type_them_are_listed_in_one_spelling),
        TEST(settings_made_in_code_mean_what_their_lines_would),
        TEST(a_value_made_in_code_cannot_add_a_setting),
        TEST(a_token_is_read_from_its_file),
        TEST(a_socket_has_an_absolute_path_that_fits),
        TEST(a_file_describes_itself),
        TEST(a_front_end_learns_what_it_cannot_serve),
        TEST(middleware_names_a_policy_by_its_rules_and_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
