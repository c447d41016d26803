#include "http/client.h"
#include "support/check.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static ration_address address_of(const char *text)
{
    ration_address address;
    assert_ok(ration_address_parse(text, strlen(text), &address, &test_error));
    return address;
}

static const char *key_of(ration_address address, int ipv6_prefix)
{
    char key[RATION_TEXT_SIZE];
    size_t len = ration_address_key(&address, ipv6_prefix, key);
    assert_int_equal(len, strlen(key));
    return text_of("%s", key);
}

static ration_config *config_of(const char *text)
{
    ration_config *config;
    assert_ok(ration_config_parse(text, strlen(text), "test", &config, &test_error));
    return config;
}

static const char *client_of(const ration_config *config, const char *peer_text, const char *header)
{
    ration_address peer = address_of(peer_text);
    return key_of(ration_address_client(config, &peer, header, header ? strlen(header) : 0), 128);
}

static void every_spelling_of_a_client_gives_one_key(void **state)
{
    (void)state;
    static const char *const spellings[][2] = {
        {"192.0.2.7", "192.0.2.7"},
        {" 192.0.2.7:443\t", "192.0.2.7"},
        {"::ffff:192.0.2.7", "192.0.2.7"},
        {"[::FFFF:c000:207]:80", "192.0.2.7"},
        {"255.100.10.0", "255.100.10.0"},
        {"2001:db8::1", "2001:db8::/64"},
        {"2001:0DB8:0:0:ffff:ffff:ffff:ffff", "2001:db8::/64"},
        {"[2001:db8::1]", "2001:db8::/64"},
        {"2001:db8:0:1::", "2001:db8:0:1::/64"},
        {"fe80::1%eth0", "fe80::/64"},
        {"[fe80::1%25eth0]:8080", "fe80::/64"},
    };
    for (size_t i = 0; i < COUNT(spellings); i++)
        assert_string_equal(key_of(address_of(spellings[i][0]), 64), spellings[i][1]);
}

static void the_prefix_groups_ipv6_only(void **state)
{
    (void)state;
    ration_address client = address_of("2001:db8:abcd:12ff::7");
    assert_string_equal(key_of(client, 48), "2001:db8:abcd::/48");
    assert_string_equal(key_of(client, 59), "2001:db8:abcd:12e0::/59");
    assert_string_equal(key_of(client, 1), "::/1");
    assert_string_equal(key_of(client, 128), "2001:db8:abcd:12ff::7");
    assert_string_equal(key_of(client, 0), "2001:db8:abcd:12ff::/64");
    assert_string_equal(key_of(client, 129), "2001:db8:abcd:12ff::/64");
    assert_string_equal(key_of(address_of("192.0.2.7"), 8), "192.0.2.7");
}

static void what_is_not_an_address_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",     "unknown", "192.0.2", "192.0.2.256", "192.0.02.7",  "192.0.2.7:",  "192.0.2.7:http",
        "[::1", "[::1]80", "1::2::3", "10.0.0.0/8",  "192.0.2.7%a", "192.0.2.7 x", ":",
    };
    ration_address address;
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_error(ration_address_parse(texts[i], strlen(texts[i]), &address, &test_error),
                     RATION_INVALID, "is not an IPv4 or IPv6 address");
    assert_error(ration_address_parse("192.0.2.7\0x", 11, &address, &test_error), RATION_INVALID,
                 "192.0.2.7\\x00x");
}

static void by_default_only_loopback_may_name_the_client(void **state)
{
    (void)state;
    assert_string_equal(client_of(NULL, "127.0.0.9", "192.0.2.7"), "192.0.2.7");
    assert_string_equal(client_of(NULL, "::1", "192.0.2.7"), "192.0.2.7");
    assert_string_equal(client_of(NULL, "10.0.0.1", "192.0.2.7"), "10.0.0.1");
    assert_string_equal(client_of(NULL, "127.0.0.1", NULL), "127.0.0.1");
    assert_string_equal(client_of(NULL, "127.0.0.1", ""), "127.0.0.1");
}

static void forwarded_for_is_read_from_the_right_while_the_hops_are_trusted(void **state)
{
    (void)state;
    ration_config *config = config_of("[server]\ntrusted_proxies = 10.0.0.0/8\n");
    static const char *const headers[][2] = {
        {"198.51.100.1, 192.0.2.7", "192.0.2.7"},
        {"198.51.100.1,192.0.2.7:51000 , 10.1.1.1", "192.0.2.7"},
        {"10.3.3.3, 192.0.2.7, 10.1.1.1", "192.0.2.7"},
        {"10.2.2.2, 10.1.1.1", "10.2.2.2"},
        {"192.0.2.7, unknown, 10.1.1.1", "10.1.1.1"},
        {"192.0.2.7,", "10.0.0.1"},
    };
    for (size_t i = 0; i < COUNT(headers); i++)
        assert_string_equal(client_of(config, "10.0.0.1", headers[i][0]), headers[i][1]);
    assert_string_equal(client_of(config, "127.0.0.1", "192.0.2.7"), "127.0.0.1");
    ration_config_free(config);

    config = config_of("[server]\ntrusted_proxies = none\n");
    assert_string_equal(client_of(config, "127.0.0.1", "192.0.2.7"), "127.0.0.1");
    ration_config_free(config);
}

static void a_network_exempts_exactly_its_addresses(void **state)
{
    (void)state;
    static const struct {
        const char *network, *inside, *outside;
    } cases[] = {
        {"172.16.0.0/12", "172.31.255.255", "172.32.0.0"},
        {"172.20.1.2/12", "172.16.0.0", "172.15.255.255"},
        {"192.0.2.7", "::ffff:192.0.2.7", "192.0.2.6"},
        {"::ffff:192.0.2.0/120", "192.0.2.255", "192.0.3.0"},
        {"2001:db8::/33", "2001:db8:7fff::1", "2001:db8:8000::"},
        {"0.0.0.0/0", "255.255.255.255", "2001:db8::1"},
        {"::/0", "2001:db8::1", "192.0.2.7"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ration_config *config =
            config_of(text_of("[policy p]\nlimits = 1/s\nexempt = %s\n", cases[i].network));
        ration_address inside = address_of(cases[i].inside);
        ration_address outside = address_of(cases[i].outside);
        assert_true(policy_exempts(ration_config_describe(config)->policies[0], &inside));
        assert_false(policy_exempts(ration_config_describe(config)->policies[0], &outside));
        ration_config_free(config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_client_gives_one_key),
        cmocka_unit_test(the_prefix_groups_ipv6_only),
        cmocka_unit_test(what_is_not_an_address_is_refused),
        cmocka_unit_test(by_default_only_loopback_may_name_the_client),
        cmocka_unit_test(forwarded_for_is_read_from_the_right_while_the_hops_are_trusted),
        cmocka_unit_test(a_network_exempts_exactly_its_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
