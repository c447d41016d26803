#include "fixture.h"

#include "http/http.h"

#define TIERS                                                                                      \
    "tier.pro = 1000/min\ntier.partner = unlimited\ntier.abuser = deny\ntiers = customers.txt\n"
#define BY_TOKEN API "match = /*\nkey = header:Authorization\n" TIERS

static const char *write_customers(const char *text)
{
    return write_file(text_of("%s/customers.txt", scratch_directory()), text);
}

static ration_status try_tiers(const char *policies, const char *customers)
{
    write_customers(customers);
    return try_load(write_file(text_of("%s/shop.ini", scratch_directory()), policies));
}

static const char *tier_of_token(const char *value)
{
    return POLICIES(.target = "/", .headers = text_of("Authorization: %s", value));
}

static const char *tier_of_peer(const char *peer)
{
    return POLICIES(.target = "/", .peer = peer);
}

static void a_tier_is_its_policy_with_other_limits(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN "wait = 1s\n", ""));
    const ration_policy *api = policy_named("api");
    const ration_policy *tier;
    assert_ok(ration_policy_tier(api, "PRO", &tier, &test_error));
    assert_string_equal(ration_policy_describe(tier)->name, "api");
    assert_string_equal(ration_policy_describe(tier)->tier, "pro");
    assert_null(ration_policy_describe(api)->tier);
    assert_int_equal(ration_policy_describe(tier)->rules->limit, 1000);
    assert_int_equal(ration_policy_request(tier, "k", 1).wait_us, RATION_SECOND);
    assert_ok(ration_policy_tier(tier, "partner", &tier, &test_error));
    assert_int_equal(ration_policy_describe(tier)->rule_count, 0);
    assert_false(ration_policy_describe(tier)->denies);
    assert_ok(ration_policy_tier(api, "abuser", &tier, &test_error));
    assert_true(ration_policy_describe(tier)->denies);
    assert_error(ration_policy_tier(api, "gold", &tier, &test_error), RATION_INVALID,
                 "no tier \"gold\"");
}

static void a_key_that_changes_tier_keeps_its_count(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, "Bearer abc pro\n"));
    ration_store *store;
    ration_result result;
    assert_ok(ration_open("memory:", NULL, &store, &test_error));
    ration_request before = ration_policy_request(policy_named("api"), "header:Bearer abc", 17);
    assert_ok(ration_request_take(store, &before, &result, &test_error));
    assert_string_equal(tier_of_token("Bearer abc"), "api(pro)");
    assert_ok(ration_request_take(store, match->requests, &result, &test_error));
    assert_int_equal(result.remaining, 998);
    ration_close(store);
}

static void a_value_comes_before_the_narrowest_network(void **state)
{
    (void)state;
    assert_ok(try_tiers(
        BY_TOKEN,
        "Bearer abc pro\n0.0.0.0/0 abuser\n10.1.2.3 pro\n10.0.0.0/8 partner\n2001:db8::/32 pro\n"));
    assert_string_equal(tier_of_token("Bearer abc"), "api(pro)");
    assert_string_equal(tier_of_token("Bearer ABC"), "api(abuser)");
    assert_string_equal(tier_of_peer("10.1.2.3"), "api(pro)");
    assert_string_equal(tier_of_peer("10.1.2.4"), "api(partner)");
    assert_string_equal(tier_of_peer("64:ff9b::10.1.2.4"), "api(partner)");
    assert_string_equal(tier_of_peer("2001:db8::1"), "api(pro)");
    assert_string_equal(tier_of_peer("2001:db9::1"), "api");
    assert_ok(try_tiers(BY_TOKEN, "::/0 abuser\n"));
    assert_string_equal(tier_of_peer("10.1.2.3"), "api");
}

static void a_header_earns_only_a_tier_that_was_listed_for_a_header(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, "10.0.0.1 partner\nheader:10.0.0.2 pro\nBearer abc partner\n"));
    assert_string_equal(tier_of_token("10.0.0.1"), "api");
    assert_string_equal(tier_of_token("10.0.0.2"), "api(pro)");
    assert_string_equal(tier_of_peer("10.0.0.2"), "api");
    assert_string_equal(tier_of_token("Bearer abc\nAuthorization: Bearer spent"),
                        "api(partner) api");
}

