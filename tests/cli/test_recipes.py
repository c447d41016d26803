"""The code in docs/recipes.md is that of the examples, or runs."""
import itertools
import json
import time
import unittest

import harness
import pages

PAGE = pages.read("docs/recipes.md")


class Recipes(pages.PageCase):
    def test_every_c_excerpt_stands_in_an_example(self):
        examples = " ".join(" ".join(path.read_text().split())
                            for path in (harness.SOURCE / "examples").glob("*.c"))
        excerpts = pages.blocks(PAGE, "c")
        self.assertTrue(excerpts)
        for excerpt in excerpts:
            self.assertTrue(" ".join(excerpt.split()) in examples, excerpt)

    def follow(self, heading, page=PAGE):
        """Runs the scripts under a heading, and returns what they printed."""
        section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        return self.shell(page, "".join(pages.blocks(section, "sh")))

    def program(self, name, script):
        self.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def test_every_script_is_followed_by_a_test(self):
        tests = "".join(path.read_text() for folder in ("cli", "gateways")
                        for path in (harness.SOURCE / "tests" / folder).glob("*.py"))
        for section in PAGE.split("\n## ")[1:]:
            if pages.blocks(section, "sh"):
                heading = section.splitlines()[0]
                self.assertTrue(heading.split(",")[0] in tests, heading)

    def test_trying_limits_on_a_log(self):
        self.assertRegex(self.follow("Limit an API"), r"\A(refused +0 .*\n){3}\Z")

    def test_a_suggested_file_refuses_nobody(self):
        self.assertRegex(self.follow("Protect a site"), r"\nrefused +0 (?s:.*) site \(shadow\)")

    def test_a_customer_who_was_blocked_can_log_in_again(self):
        take = "ration take --client 192.0.2.7 --config door.ini --policy login"
        self.shell(PAGE, f"{take} --cost 10; ! {take}")
        self.assertRegex(self.follow("Let a customer back in"), r"blocked for .*\ncleared\n\Z")
        self.assertIn("9 of 10 left", self.shell(PAGE, take))

    def test_unlocking_an_applications_user(self):
        self.write("app.ini", "[policy search]\nlimits = 1/h\n")
        self.ration("take", "app:42", "--config=app.ini", "--policy=search")
        self.assertEqual(self.follow("Unlock an application's user"), "cleared\n")

    def test_unlocking_an_account(self):
        self.ration("take", "login:alice@example.com", "1/h")
        self.assertEqual(self.follow("Lock a login form"), "cleared\n")

    def test_a_backup_that_fails_is_not_counted(self):
        self.program("backup", "exit 1")
        self.assertEqual(self.follow("Charge only the expensive outcome"), "refunded\n")

    def test_throttled_jobs_all_run(self):
        urls = [self.write(f"site/page{i}", "").as_uri() for i in range(20)]
        self.write("urls.txt", "\n".join(urls))
        self.follow("Throttle 20 shell jobs")
        self.assertEqual(len(list(self.scratch.glob("page*"))), 20)

    def test_a_ban_and_a_pause(self):
        started = time.monotonic()
        self.assertRegex(self.follow("Ban those who keep trying"),
                         r"\A(accepted.*\n){3}refused: blocked, retry in 10m\n.*\n"
                         r".* login +mallory\ncleared\nblocked for 1s\nsent after the pause\n\Z")
        self.assertGreaterEqual(time.monotonic() - started, 1)

    def test_three_exports_at_a_time(self):
        self.program("export", "echo 1; sleep 0.1; echo -1")
        changes = [int(word) for word in self.follow("Run three exports at a time").split()]
        self.assertEqual(len(changes), 18)
        self.assertLessEqual(max(itertools.accumulate(changes)), 3)

    def test_a_monthly_plan(self):
        taken, peeked = self.follow("Sell a monthly plan").splitlines()
        self.assertIn("999 of 1000 left", taken)
        self.assertEqual([each["limit"] for each in json.loads(peeked)["limits"]], [50000, 1000])

    def test_a_budget_of_tokens(self):
        self.program("ask-the-model", "echo 95000")
        self.assertRegex(self.follow("Budget a language model's tokens"),
                         r"\Asettled\naccepted: 0 of 90000 left")
        answer = self.ration_json("peek", "team", "500/min, 90000 tokens/day", "--cost", "tokens=0",
                                  status=1)
        self.assertEqual(answer["used"], 95500)

    def test_growing_a_store(self):
        self.shell(PAGE, "ration block mallory 1d --config bans.ini --policy login")
        self.ration("take", "alice", "1/h")
        self.assertRegex(self.follow("Deal with a store at its ceiling"), r"\ncleared 1 key\n\Z")
        self.assertGreaterEqual(self.ration_json("stats")["capacity"], 300000)
        self.ration("peek", "alice", "1/h", status=1)

    def test_moving_to_redis(self):
        redis = self.enterContext(harness.Redis())
        page = PAGE.replace("redis://cache.internal:6379", redis.url)
        output = self.follow("Move to Redis", page)
        self.assertRegex(redis.cli("KEYS", "*"), r"\A(shop:.*\n?)+\Z")
        self.assertTrue(output.endswith("accepted: 9 of 10 left, resets in 15m\n"), output)
        redis.stop()
        for policy, status in ("api", 0), ("login", 1):
            self.assertTrue(self.ration_json("take", "alice", "--config", "shop.ini", "--policy",
                                             policy, status=status)["degraded"])


if __name__ == "__main__":
    unittest.main()
