"""What an operator does under a policy: block, unblock, clear, count and explain."""
import unittest

import harness

SHOP = """
[policy login]
match = POST /login
limits = 1/h
penalty = 2h, 1d

[policy api]
match = api.example.com/v1/*
key = header:Authorization
limits = 2/h
tier.pro = 9/h
tier.partner = unlimited
tier.abuser = deny
tiers = customers.txt

[policy site]
match = /*
skip = /static/*
limits = 5/h, 9/d sliding
exempt = 10.0.0.0/8

[policy pages]
key = ip+path
limits = 5/h
"""
UNUSUAL = """
[policy feed]
key = query:token
limits = 5/h
[policy everybody]
key = global
limits = 5/h
[policy trial]
limits = 5/h
shadow = true
[policy wide]
limits = 5/h
ipv6_prefix = 48
"""
CUSTOMERS = "Bearer paying pro\nBearer rude abuser\n198.51.100.0/24 pro\n"


class Shop:
    def setUp(self):
        super().setUp()
        self.write("shop.ini", SHOP)
        self.write("customers.txt", CUSTOMERS)

    def under(self, policy, *arguments, **options):
        return self.ration_json(*arguments, "--config", "shop.ini", "--policy", policy, **options)

    def said(self, policy, *arguments, **options):
        done = self.ration(*arguments, "--config", "shop.ini", "--policy", policy, **options)
        return done.stdout + done.stderr