static void policies_with_different_keys_share_a_file(void **state)
{
    (void)state;
    assert_ok(try_tiers(API "match = /*\n" TIERS
                            "[policy q]\nlimits = 1/s\nmatch = /*\nkey = path+query:k\n" TIERS
                            "[policy h]\nlimits = 1/s\nmatch = /*\nkey = host\n" TIERS,
                        "a+b= pro\nShop.Example partner\n192.0.2.7 abuser\n"));
    assert_string_equal(POLICIES("GET", "shop.example:80", .target = "/?k=a%2Bb="),
                        "api(abuser) q(pro) h(partner)");
}

static void a_file_as_people_save_it_means_the_same_as_a_clean_one(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "Bearer a#c pro",
        "\ufeffBearer a#c pro\r\n",
        "# all\r\rBearer a#c pro\r",
        "\t bearer  a#c\t\tPRO  \n\n",
        "\"Bearer a#c\" 'pro' # Acme, Inc.\n",
        "Bearer\u00a0a#c\u00a0pro\u00a0\n",
        "header:Bearer a#c pro#old\nBearer a#c pro\n",
        "a#c pro\n",
        "Bearer a#c,pro\n",
        "a#c, pro # Acme\n",
        "key tier\na#c pro\n",
        "Key\t\tTier\na#c\tpro\n",
        "\ufeffAPI key;Plan\r\nBearer a#c;Pro\r\n;\r\n",
        "sep=;\nCustomer tiers;;\n;;\n;key;tier\n;a#c;pro\n",
        "\"key\",\"tier\"\n\"Bearer a#c\",\"pro\"\n\"key\",\"tier\"\n",
        "tier,customer,api_key\n,Nobody,x\npro,\"Acme \"\"1\"\", Inc.\",a#c\n",
        "name\tkey\ttier\tnote\n\ta#c\tpro\tno abuser\n",
        "note,key,tier\r\n\"one \"\"1\"\"\r\ntwo\",a#c,pro\r\n",
        "key,tier\nx,abuser\na#c pro\n",
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_ok(try_tiers(BY_TOKEN, forms[i]));
        assert_string_equal(tier_of_token("Bearer a#c"), "api(pro)");
    }
}

static void a_faulty_line_is_named_and_its_key_is_not_shown(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"\n# a\nhunter2 gold\n", "customers.txt:3: [policy api] has no tier \"gold\"; end the "
                                  "line with one of its tiers (pro, partner, abuser)"},
        {"hunter2\n", ":1: the line has one word"},
        {"hunter2,por\nabc,pro\n", ":1: [policy api] has no tier \"por\""},
        {"key;tier\nhunter2;gold\n", ":2: [policy api] has no tier \"gold\""},
        {"Acme,hunter2,pro\n", "a header row names its columns key and tier"},
        {"key,tier\n,pro\n", ":2: the key is empty"},
        {"key,tier,note\nhunter2,pro,\"a\nb,pro,\"c\"\n", ":2: a quote is not closed"},
        {"name,key,tier\n\"a\nb\",c,pro\nhunter2,pro\n", ":4: the row has fewer columns"},
        {"Bearer hunter2\n", "has no tier \"***\""},
        {"pro hunter2\n", "has no tier \"***\""},
        {"hunter2: pro\n", "remove the :"},
        {"hunter2 = pro\n", "remove the ="},
        {"\"\" pro\n", "the key is empty"},
        {"10.0.0.256 pro\n", "\"10.0.0.256\" is not a network"},
        {"10.0.*.* pro\n", "is not a network"},
        {"10.0.0.0/33 pro\n", "0 to 32"},
        {"10.0.0.1 10.0.0.2 pro\n", "is not a network"},
        {"2001:db8:::1 pro\n", "is not a network"},
        {"::1/129 pro\n", "0 to 128"},
        {"Bearer hunter2 pro\nbearer hunter2 abuser\n",
         ":2: line 1 puts the same key in the tier pro"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        assert_error(try_tiers(BY_TOKEN, faults[i][0]), RATION_INVALID, faults[i][1]);
        assert_null(strstr(test_error.message, "hunter2"));
    }
    assert_error(try_tiers(API TIERS, "10.0.0.1 pro\nexample.com pro\n"), RATION_INVALID,
                 ":2: the key is not an address or a network");
    assert_error(
        try_tiers(API TIERS "[policy b]\nlimits = 1/s\ntiers = customers.txt\n", "\n::1 pro\n"),
        RATION_INVALID, ":2: [policy b] has no tier \"pro\"");
    assert_error(try_tiers(API "tiers = absent\n", ""), RATION_INVALID,
                 "absent: cannot read the tiers file: No such file");
}

