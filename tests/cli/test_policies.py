"""The command with a policy file."""
import unittest

import harness

POLICIES = """
[policy api]
limits = 2/h, 9/d sliding
[policy twin]
limits = 2/h, 9/d sliding
[policy trial]
limits = 1/h
shadow = true
"""
TIERED = """
[policy jobs]
limits = 3 concurrent
tier.vip = unlimited
tier.metered = 9/h
tier.banned = deny
[policy model]
limits = 9/h, 900 tokens/h
tier.bulk = 9000 tokens/h
tier.vip = unlimited
"""


class Policies(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("etc/shop.ini", POLICIES)

    def under(self, policy, *arguments, **options):
        return self.ration_json(*arguments, "--config", self.file, "--policy", policy, **options)

    def test_a_policy_carries_zones_and_counters(self):
        limits = "limits = 5/day calendar tz=America/Los_Angeles, 3/min renew counter"
        self.write("etc/shop.ini", f"[policy api]\n{limits} ; 100/h counter\n")
        self.assertIn(f"\n{limits}\n", self.ration("check", self.file).stdout)
        self.assertEqual([each["remaining"] for each in self.under("api", "take", "k")["limits"]],
                         [4, 2])

    def test_every_key_command_takes_a_policy(self):
        receipt = self.under("api", "take", "k", "--receipt")["receipt"]
        self.assertEqual(self.under("API", "take", "k")["limits"][1]["remaining"], 7)
        self.under("api", "peek", "k", status=1)
        self.assertTrue(self.under("api", "give-back", "k", "--receipt", receipt)["refunded"])
        self.assertEqual(self.under("api", "peek", "k")["used"], 1)
        self.under("api", "clear", "k")
        self.assertFalse(self.under("api", "give-back", "k")["refunded"])

    def test_a_policy_shares_its_count_with_nothing(self):
        self.under("api", "take", "k", "--cost", "2")
        self.under("twin", "take", "k")
        self.ration("take", "k", "2/h", "9/d sliding")
        self.under("twin", "clear", "k")
        self.ration("clear", "k")
        self.under("api", "take", "k", status=1)

    def test_changing_a_limit_keeps_the_count(self):
        self.under("api", "take", "k", "--cost", "2")
        self.file.write_text("[policy api]\nlimits = 20/d sliding, 3/h\n")
        answer = self.under("api", "take", "k")
        self.assertEqual([each["remaining"] for each in answer["limits"]], [17, 0])

    def test_a_shadow_reports_what_it_would_refuse_and_accepts_it(self):
        self.assertEqual([self.under("trial", "take", "k")["shadow_refused"] for _ in range(2)],
                         [False, True])
        done = self.ration("take", "k", "--config", self.file, "--policy", "trial")
        self.assertIn("would refuse", done.stdout)

    def test_a_script_that_holds_a_lease_also_works_in_a_tier_without_one(self):
        self.file.write_text(TIERED)
        for tier in "vip", "metered":
            line = "k", "--config", self.file, "--policy", "jobs", "--tier", tier
            receipt = "--receipt", self.ration("take", *line, "--quiet").stdout.strip()
            self.assertEqual(self.ration_json("extend", *line, *receipt), {"extended": True})
            self.assertEqual(self.ration_json("release", *line, *receipt), {"released": False})
            self.assertEqual(self.ration("run", *line, "--", "echo", "ran").stdout, "ran\n")
        self.assertIsNone(self.under("jobs", "take", "k", "--tier=banned", status=1)["receipt"])
        self.under("jobs", "extend", "k", "--tier=banned", *receipt, status=1)

    def test_the_costs_of_a_policy_suit_each_of_its_tiers(self):
        self.file.write_text(TIERED)
        for tier, used in ("bulk", 7), ("vip", 0):
            answer = self.under("model", "take", "k", "--tier", tier, "--cost=2", "--cost=tokens=7")
            self.assertEqual(answer["used"], used)

    def test_the_option_beats_the_file_which_beats_the_environment(self):
        def store(*arguments):
            self.ration("take", "k", "--config", self.file, "--policy", "api", *arguments)
            return self.ration_json("stats", "--config", self.file, *arguments)["store"]

        self.assertEqual(store(), f"file:{self.scratch}/store")
        self.file.write_text("[store]\nurl = file:counts?keys=9\n" + POLICIES)
        self.assertEqual(store(), f"file:{self.scratch}/etc/counts")
        self.assertEqual(store("--store", "memory:"), "memory:")

    def test_readers_in_different_directories_share_a_relative_store(self):
        self.file.write_text("[store]\nurl = counts?keys=9\n[policy p]\nlimits = 1/h\n")
        self.ration("take", "k", "--config", "etc/shop.ini", "--policy", "p")
        self.ration("take", "k", "--config", "shop.ini", "--policy", "p", cwd=self.file.parent,
                    status=1)

    def test_a_policy_needs_its_file_and_stands_in_place_of_rules(self):
        config = "--config", self.file
        self.assert_fails("--policy needs --config", "take", "k", "--policy", "api")
        self.assert_fails("--config needs --policy", "take", "k", "5/min", *config)
        self.assert_fails("not both", "take", "k", "5/min", *config, "--policy", "api")
        self.assert_fails('no policy "apl"', "take", "k", *config, "--policy", "apl")

    def test_check_prints_what_it_understood_and_creates_nothing(self):
        self.file.write_text("[store]\nurl = counts\n[server]\ntoken = hunter2\n" + POLICIES)
        listing = self.ration("check", self.file).stdout
        self.assertIn(f"url = file:{self.scratch}/etc/counts\n", listing)
        self.assertIn("[policy api]\nlimits = 2/h, 9/d sliding\n", listing)
        self.assertNotIn("hunter2", listing)
        self.assertEqual(self.ration_json("check", "--config", self.file),
                         {"policies": ["api", "twin", "trial"], "understood": listing})
        self.assertEqual(sorted(self.scratch.rglob("*")), [self.file.parent, self.file])

    def test_check_rejects_what_opening_the_store_would(self):
        for url, words in ("file:counts?kyes=5", "kyes"), ("redis://cache?pool=many", "many"):
            self.file.write_text(f"[store]\nurl = {url}\n" + POLICIES)
            self.assert_fails(words, "check", self.file)

    def test_check_warns_on_stderr_and_succeeds(self):
        for text, words in (("[store]\nurl = counts\n", "no policy"),
                            ("[server]\ntoken = $TOKEN\n" + POLICIES, "literal")):
            self.file.write_text(text)
            done = self.ration("check", self.file, "--quiet")
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, rf"\Aration: warning: .*{words}.*\n\Z")

    def test_check_names_the_file_and_line_of_a_fault(self):
        self.write("bad.ini", "[policy api]\nlimits = 1,000/h\n")
        self.assert_fails('bad.ini:2: limits: rule "1,000/h"', "check", "bad.ini")
        self.assert_fails("lost.ini: cannot read", "check", "lost.ini")
        self.assert_fails("one policy file", "check")


if __name__ == "__main__":
    unittest.main()