class OperatorCases(Shop):
    """What holds on every store; test_redis.py runs these too."""

    def test_a_block_refuses_until_it_is_lifted_and_the_counts_stay(self):
        self.under("api", "take", "k")
        self.assertEqual(self.under("api", "block", "k", "2", "hours"),
                         {"blocked": True, "ends_in": 7200, "ends_in_ms": 7200000})
        self.assertGreater(self.under("api", "block", "k", "1s")["ends_in"], 3600)
        answer = self.under("api", "take", "k", status=1)
        self.assertTrue(answer["blocked"] and 3600 < answer["retry_after"] <= 7200)
        for unblocked in True, False:
            self.assertEqual(self.under("api", "unblock", "k"), {"unblocked": unblocked})
        self.assertEqual(self.under("api", "take", "k")["used"], 2)

    def test_the_refusal_that_begins_a_penalty_reports_it(self):
        self.under("login", "take", "k")
        answer = self.under("login", "take", "k", status=1)
        self.assertEqual((answer["blocked"], answer["penalized"], answer["retry_after"]),
                         (True, True, 7200))
        self.assertNotIn("penalized", self.under("login", "take", "k", status=1))

    def test_blocks_lists_those_of_one_policy_or_of_all(self):
        for policy, key in ("login", "mallory"), ("site", "é\x1b[2J"), ("site", b"\xff"):
            self.under(policy, "block", key, "1d")
        blocks = self.ration_json("blocks")["blocks"]
        for block in blocks:
            ends_in_ms = block.pop("ends_in_ms")
            self.assertTrue(3600000 < ends_in_ms <= 86400000)
            self.assertEqual(block.pop("ends_in"), -(-ends_in_ms // 1000))
        self.assertCountEqual(blocks, [{"policy": "login", "key": "mallory"},
                                       {"policy": "site", "key": "é\x1b[2J"},
                                       {"policy": "site", "key": r"\xff"}])
        self.assertEqual(len(self.under("site", "blocks")["blocks"]), 2)
        self.assertRegex(self.said("login", "blocks"),
                         r"\Aends in +policy +key\n\w+ +login +mallory\n\Z")
        self.assertIn("é\\x1b[2J\n", self.ration("blocks", "--config", "shop.ini").stdout)
        self.assertEqual(self.said("api", "blocks"), "no key is blocked\n")

    def status(self, *words):
        rows = self.ration_json("status", "--config", "shop.ini", *words)["policies"]
        return {row["policy"]: row for row in rows}

    def test_a_network_is_blocked_under_every_policy_or_under_one(self):
        def blocked():
            rows = self.status("--client=203.0.113.9", "--header=Authorization: Bearer abc")
            return [name for name, row in rows.items() if row["blocked"]]

        network = "203.0.113.0/24"
        self.under("api", "block", network, "1h")
        self.assertEqual(blocked(), ["api"])
        self.assertEqual(self.ration_json("block", network, "1d", "--config=shop.ini")["ends_in"],
                         86400)
        self.assertEqual(blocked(), ["login", "api", "site", "pages"])
        self.assertCountEqual([(row["policy"], row["key"])
                               for row in self.ration_json("blocks")["blocks"]],
                              [("*", network), ("api", network)])
        self.assertTrue(self.ration_json("unblock", network, "--config=shop.ini")["unblocked"])
        self.assertEqual(blocked(), [])
        self.under("api", "block", network, "1h")
        self.assertTrue(self.under("api", "unblock", network)["unblocked"])
        self.assertEqual(blocked(), [])
        self.assert_fails("needs a policy", "block", "mallory", "1h", "--config=shop.ini")

    def test_unblock_ends_an_addresss_penalty_and_says_what_still_refuses_it(self):
        for client in "--client=192.0.2.7", "--client=2001:db8:9::5":
            self.under("login", "take", client)
            self.assertTrue(self.under("login", "take", client, status=1)["blocked"])
            done = self.ration("unblock", client, "--config=shop.ini")
            self.assertEqual(done.stdout, "unblocked\n")
            self.assertRegex(done.stderr, "policy login still refuses .* ration clear")
            self.assertFalse(self.status(client)["login"]["blocked"])
            self.under("login", "clear", client)
            self.assertEqual(self.ration("unblock", client, "--config=shop.ini").stderr, "")

    def test_unblock_points_to_the_network_whose_block_covers_an_address(self):
        self.ration("block", "203.0.113.0/24", "1h", "--config=shop.ini")
        self.assertIn("another block covers it",
                      self.ration("unblock", "203.0.113.9", "--config=shop.ini").stderr)

    def test_a_policys_name_is_enough_to_clear_an_applications_user(self):
        for key in "app:42", "app:somebody@example.com":
            self.under("login", "take", key)
            self.assertTrue(self.ration_json("clear", key, "--policy=login")["found"])
            self.assertEqual(self.under("login", "peek", key)["used"], 0)
        self.assertIn("add --config", self.ration("clear", "abc", "--policy=api").stdout)

    def test_a_tier_is_overridden_listed_and_ended(self):
        def standing():
            row = self.status("--client=192.0.2.7", "--header=Authorization: Bearer paying")["api"]
            return row["tier"], row["tier_source"], row["used"], row["remaining"]

        self.assertEqual(self.under("api", "take", "header:Bearer paying")["remaining"], 8)
        self.assertEqual(standing(), ("pro", "file", 1, 8))
        self.under("api", "tier", "Bearer paying", "abuser", "--for=1d")
        self.assertEqual(standing()[:2], ("abuser", "override"))
        [listed] = self.ration_json("tier", "--config=shop.ini")["overrides"]
        self.assertEqual((listed["policy"], listed["tier"]), ("api", "abuser"))
        self.assertNotIn("paying", listed["key"])
        self.assertEqual(self.said("api", "tier", listed["key"], "--end"), "ended\n")
        self.assertEqual(self.under("api", "peek", listed["key"])["remaining"], 8)
        self.assertIn('no tier "gold"', self.said("api", "tier", "k", "gold", "--for=1d", status=2))
        self.assertIn("--for 1d", self.said("api", "tier", "k", "pro", status=2))

    def test_its_name_is_enough_to_list_or_clear_a_whole_policy(self):
        for policy in "login", "site":
            self.under(policy, "block", "mallory", "1d")
        self.under("login", "take", "alice")
        blocks = self.ration_json("blocks", "--policy", "Login")["blocks"]
        self.assertEqual([block["policy"] for block in blocks], ["login"])
        self.assertEqual(self.ration_json("clear", "--all", "--policy", "LOGIN")["keys"], 2)
        self.assertEqual([block["policy"] for block in self.ration_json("blocks")["blocks"]],
                         ["site"])
        self.assert_fails("cannot name a policy", "blocks", "--policy", "log in")
        self.assertIn('no policy "logon"', self.said("logon", "clear", "--all", status=2))

    def test_stats_count_and_clear_all_forgets_the_keys_of_a_policy(self):
        def live_keys():
            rows = self.ration_json("stats", "--config", "shop.ini")["policies"]
            return [(row["policy"], row["live_keys"]) for row in rows]

        for key in "abc":
            self.under("site", "take", key)
        self.under("api", "take", "a")
        self.assertEqual(live_keys(), [("login", 0), ("api", 1), ("site", 3), ("pages", 0)])
        self.assertIn("\n        3  site\n", self.ration("stats", "--config", "shop.ini").stdout)
        self.assertEqual(self.under("site", "clear", "--all"),
                         {"cleared": True, "found": True, "keys": 3})
        self.assertEqual(live_keys(), [("login", 0), ("api", 1), ("site", 0), ("pages", 0)])


class OnAFile(OperatorCases, harness.TestCase):
    def test_a_tier_has_its_own_limits_and_the_same_count(self):
        self.under("api", "take", "k", "--cost", "2")
        self.assertEqual(self.under("api", "take", "k", "--tier", "pro")["remaining"], 6)
        self.assertTrue(self.under("api", "take", "k", "--tier", "abuser", status=1)["denied"])
        self.assertEqual(self.said("api", "take", "k", "--tier", "abuser", status=1),
                         "refused: its tier is denied\n")
        self.assertEqual(self.said("api", "take", "k", "--tier", "partner"),
                         "accepted: its tier is unlimited\n")
        self.assertFalse(self.under("api", "give-back", "k", "--tier", "partner")["refunded"])
        self.assertIn('"gold"', self.said("api", "take", "k", "--tier", "gold", status=2))

    def test_status_marks_a_shadow(self):
        self.write("shop.ini", SHOP + UNUSUAL)
        said = self.ration("status", "--config=shop.ini", "--client=192.0.2.7").stdout
        self.assertEqual([line for line in said.splitlines() if "shadow" in line],
                         ["policy trial (a shadow, which refuses nobody)"])

    def test_only_an_unlimited_tier_is_marked_so(self):
        for command in "take", "peek":
            self.assertIs(self.under("api", command, "k", "--tier", "partner")["unlimited"], True)
            for tier in [], ["--tier", "pro"], ["--tier", "abuser"]:
                self.assertNotIn("unlimited", self.under("api", command, "k", *tier, status=None))

    def test_a_client_has_the_key_and_the_tier_that_the_policy_gives_it(self):
        client = "--client", "2001:db8:9::5"
        self.under("site", "take", "2001:db8:9::/64")
        self.assertEqual(self.under("site", "peek", *client)["used"], 1)
        self.under("site", "block", *client, "1h")
        self.assertRegex(self.said("site", "take", "2001:db8:9::/64", status=1),
                         "^refused: blocked, retry in")
        self.assertTrue(self.under("site", "unblock", *client)["unblocked"])
        self.assertTrue(self.under("site", "clear", *client)["found"])
        self.assertEqual(self.under("api", "peek", "--client", "::ffff:198.51.100.7")["limit"], 9)

    def test_a_client_that_would_never_meet_the_key_is_pointed_out(self):
        self.assertIn("exempts this client", self.said("site", "block", "--client=10.1.1.1", "1h"))
        self.assertIn("key = ip+path", self.said("pages", "clear", "--client=192.0.2.7", status=2))
        self.assertIn("not both", self.said("site", "clear", "k", "--client=192.0.2.7", status=2))

    def test_a_key_that_the_policy_would_spell_differently_gets_a_hint(self):
        for command, *rest in ["peek"], ["clear"], ["unblock"]:
            for key in "2001:db8:9::5", "2001:DB8:9::5/64", "2001:db8:9::5/128":
                self.assertIn('the key "2001:db8:9::/64"', self.said("site", command, key, *rest))
        said = self.said("site", "block", "2001:db8:9::5", "1h")
        self.assertIn('the key "2001:db8:9::/64"', said)
        for policy, key in ("site", "192.0.2.7"), ("api", "header:x"), ("api", "2001:db8::/64"):
            self.assertEqual(self.said(policy, "clear", key), "nothing to clear\n")
        self.assertIn("add --config and --policy", self.ration("clear", "192.0.2.7").stdout)

    def test_a_peek_at_a_key_that_is_in_use_gets_no_hint(self):
        self.under("api", "take", "alice")
        self.assertNotIn("ration:", self.said("api", "peek", "alice"))

    def note_on_block(self, policy, key):
        self.write("shop.ini", SHOP + UNUSUAL)
        return self.ration("block", key, "1h", "--config", "shop.ini", "--policy", policy).stderr

    def test_a_block_that_requests_get_past_says_so_in_one_line(self):
        for policy, key, words in (
                ("site", "10.1.1.1", "exempts this client"),
                ("pages", "alice", "no HTTP request has that key"),
                ("everybody", "alice", "no HTTP request has that key"),
                ("trial", "192.0.2.7", "shadow")):
            with self.subTest(policy=policy, key=key):
                self.assertRegex(self.note_on_block(policy, key), rf"\Aration: .*{words}.*\n\Z")

    def test_a_block_of_a_real_key_has_no_note(self):
        for policy, key in (("site", "2001:db8::/64"), ("wide", "2001:db8::/48"),
                            ("site", "--client=192.0.2.7"), ("login", "mallory"),
                            ("api", "192.0.2.7"), ("site", "192.0.0.0/16"), ("feed", "abc"),
                            ("api", "header:Bearer abc"), ("feed", "query:abc"),
                            ("pages", "192.0.2.7+path:/a"), ("everybody", "global")):
            self.assertEqual(self.note_on_block(policy, key), "", key)


class Explain(Shop, harness.TestCase):
    def explain(self, *arguments):
        return self.ration_json("explain", "--config", "shop.ini", *arguments)

    def met(self, *arguments):
        return [each["policy"] for each in self.explain(*arguments)["policies"]]

    def test_it_shows_policies_keys_and_tiers_and_reaches_no_store(self):
        answer = self.explain("GET", "https://api.example.com/v1/a?b", "--client", "2001:db8::5",
                              "--header", "authorization:  Bearer paying",
                              "--header", "Referer: https://example.com/")
        key = answer["policies"][0]["key"]
        self.assertRegex(key, r"\Aheader\.\w{0,4}\.[0-9a-f]{32}\Z")
        usual = {"denied": False, "shadow": False}
        self.assertEqual(answer, {"client": "2001:db8::5", "exempt": [], "policies": [
            {"policy": "api", "tier": "pro", "key": key, "rules": ["9/h"],
             **usual},
            {"policy": "site", "tier": None, "key": "2001:db8::/64",
             "rules": ["5/h", "9/d sliding"], **usual}]})
        self.assertFalse((self.scratch / "store").exists())

    def test_a_url_may_lack_its_scheme_or_its_host(self):
        self.assertEqual(self.met("POST", "/a/../LOGIN/"), ["login", "site"])
        self.assertEqual(self.met("GET", "api.example.com:8443/v1/a"), ["api", "site"])
        self.assertEqual(self.met("GET", "www.example.com/v1/a"), ["site"])
        self.assertEqual(self.met("GET", "www.example.com"), ["site"])
        self.assertEqual(self.met("GET", "/v1/a", "--header", "Host: www.example.com"), ["site"])
        self.assertEqual(self.met("GET", "/static/a", "--policy", "pages"), ["pages"])

    def test_its_words_name_what_is_denied_exempt_or_unmatched(self):
        def said(*arguments):
            return self.ration("explain", "--config", "shop.ini", "GET", *arguments).stdout

        self.assertRegex(
            said("api.example.com/v1/a", "--client=10.0.0.1",
                 "--header=Authorization: Bearer rude"),
            "client 10.0.0.1\npolicy api\n  key     header[.].*\n  tier    abuser\n"
            "  limits  deny\npolicy site exempts this client\n")
        self.assertIn("no policy matches", said("/static/a.css"))

    def test_a_malformed_header_is_not_quoted(self):
        done = self.assert_fails("a colon", "explain", "--config", "shop.ini", "GET", "/",
                                 "--header", "Bearer hunter2")
        self.assertNotIn("hunter2", done.stderr)


if __name__ == "__main__":
    unittest.main()