static void a_long_file_is_read_whole(void **state)
{
    (void)state;
    char *customers = repeated("", "Bearer %zu pro\n", 100000, "Bearer last abuser");
    assert_ok(try_tiers(BY_TOKEN, customers));
    for (int i = 0; i < 100000; i += 997)
        assert_string_equal(tier_of_token(text_of("Bearer %d", i)), "api(pro)");
    assert_string_equal(tier_of_token("Bearer last"), "api(abuser)");
    assert_string_equal(tier_of_token("Bearer 100000"), "api");
    free(customers);
}

static void an_edit_of_the_tiers_file_makes_the_policies_stale(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, "a pro\n"));
    assert_false(ration_config_is_stale(config));
    write_customers("a abuser\n");
    assert_true(ration_config_is_stale(config));
}

static const char *tier_of_given(const char *key)
{
    const ration_policy *tier = tier_of_key(policy_named("api"), key, strlen(key), NULL);
    return tier != NULL ? ration_policy_describe(tier)->tier : "";
}

static void a_key_finds_its_tier_in_plain_text_and_as_it_is_shown(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, ""));
    char *shown = strdup(STORED(.target = "/", .headers = "Authorization: Bearer abc123"));
    const char *const lines[] = {"Bearer abc123", "abc123", "header:abc123", shown};
    for (size_t i = 0; i < COUNT(lines); i++) {
        assert_ok(try_tiers(BY_TOKEN,
                            text_of("%s pro\n2001:db8::/32 partner\n2001:db8:: abuser", lines[i])));
        assert_string_equal(tier_of_token("Bearer abc123"), "api(pro)");
        assert_string_equal(tier_of_token(shown), "api");
        for (size_t j = 0; j < COUNT(lines); j++)
            assert_string_equal(tier_of_given(lines[j]), "pro");
    }
    assert_string_equal(tier_of_given("2001:db8::/64"), "partner");
    assert_string_equal(tier_of_given("abc124"), "");
    assert_ok(try_tiers(API "key = ip+header:K\n" TIERS, "abc123 pro\n10.0.0.0/8 partner\n"));
    assert_string_equal(tier_of_given(text_of("10.0.0.1+%s", shown)), "pro");
    assert_string_equal(tier_of_given("10.0.0.1+header:x"), "partner");
    free(shown);
}

static void a_star_fits_any_text_but_overrules_no_other_row(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, "*bot* pro\nsk_test_* abuser\n.*spider.* pro\nabbot partner\n"
                                  "10.0.0.0/8 abuser\n"));
    static const char *const values[][2] = {{"Mozilla (GoogleBot/2)", "api(pro)"},
                                            {"Bearer sk_test_1", "api(abuser)"},
                                            {"a spider!", "api(pro)"},
                                            {"abbot", "api(partner)"},
                                            {"Firefox", "api"}};
    for (size_t i = 0; i < COUNT(values); i++)
        assert_string_equal(tier_of_token(values[i][0]), values[i][1]);
    assert_string_equal(tier_of_given("header:Bingbot"), "pro");
    assert_string_equal(
        POLICIES(.target = "/", .peer = "10.0.0.1", .headers = "Authorization: bot"),
        "api(abuser)");
}

static void rows_that_differ_only_in_their_scheme_still_load(void **state)
{
    (void)state;
    assert_ok(try_tiers(BY_TOKEN, "Bearer abc pro\nabc abuser\n"));
    assert_string_equal(tier_of_token("Bearer abc"), "api(pro)");
}

static void a_denied_credential_is_denied_under_any_host(void **state)
{
    (void)state;
    assert_ok(try_tiers(API "match = api.example.com/v1/*\nkey = header:K\n" TIERS,
                        "bad abuser\ngood pro\n192.0.2.7 abuser\n"));
    assert_string_equal(POLICIES("GET", "x", "/v1/a", .headers = "K: good\nK: bad"), "api(abuser)");
    assert_string_equal(POLICIES("GET", "x", "/v1/a", .headers = "K: good"), "");
    assert_string_equal(POLICIES("GET", "x", .target = "/v1/a"), "");
    assert_string_equal(POLICIES("GET", "x", "/other", .headers = "K: bad"), "");
    assert_string_equal(POLICIES("GET", "api.example.com", "/v1/a", .headers = "K: bad"),
                        "api(abuser)");
}

static void an_application_names_a_tier_but_lifts_no_ban(void **state)
{
    (void)state;
    assert_ok(try_tiers(API "match = /*\n" TIERS "[policy b]\nmatch = /*\nlimits = 1/s\n",
                        "app:alice partner\napp:mallory@example.com abuser\n"));
    assert_string_equal(POLICIES(.target = "/", .key = "alice"), "api(partner) b");
    assert_string_equal(tier_of_given("app:alice"), "partner");
    assert_string_equal(POLICIES(.target = "/", .key = "alice", .tier = "PRO"), "api(pro) b");
    assert_string_equal(POLICIES(.target = "/", .key = "mallory@example.com", .tier = "pro"),
                        "api(abuser) b");
    assert_error(TRY_MATCH(.target = "/", .tier = "gold"), RATION_INVALID, "no policy has a tier");
    assert_error(TRY_MATCH(.policy = "b", .tier = "pro"), RATION_INVALID, "has no tier \"pro\"");
}

static void the_tiers_files_of_every_format_mean_the_same(void **state)
{
    (void)state;
    static const struct {
        const char *file, *key, *tier;
    } rows[] = {{"v2/policies.ini", "header:key-of-acme", "pro"},
                {"v2/policies.ini", "192.0.2.1", "partner"},
                {"v2/policies.ini", "203.0.113.9", "abuser"},
                {"v3/site.ini", "header:key-of-acme", "pro"},
                {"v3/site.ini", "sk_live_0123456789abcdefwxyz", "pro"},
                {"v3/site.ini", "trial-7", "abuser"},
                {"v3/site.ini", "192.0.2.1", "partner"}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_ok(try_load(text_of(FORMATS_DIRECTORY "/%s", rows[i].file)));
        assert_string_equal(tier_of_given(rows[i].key), rows[i].tier);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_tier_is_its_policy_with_other_limits),
        TEST(a_key_that_changes_tier_keeps_its_count),
        TEST(a_value_comes_before_the_narrowest_network),
        TEST(a_header_earns_only_a_tier_that_was_listed_for_a_header),
        TEST(policies_with_different_keys_share_a_file),
        TEST(a_file_as_people_save_it_means_the_same_as_a_clean_one),
        TEST(a_faulty_line_is_named_and_its_key_is_not_shown),
        TEST(a_long_file_is_read_whole),
        TEST(an_edit_of_the_tiers_file_makes_the_policies_stale),
        TEST(a_key_finds_its_tier_in_plain_text_and_as_it_is_shown),
        TEST(a_star_fits_any_text_but_overrules_no_other_row),
        TEST(rows_that_differ_only_in_their_scheme_still_load),
        TEST(a_denied_credential_is_denied_under_any_host),
        TEST(an_application_names_a_tier_but_lifts_no_ban),
        TEST(the_tiers_files_of_every_format_mean_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
